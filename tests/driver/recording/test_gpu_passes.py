"""Counter passes from the command to the stored run, with a stand-in for `ncu`."""

import os
import shutil
import signal

import pytest

from hmppbuild.driver.recording.measure import measure
from hmppbuild.profile.cpu.model import CpuRun
from hmppbuild.profile.gpu.merge import merge_passes
from hmppbuild.store.gpu_options import GpuOptions
from hmppbuild.store.runs import LATEST, load_runs
from hmppbuild.store.tools import Tool
from tests.profile.gpu.collect.stand_ins import GPU_PROGRAM, GpuWorkspace, said
from tests.workspace import shift, verdicts

GPU = frozenset({Tool.PERFANALYZER})
RUN = ("hmppbuild", "run", "--tools=perfanalyzer")
ONE_PASS = GpuOptions(passes=1)


@pytest.fixture
def work(tmp_path, monkeypatch):
    return GpuWorkspace(tmp_path / "it's $5", monkeypatch)


@pytest.fixture
def app(work):
    work.write({"app.c": GPU_PROGRAM}).run("gcc", "-g", "-pg", "app.c", "-o", "app")
    return ["./app"]


def test_a_long_time_loop_is_bounded_and_passes_merge(work):
    run = measure(work.folder, ["true"], chosen=GPU).gpu_run
    step, setup = merge_passes(run.passes).kernels
    assert (work.passes(), step.launches, step.time.total, setup.launches) == (3, 12, 24, 2)
    assert {"dram__bytes_read.sum", "smsp__inst_executed.sum"} <= {c.name for c in step.counters}
    [warning] = run.warnings
    assert "total time of `step(float*)` leave out" in warning
    assert work.gpu_runs() == (run,)
    assert [path.suffix for path in work.folder.runs.iterdir()] == [".json"]


@pytest.mark.parametrize(
    ("option", "variable", "passes"),
    [([], "2", 2), (["--gpu-passes", "1"], "2", 1), (["--perfanalyzer_runs=7"], "", 3)],
)
def test_the_limit_cuts_the_last_passes(work, option, variable, passes):
    result = work.run(*RUN, *option, "--", "true", env={"HMPP_GPU_PASSES": variable})
    assert work.passes() == passes
    assert ("`--gpu-passes 3` collects them all" in said(result)) == (passes < 3)


@pytest.mark.parametrize("limit", ["0", "two"])
def test_a_wrong_limit_runs_nothing(work, limit):
    result = work.run(*RUN, "--", "echo", "x", env={"HMPP_GPU_PASSES": limit}, status=2)
    assert (result.stdout, "HMPP_GPU_PASSES cannot be" in result.stderr) == ("", True)


def test_each_pass_reads_the_input_file_and_keeps_the_locale(work):
    with (work.write({"input": "data\n"}) / "input").open() as file:
        program = ["sh", "-c", "cat; echo $LC_ALL"]
        result = work.run(*RUN, "--", *program, stdin=file, env={"LC_ALL": "C.UTF-8"})
    assert result.stdout == "data\nC.UTF-8\n" * 3


@pytest.mark.parametrize(
    ("fault", "status", "warning"),
    [
        ("busy@2", 1, "dcgmi profile --pause"),
        ("SIGINT@2", 130, "was interrupted"),
        ("SIGTERM@2", 143, "was interrupted"),
        ("SIGKILL@2", -signal.SIGKILL, "Only 1 of 3 GPU passes finished"),
    ],
)
def test_a_finished_pass_survives_the_next(work, fault, status, warning):
    work.run(*RUN, "--", "true", env={"FAULT": fault}, status=status, start_new_session=True)
    [run] = work.gpu_runs()
    assert (work.passes(), len(run.passes)) == (2, 1)
    assert warning in run.warnings[-1]


def test_a_program_that_survives_an_interrupt_is_not_run_again(work):
    # The handlers are set just after the program starts, and the last is for SIGUSR2, bit 0x800.
    ready = "until grep -q '^SigCgt:.*[89a-f]..$' /proc/$PPID/status; do :; done"
    work.write({"app": f"#!/bin/sh\ntrap '' INT\n{ready}\nkill -INT $PPID\nsleep 0.2\n"})
    words = ["hmppbuild", "run", "--tools=gprof,perfanalyzer", "--", "./app"]
    assert "did not end well" in said(work.run(*words, start_new_session=True))
    assert work.passes() == 0


def test_what_a_failing_program_did_is_kept(work):
    measurement = measure(work.folder, ["sh", "-c", "exit 3"], chosen=GPU)
    assert (measurement.status, work.passes(), len(measurement.gpu_run.passes)) == (3, 1, 1)
    assert "ended with status 3" in measurement.gpu_run.warnings[-1]


def test_a_missing_program_is_not_blamed_on_the_profiler(work):
    measurement = measure(work.folder, ["./gone"], chosen=GPU)
    assert (measurement.status, measurement.gpu_notices, work.passes()) == (127, (), 0)


@pytest.mark.needs("gcc")
@pytest.mark.parametrize(
    ("fault", "cure"),
    [
        ("absent", "put `ncu` on PATH"),
        ("driver", "where `nvidia-smi` lists a GPU"),
        ("permission", "NVreg_RestrictProfilingToAdminUsers=0"),
        ("permission@1", "NVreg_RestrictProfilingToAdminUsers=0"),
        ("idle@1", "check that it was built to offload"),
    ],
)
def test_without_counters_the_program_runs_and_the_report_says_why(work, fault, cure):
    environment = {"FAULT": fault}
    if fault == "absent":
        folders = [folder for folder in os.get_exec_path() if not shutil.which("ncu", path=folder)]
        environment["PATH"] = os.pathsep.join(folders)
    work.write({"a.c": shift("a", 0)}).run("hmpp-launcher", "--defer", "gcc", "-c", "a.c")
    words = ["hmppbuild", "report", "--tools=perfanalyzer", "--", "echo", "it ran"]
    assert work.run(*words, env=environment, status=1).stdout.count("it ran") == 1
    assert verdicts(work.document()) == {"a": "parallel"}
    assert cure in " ".join(work.document()["notices"])
    if "@" not in fault:
        assert cure in work.run("hmppbuild", "doctor", env=environment).stdout


def test_older_kernels_are_not_passed_off_as_new(work, monkeypatch):
    earlier = measure(work.folder, ["true"], LATEST, GPU, ONE_PASS).gpu_run
    monkeypatch.setenv("FAULT", "driver")
    [notice] = measure(work.folder, ["true"], LATEST, GPU).gpu_notices
    assert notice.endswith("Kernels are from an earlier run.")
    assert work.gpu_runs() == (earlier,)


@pytest.mark.needs("gcc", "addr2line")
def test_gprof_and_the_passes_share_one_name(work, app):
    for chosen in (GPU, {Tool.GPROF}, GPU | {Tool.GPROF}, GPU):
        measure(work.folder, app, chosen=chosen, options=ONE_PASS)
    runs = load_runs(work.folder, CpuRun).runs
    assert [(run.name, len(run.processes)) for run in runs] == [("run2", 1), ("run3", 1)]
    assert [run.name for run in work.gpu_runs()] == ["run1", "run3", "run4"]
    assert not list(work.path.glob("gmon*"))


@pytest.mark.needs("gcc", "addr2line")
def test_passes_are_added_for_gpu_code_on_a_gpu_alone(work, app):
    def added(command):
        return measure(work.folder, command, options=ONE_PASS).gpu_run is not None

    work.write({"script": "#!/bin/sh\n./app\n"})
    assert [added(app), added(["./script"]), added(["true"])] == [True, True, False]
    work.write({"bin/nvidia-smi": "#!/bin/sh\necho 'No devices were found'\nexit 6\n"})
    assert not added(app)


@pytest.mark.needs("gcc", "addr2line")
def test_passes_that_nobody_asked_for_fail_nothing(work, app):
    result = work.run("hmppbuild", "report", "--", *app, env={"FAULT": "permission@1"})
    assert "ERR_NVGPUCTRPERM" in said(result)
    assert [run["name"] for run in work.document()["runs"]] == [LATEST]


@pytest.mark.needs("gcc", "addr2line")
def test_the_half_of_latest_that_is_left_behind_says_so(work, app):
    def outdated_after(chosen):
        measure(work.folder, app, LATEST, chosen, ONE_PASS)
        runs = (*load_runs(work.folder, CpuRun).runs, *work.gpu_runs())
        return [sum("out of date" in warning for warning in run.warnings) for run in runs]

    cpu = frozenset({Tool.GPROF})
    steps = [cpu | GPU, cpu, cpu, GPU, cpu | GPU]
    assert list(map(outdated_after, steps)) == [[0, 0], [0, 1], [0, 1], [1, 0], [0, 0]]
