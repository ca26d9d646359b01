import json
from dataclasses import replace
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmppbuild.analysis.findings import FunctionFinding, UnitFindings, Verdict
from hmppbuild.driver.compile_db.from_paths import loose_project
from hmppbuild.driver.report import make_report
from hmppbuild.profile.cpu import model
from hmppbuild.report.cpu import timeline, trees
from hmppbuild.report.cpu.entries import CountersEntry, ScopeKind, VerdictSeconds
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.runs import save_run
from tests.report.cpu.stacks import paths, process, sampled, shown, stack
from tests.report.samples import FILE, document, loop, run
from tests.report.test_assemble import SCHEMA, closed

START = "_start@app __libc_start_main@libc.so.6 ?@libc.so.6"
WORKER = "clone3@libc.so.6 start_thread@libc.so.6 ?@libgomp.so.1"


def test_loops_and_inlined_functions_stand_in_the_tree_and_libm_counts_toward_them():
    times = {f"{START} main:3 ~step:11 exp@libm.so.6": 3, f"{START} main:3 ~step:11": 1}
    entry, views = shown(sampled(process(times)), loop(2), loop(10, length=3), loop(11, depth=2))
    assert paths(views)["main @2 step @10 @11"] == (1, 4)
    assert paths(views)["main @2 step @10 @11 exp"] == (3, 3)
    step = next(n for n in views.top_down if views.scopes[n.scope].name == "step")
    assert (views.scopes[step.scope].kind, step.call_line) == (ScopeKind.INLINED, 3)
    assert [(t.line, t.seconds) for t in entry.loops] == [(2, 4), (10, 4), (11, 4)]
    assert (entry.functions[0].name, entry.functions[0].library) == ("exp", "libm.so.6")
    assert views.line_seconds == {"src/a.c": {3: 4, 11: 4}}


def test_recursion_counts_once_in_every_view():
    entry, views = shown(sampled(process({"main:1 f:10 f:10 f:11": 2, "main:1 f:11": 1})), loop(10))
    assert (entry.functions[0].self_seconds, entry.functions[0].total_seconds) == (3, 3)
    assert entry.loops[0].seconds == 3
    assert views.line_seconds["src/a.c"][10] == 2
    assert paths(views, views.callers) == {
        "": (0, 3),
        "f": (3, 3),
        "f main": (3, 3),
        "main": (0, 3),
    }


def test_callers_share_a_functions_time_as_the_stacks_say():
    _, views = shown(sampled(process({"main:1 a:10 f:30": 3, "main:2 b:20 f:31 g:40": 1})))
    found = paths(views, views.callers)
    assert (found["f"], found["f a main"], found["f b"]) == ((3, 4), (3, 3), (0, 1))


def test_a_workers_body_is_shared_among_the_callers_of_its_function():
    region = "f:9 GOMP_parallel@libgomp.so.1 +f:11"
    first = {f"{START} main:1 a:20 {region}": 3, f"{START} main:2 b:30 {region}": 1}
    entry, views = shown(sampled(process(first, {f"{WORKER} +f:11": 4})), loop(10))
    assert (paths(views)["main a f @10"], paths(views)["main b f @10"]) == ((6, 6), (2, 2))
    assert {f.name: f.total_seconds for f in entry.functions} == {"main": 8, "f": 8, "a": 6, "b": 2}


@pytest.mark.parametrize(("outer", "inner"), [(9, 11), (0, 11), (11, 0)])
def test_clangs_nameless_bodies_join_the_function_around_them(outer, inner):
    body = f"__kmp_invoke_microtask@libomp.so.5 +.omp_outlined:{outer} ~.omp_outlined:{inner}"
    first = {f"main:1 f:9 __kmpc_fork_call@libomp.so.5 {body}": 1}
    recorded = sampled(process(first, {f"start_thread@libc.so.6 ?@libomp.so.5 {body}": 1}))
    _, views = shown(recorded, loop(10), functions=(FunctionFinding("f", "f", FILE, 8, 13),))
    assert paths(views)["main f @10"] == (2, 2)


def test_a_task_on_a_worker_is_placed_under_a_region_of_main():
    first = {f"{START} main:1 GOMP_parallel@libgomp.so.1 +main:2 f:11": 1}
    recorded = sampled(process(first, {f"{WORKER} .omp_task_entry.:9 ~.omp_outlined:11": 1}))
    _, views = shown(recorded, functions=(FunctionFinding("f", "f", FILE, 8, 13),))
    assert paths(views) == {"": (0, 2), "main": (0, 2), "main f": (2, 2)}


def test_a_stripped_librarys_threads_work_for_the_loop_that_called_it():
    first = {"main:3 dgemm_@libblas.so GOMP_parallel@libgomp.so.1 ?@libblas.so": 1}
    entry, _ = shown(sampled(process(first, {f"{WORKER} ?@libblas.so": 1})), loop(3))
    assert (entry.loops[0].seconds, entry.balance.waits) == (2, ())


@pytest.mark.needs("gcc", "gfortran")
@pytest.mark.parametrize(
    ("name", "booked"), [("continued.c", 2), ("closed.f90", 3), ("region.c", 0)]
)
def test_time_on_a_loop_directive_is_the_loops(tmp_path, name, booked):
    file = Path(__file__).with_name("directed") / name
    folder = ReportFolder(tmp_path)
    save_run(folder, sampled(process({"f:3": 1, "f:4": 1, "f:8": 1}, file=str(file))))
    (entry,) = make_report(loose_project(folder, [file], []), folder).report.runs
    assert sum(time.seconds for time in entry.loops) == booked


def test_time_is_split_by_the_best_verdict_around_it():
    loops = [
        loop(1, Verdict.SERIAL, length=8, driver=True),
        *(loop(10 * n, verdict) for n, verdict in enumerate(Verdict, 1)),
    ]
    times = {"m:2 s:40 p:10": 1, "m:2 u:30 c:20": 2, "m:2 s:40 u:30": 4, "m:2 s:40": 8}
    times |= {"m:3": 2, "m:9": 14}
    entry, _ = shown(sampled(process(times | {"m:2 p:10 MPI_Recv@libmpi.so.40": 32})), *loops)
    assert entry.by_verdict == VerdictSeconds(1, 2, 4, 8, 16, 32)


def test_gprof_has_the_same_views_from_its_call_counts():
    calls = [("main", 1, "a", 1), ("main", 2, "b", 1), ("a", 10, "f", 30), ("b", 20, "f", 10)]
    entry, views = shown(run([("f", 30, 4)], [*calls, ("f", 31, "f", 500)]), loop(10))
    assert (paths(views)["main a @10 f"], paths(views)["main b f"]) == ((3, 3), (1, 1))
    assert paths(views, views.callers)["f a"] == (3, 3)
    assert not entry.trust.whole_stacks


def test_gprof_guesses_no_caller_for_a_rare_call():
    calls = [("main", 1, "run", 3), ("main", 2, "run", 3), ("run", 10, "work", 1)]
    _, views = shown(run([("work", 30, 4)], calls), loop(1, length=1))
    assert paths(views)["main (unknown callers) run work"] == (4, 4)


def test_an_excluded_file_is_in_no_view():
    entry, views = shown(sampled(process({"f:3 MPI_Recv@libmpi.so": 1})), loop(3), exclude=["a.c"])
    assert "a.c" not in repr((entry, views))


def test_trust_counts_lost_callers_and_code_without_lines():
    lost = (model.StackFrame(model.UNKNOWN_CALLERS, None, 0), *stack("f:3"))
    first = process({"main:1 sin@libm.so.6": 4, "main:1 solve@libsolver.so sin@libm.so.6": 3})
    first = replace(first, samples=(*first.samples, model.Sample(lost, 3)))
    entry, _ = shown(sampled(first))
    assert (entry.trust.samples, entry.trust.no_line_share) == (10_000, 0.3)
    assert entry.trust.truncated_share == 0.3


def test_counters_are_summed_over_a_loop_and_its_callees():
    samples = (
        model.Sample(stack("f:3"), 1, counters=model.HardwareCounters(3000, 500, 10)),
        model.Sample(stack("f:3 g:9"), 0, counters=model.HardwareCounters(1000, 1500, 30)),
    )
    entry, views = shown(sampled(replace(process(), samples=samples)), loop(3))
    assert entry.loops[0].counters == CountersEntry(2, 40, 20)
    assert list(paths(views)) == ["", "f", "f @3"]


def test_a_timeline_is_thinned_to_a_screen():
    slots = (stack("f:1"),) * 2000 + (None,) * 1000 + (stack("g:2"),) * 3000
    ranks = [
        process({"f:1": 2, "g:2": 3}, rank=rank, timelines=(model.ThreadTimeline(0, slots),))
        for rank in range(130)
    ]
    _, views = shown(sampled(*ranks, slot_seconds=0.001))
    lanes = views.timeline.lanes
    assert (len(lanes), views.timeline.lanes_left_out) == (timeline.MOST_LANES, 2)
    names = [n >= 0 and views.scopes[views.top_down[n].scope].name for n in lanes[1].nodes]
    assert (lanes[1].label, names) == ("rank 1", ["f"] * 200 + [False] * 100 + ["g"] * 300)
    assert views.timeline.wall_seconds == 6


WORDS = "main:1 f:10 f:0 ~g:11 +f:11 +.omp_outlined:0 ?@libgomp.so.1 GOMP_barrier@libgomp.so.1"
WORDS += " PMPI_Wait@libmpi.so.40 ?@libc.so.6 _start@app sin@libm.so.6 ?@app"
STACKS = st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=6).map(" ".join)
THREADS = st.lists(st.dictionaries(STACKS, st.integers(0, 9), max_size=5), max_size=3)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(THREADS, max_size=3), st.integers(1, 12))
def test_any_stacks_give_a_bounded_tree_that_loses_no_time(ranks, most):
    recorded = sampled(*(process(*threads, rank=n) for n, threads in enumerate(ranks)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(trees, "MOST_NODES", most)
        entry, views = shown(recorded, loop(10))
    assert len(views.top_down) <= 2 * (most + 1)
    assert views.top_down[0].total_seconds == pytest.approx(recorded.sampled_seconds)
    for index, node in enumerate(views.top_down):
        below = sum(child.total_seconds for child in views.top_down if child.parent == index)
        assert node.total_seconds == pytest.approx(node.self_seconds + below, abs=1e-4)
    assert all(f.total_seconds <= entry.sampled_seconds + 1e-6 for f in entry.functions)


def test_ranks_threads_and_differences_follow_the_schema():
    threads = [{"f:3": 1, "f:4 MPI_Recv@libmpi.so": 1}, {"+f:3": 4}]
    ranks = process(*threads, rank=0), process({"f:3": 1}, rank=1)
    runs = [sampled(*ranks), sampled(*ranks, name="run2")]
    report = document(UnitFindings(loops=(loop(3),)), runs=runs).report
    assert report.runs[0].balance.imbalances
    jsonschema.validate(json.loads(report.to_json()), closed(SCHEMA))
