"""A sampled program behaves as it does alone."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from hmppbuild.driver.recording.measure import measure
from hmppbuild.profile.child import output_to_stderr
from hmppbuild.profile.cpu.model import CpuRun
from hmppbuild.profile.cpu.sampling.building import built_recorder
from hmppbuild.profile.cpu.sampling.log import RawStacks, read_log
from hmppbuild.profile.cpu.sampling.samplers import working
from hmppbuild.store.failed_run import kept_failure
from hmppbuild.store.runs import LATEST, load_runs
from hmppbuild.store.tools import Tool
from tests.profile.building import build
from tests.profile.cpu.sampling.recording import record, under

pytestmark = pytest.mark.needs("gcc", "addr2line")
NOBODY = 65534
PARANOIA = Path("/proc/sys/kernel/perf_event_paranoid")


def test_200_programs_survive_fork_exec_spawn_and_system(folder, programs, sampler, capfd):
    assert record(folder, programs / "hazards", "many").status == 0
    assert capfd.readouterr() == ("200\n", "")


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSEGV])
def test_a_killed_program_leaves_its_profile_and_the_last_one(folder, programs, sampler, number):
    earlier = record(folder, "true", name=LATEST)
    run = record(folder, programs / "hazards", "signal", int(number), name=LATEST)
    assert (run.name, run.status) == ("stopped", 128 + number)
    assert under(run.samples, "first") > 0.07
    assert number.name in run.warnings[0]
    assert load_runs(folder, CpuRun).runs[0] == earlier


@pytest.mark.parametrize(
    ("number", "kill"), [(signal.SIGTERM, os.kill), (signal.SIGINT, os.killpg)]
)
def test_an_interrupt_ends_the_program_and_keeps_the_profile(
    folder, programs, sampler, number, kill
):
    command = ["hmppbuild", "run", "-o", folder.path, "--", programs / "hazards", "wait"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        assert process.stdout.readline() == b"ready\n"
        kill(process.pid, number)
    assert process.returncode == 128 + number
    assert under(load_runs(folder, CpuRun).runs[0].samples, "first") > 0.07


def test_streams_status_signals_and_descriptors_are_its_own(folder, sampler):
    script = "cat; echo said >&2; ls /proc/self/fd; grep SigBlk /proc/self/status; exit 3"
    alone, sampled = (
        subprocess.run([*ours, "sh", "-c", script], input=b"caf\xe9\n", capture_output=True)
        for ours in ([], ["hmppbuild", "run", "--"])
    )
    assert sampled.returncode == 3
    # libunwind's pipe is kept out of the way.
    assert sampled.stdout.replace(b"200\n201\n", b"") == alone.stdout
    assert sampled.stderr.partition(b"hmppbuild:")[0] == b"said\n"


def test_sigprof_and_cpuprofile_stay_the_users(folder, programs, sampler, capfd, monkeypatch):
    monkeypatch.setenv("CPUPROFILE", "mine.prof")
    run = record(folder, programs / "hazards", "sigprof")
    assert capfd.readouterr() == ("1 0 1\n", "")
    assert under(run.samples, "first") > 0.14
    record(folder, "printenv", "CPUPROFILE")
    assert (capfd.readouterr().out, Path("mine.prof").exists()) == ("mine.prof\n", False)


def test_masks_handlers_and_small_stacks_never_meet_our_signal(folder, sampler, tmp_path, capfd):
    run = record(folder, build("masks.c", tmp_path / "masks", "-O2 -g -Wl,-z,now"))
    assert (run.status, capfd.readouterr().out) == (0, "-1 0 0\n")
    # Masked time is not booked to what comes after it.
    assert 0.03 < under(run.samples, "unmasked") < 0.14
    assert under(run.samples, "cramped") > 0.03


def test_the_users_own_preload_comes_first(folder, programs, sampler, capfd, monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", str(programs / "libwaves.so"))
    record(folder, "printenv", "LD_PRELOAD")
    assert capfd.readouterr().out.strip().split(":")[0] == str(programs / "libwaves.so")


def test_files_opened_after_closing_everything_are_not_touched(folder, programs, sampler, capfd):
    locked = f"exec 200>lock; exec {programs}/hazards descriptors data"
    run = record(folder, "bash", "-c", locked)
    assert capfd.readouterr().out.split()[1:] == ["0", "0"]
    assert under(run.samples, "main") > 0.07


def test_a_sample_inside_the_loader_neither_crashes_nor_hangs(folder, programs, monkeypatch):
    """MPI loads and unloads dozens of libraries in each rank."""
    monkeypatch.setenv("HMPP_SAMPLER", "gperftools")
    run = record(folder, programs / "hazards", "reload", programs / "libwaves.so")
    assert run.status == 0
    assert run.sampled_seconds > 0.4


def test_a_sanitised_program_runs(folder, sampler, tmp_path):
    program = build("hazards.c", tmp_path / "checked", "-O1 -g -fsanitize=address")
    assert record(folder, program, "threads").status == 0


@pytest.mark.parametrize(
    ("command", "status", "complaint"),
    [
        (["./absent"], 127, "Cannot find the program"),
        (["./text"], 126, "Permission denied"),
        (["false"], 1, "ended with status 1 before the first sample"),
        (["./static", "sigprof"], 0, "statically linked"),
    ],
)
def test_no_profile_is_explained_until_the_next(folder, monkeypatch, command, status, complaint):
    monkeypatch.setenv("HMPP_SAMPLER", "gperftools")
    Path("text").touch()
    if "./static" in command:
        build("hazards.c", Path.cwd() / "static", "-static -w")
    earlier = record(folder, "true", name=LATEST)
    measurement = measure(folder, command, LATEST)
    assert (measurement.status, load_runs(folder, CpuRun).runs) == (status, (earlier,))
    assert complaint in measurement.notices[0]
    assert complaint in kept_failure(folder)[0]
    record(folder, "true")
    assert kept_failure(folder) == []


def test_a_forbidden_perf_gives_way_unless_it_is_forced(folder, tmp_path, monkeypatch, capfd):
    (tmp_path / "perf").write_text("#!/bin/sh\necho 'Error:\nNo permission.' >&2\nexit 255\n")
    (tmp_path / "perf").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert record(folder, "true").sampler == "gperftools"
    monkeypatch.setenv("HMPP_SAMPLER", "perf")
    with output_to_stderr():
        measurement = measure(folder, ["echo", "ran"], chosen=frozenset({Tool.SAMPLER}))
    assert (measurement.run, capfd.readouterr()) == (None, ("", "ran\n"))
    assert "No sampler works here. perf: it " in measurement.notices[0]
    assert record(folder, build("moods.c", tmp_path / "old")).tool == "gprof"


def test_a_user_who_is_not_root_gets_stacks(sampler):
    """The recorder alone changes user, since that one may not reach this Python."""
    other = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        scratch.chmod(0o777)
        fallback = working("gperftools")
        preload = (shutil.copy(fallback.preload[0], scratch), fallback.preload[1])
        type(fallback)(sampler, working(sampler).record, preload).instruct(scratch, forward=True)
        recorder = shutil.copy(built_recorder(), scratch)
        subprocess.run([recorder, scratch, recorder], check=True, cwd=scratch, **other)
        (log,), stacks = scratch.glob("*.log"), RawStacks()
        assert log.stat().st_uid != 0
        found = read_log(log.read_bytes().splitlines(keepends=True), stacks)
        assert found.samples >= 3
        # Root may use perf at any setting.
        if sampler != "perf" or int(PARANOIA.read_text()) <= 2:
            assert found.sampler == sampler
        assert max(map(len, stacks.stacks)) >= 4
