import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from hmppbuild.profile.cpu.model import (
    CallCount,
    CpuRun,
    HardwareCounters,
    Process,
    ProfiledFunction,
    Sample,
    StackFrame,
    ThreadTimeline,
)
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.runs import LATEST, load_runs, save_run

RELEASED = json.loads(Path(__file__).with_name("format-1.run.json").read_text())
SECOND = json.loads(Path(__file__).with_name("format-2.run.json").read_text())
SOLVE = ProfiledFunction("solve", "/src/a.c")
STACK = (
    StackFrame(SOLVE, "/src/a.c", 4),
    StackFrame(ProfiledFunction("step", "/src/a.h"), "/src/a.h", 2),
)
CALL = CallCount((StackFrame(ProfiledFunction("main", None), None, 0),), SOLVE, 7)
RUN = CpuRun(
    name="before",
    tool="gprof",
    command=("./app", "100"),
    recorded="2026-01-02T03:04:05.000006+00:00",
    status=0,
    cpu_seconds=1.5,
    wall_seconds=1.6,
    period_seconds=0.01,
    processes=(Process("/build/app", "ab12", (Sample(STACK, 1.25),), (CALL,)),),
    sources=(("/src/a.c", "00"),),
)
SINE = (
    StackFrame(ProfiledFunction("solve", "/src/a.c", "app"), "/src/a.c", 4, outlined=True),
    StackFrame(ProfiledFunction("step", "/src/a.h", "app"), "/src/a.h", 2, inlined=True),
    StackFrame(ProfiledFunction("sin", None, "libm.so.6"), None, 0),
)
SAMPLED = replace(
    RUN,
    tool="sampler",
    sampler="perf",
    slot_seconds=0.5,
    processes=(
        Process(
            "/build/app",
            "ab12",
            (Sample(SINE, 1.0, 1, HardwareCounters(30, 20, 1)), Sample(SINE[:1], 0.25)),
            (),
            pid=41,
            host="node1",
            rank=0,
            cpu_seconds=1.3,
            timelines=(ThreadTimeline(1, (SINE, None, SINE)),),
        ),
        Process("/build/app", "ab12", (Sample((*SINE[:2], SINE[2]), 0.25),), (), rank=1),
    ),
)


@pytest.fixture
def folder(tmp_path):
    return ReportFolder(tmp_path / "report")


def put(folder, text):
    folder.runs.mkdir(parents=True, exist_ok=True)
    (folder.runs / "given.run.json").write_text(text)


def test_a_released_file_opens_whatever_keys_were_added(folder):
    put(folder, json.dumps({**RELEASED, "heap": {}}))
    assert load_runs(folder, CpuRun).runs == (RUN,)


@pytest.mark.parametrize("run", [RUN, SAMPLED, replace(RUN, line_hashes=(("/src/a.c", (7, 0)),))])
def test_a_run_is_read_as_it_was_written(folder, run):
    save_run(folder, run)
    assert load_runs(folder, CpuRun).runs == (run,)


def test_the_second_format_stays_readable(folder):
    put(folder, json.dumps(SECOND))
    assert load_runs(folder, CpuRun).runs == (SAMPLED,)


def test_ranks_share_their_stacks(folder):
    save_run(folder, SAMPLED)
    first, second = load_runs(folder, CpuRun).runs[0].processes
    assert first.samples[0].stack is second.samples[0].stack is first.timelines[0].stacks[0]


def test_only_latest_is_replaced_and_the_newest_comes_last(folder):
    for year, name in enumerate([LATEST, "", "z", "", "z", LATEST, "a"], 2020):
        save_run(folder, replace(RUN, name=name, recorded=str(year)))
    names = [run.name for run in load_runs(folder, CpuRun).runs]
    assert names == ["run1", "z", "run2", "z-2", LATEST, "a"]


def test_runs_recorded_at_once_get_names_of_their_own(folder):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: save_run(folder, replace(RUN, name="")), range(16)))
    assert {run.name for run in load_runs(folder, CpuRun).runs} == {f"run{n}" for n in range(1, 17)}


def test_a_name_is_never_a_path(folder, tmp_path):
    names = {"../../up", "/top", ".", "A", "a", "caf\udce9", "x" * 999}
    for name in names:
        save_run(folder, replace(RUN, name=name))
    assert {run.name for run in load_runs(folder, CpuRun).runs} == names
    assert {path.parent for path in tmp_path.rglob("*") if path.is_file()} == {folder.runs}


def test_a_failed_write_keeps_latest(folder, monkeypatch):
    first = save_run(folder, replace(RUN, name=LATEST))

    def full(path, data):
        path.write_text("{")
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(OSError):
        save_run(folder, replace(first, status=1))
    assert load_runs(folder, CpuRun).runs == (first,)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"format": 99}', "has format 99"),
        ('{"format": 0}', "damaged"),
        (json.dumps({**SECOND, "stacks": [[], []]}), "damaged"),
        (json.dumps({**SECOND, "stacks": []}), "damaged"),
        ('{"format": 1, "na', "damaged"),
        ("[]", "damaged"),
        (json.dumps({**RELEASED, "cpu_seconds": "1"}), "damaged"),
        (json.dumps({**RELEASED, "period_seconds": float("nan")}), "damaged"),
        (json.dumps({**RELEASED, "frames": []}), "damaged"),
    ],
)
def test_an_unreadable_run_is_named_and_costs_no_other(folder, text, complaint):
    save_run(folder, RUN)
    put(folder, text)
    loaded = load_runs(folder, CpuRun)
    assert loaded.runs == (RUN,)
    (notice,) = loaded.notices
    assert complaint in notice
    assert "given.run.json" in notice
    assert (folder.runs / "given.run.json").read_text() == text


def test_a_later_versions_latest_stays_and_the_new_run_is_kept_beside_it(folder):
    save_run(folder, replace(RUN, name=LATEST))
    [path] = folder.runs.iterdir()
    path.write_text('{"format": 99}')
    assert save_run(folder, replace(RUN, name=LATEST)).name == "run1"
    assert path.read_text() == '{"format": 99}'


def test_a_run_is_on_the_disk_before_it_takes_the_place_of_another(folder, monkeypatch):
    seen = []
    monkeypatch.setattr("os.fsync", lambda _: seen.append(len(load_runs(folder, CpuRun).runs)))
    save_run(folder, replace(RUN, name=LATEST))
    assert seen == [0, 1]
