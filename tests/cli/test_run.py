import os
import re
import signal
import subprocess

import pytest

from hmppbuild.profile.cpu.model import CpuRun
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.runs import load_runs
from tests.profile.building import build

pytestmark = pytest.mark.needs("gcc", "addr2line")


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return build("moods.c", tmp_path / "app")


def run(*words, **options):
    return subprocess.run(["hmppbuild", "run", *words], capture_output=True, **options)


def names():
    return [run.name for run in load_runs(ReportFolder.locate(), CpuRun).runs]


def test_input_output_and_status_are_the_programs(app):
    done = run("--", app, "echo", input=b"caf\xe9\n")
    assert (done.returncode, done.stdout) == (3, b"caf\xe9\n")
    assert b"ended with status 3" in done.stderr
    assert re.search(rb"Recorded `run1`: \d+ samples? in [\d.]+ s CPU time", done.stderr)
    assert sorted(path.name for path in app.parent.iterdir()) == ["__hmpp_report", "app"]


def test_the_program_inherits_nothing_of_pythons(app):
    probe = ["sh", "-c", "echo $LC_CTYPE; grep SigIgn /proc/self/status"]
    environment = {"PATH": os.environ["PATH"], "LANG": "C"}
    direct = subprocess.run(probe, env=environment, capture_output=True).stdout.split()
    ours = run("--", *probe, env=environment).stdout.split()
    # The C library's own signals, from 32 up, depend on how a process was spawned.
    assert (ours[:-1], ours[-1][-7:]) == (direct[:-1], direct[-1][-7:])


def test_names_are_text_and_no_run_is_lost(app):
    name = "../\x1b[31m[bold]x"
    messages = [run("--name", name, "--", app).stderr for _ in range(2)]
    assert names() == [name, f"{name}-2"]
    assert b"../\\x1b[31m[bold]x`" in messages[0]
    assert b"the name was taken" in messages[1]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_reaches_the_program_which_may_end_cleanly(app, number):
    command = ["hmppbuild", "run", "--", app, "wait"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        assert process.stdout.readline() == b"ready\n"
        process.send_signal(number)
    assert (process.returncode, names()) == (number, ["run1"])


def test_a_crash_gives_one_line_and_the_shells_status(app):
    done = run("--", app, "crash")
    assert (done.returncode, done.stderr.count(b"\n"), names()) == (139, 1, [])


@pytest.mark.parametrize("words", [["--name", ""], ["--tools", "gpof"]])
def test_wrong_usage_runs_nothing(app, words):
    assert (run(*words, "--", app).returncode, names()) == (2, [])
