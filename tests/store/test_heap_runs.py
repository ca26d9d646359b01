import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hmppbuild.profile.cpu.model import ProfiledFunction, StackFrame
from hmppbuild.profile.heap.model import Allocations, HeapProcess, HeapRun, HeapUsage, Profiler
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.runs import load_runs, save_run, update_run
from tests.report.samples import document

FORMAT_1 = Path(__file__).with_name("format-1.heap.json").read_bytes()
STACK = (
    StackFrame(ProfiledFunction("main", "/p/a.c", "app"), "/p/a.c", 7, outlined=True),
    StackFrame(ProfiledFunction("get", "/p/a.h", "app"), "/p/a.h", 2, inlined=True),
    StackFrame(ProfiledFunction("strdup", None, "libc.so.6"), None, 0),
)
RUN = HeapRun(
    name="run1",
    profiler=Profiler.HEAPTRACK,
    command=("./app", "9"),
    recorded="2026-01-02T03:04:05.000006+00:00",
    status=3,
    processes=(
        HeapProcess("/p/app", 1, True, (Allocations(STACK, HeapUsage(4, 400, 200, 100)),), 64),
    ),
    sources=(("/p/a.c", "ab12"),),
    line_hashes=(("/p/a.c", (5, 6)),),
    warnings=("Mind this.",),
)


@pytest.fixture
def folder(tmp_path):
    made = ReportFolder(tmp_path)
    made.runs.mkdir(parents=True)
    return made


def test_format_1_opens_whole(folder):
    (folder.runs / "a.heap.json").write_bytes(FORMAT_1)
    assert load_runs(folder, HeapRun) == ((RUN,), ())


def test_a_taken_name_is_not_overwritten_unless_it_was_reserved(folder):
    for store in (save_run, save_run, update_run):
        store(folder, RUN)
    assert load_runs(folder, HeapRun) == ((RUN, replace(RUN, name="run1-2")), ())


def test_a_later_format_is_left_alone(folder):
    (folder.runs / "a.heap.json").write_text(json.dumps({"format": 99}))
    runs, (notice,) = load_runs(folder, HeapRun)
    assert not runs
    assert "upgrade" in notice


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.integers(0, len(FORMAT_1)), st.integers(0, 5), st.text('-1"[]', max_size=2))
def test_a_damaged_run_gives_a_notice_or_a_report(folder, at, cut, noise):
    (folder.runs / "a.heap.json").write_bytes(FORMAT_1[:at] + noise.encode() + FORMAT_1[at + cut :])
    runs, notices = load_runs(folder, HeapRun)
    assert len(document(heap=runs).report.heap) + len(notices) == 1
