import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from hmppbuild.driver.recording.heap import measure_heap
from hmppbuild.errors import UsageError
from hmppbuild.profile.heap.model import HeapRun, HeapUsage
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.runs import load_runs
from tests.profile.building import build, marked_line
from tests.report.samples import document
from tests.report.test_assemble import SCHEMA, closed

PROGRAMS = Path(__file__).resolve().parent / "programs"
pytestmark = pytest.mark.needs("gcc", "heaptrack", "valgrind")
either = pytest.mark.parametrize("profiler", ["heaptrack", "valgrind"], indirect=True)


@pytest.fixture
def profiler(request, monkeypatch):
    monkeypatch.setenv("HMPP_HEAP_PROFILER", request.param)
    return request.param


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return ReportFolder(tmp_path / "50% of: a report")


@pytest.fixture(scope="module")
def leak(tmp_path_factory):
    return str(build(PROGRAMS / "leak.c", tmp_path_factory.mktemp("leak") / "leak", "-g -O2"))


@pytest.mark.needs("gfortran")
@either
@pytest.mark.parametrize(("name", "compiler"), [("leak.c", "gcc"), ("leak.f90", "gfortran")])
def test_a_leak_the_peak_and_a_loop_that_allocates_are_found(
    folder, tmp_path, profiler, name, compiler
):
    source = Path(shutil.copy(PROGRAMS / name, tmp_path))
    measure_heap(folder, [str(build(source, tmp_path / "app", "-g -O2", compiler))])
    (tmp_path / "app").unlink()
    command = [sys.executable, "-m", "hmppbuild", "analyze", "-o", folder.path, source]
    subprocess.run(command, check=True, capture_output=True)
    report = json.loads(folder.document.read_text())
    jsonschema.validate(
        report["heap"], {"$defs": closed(SCHEMA["$defs"]), **SCHEMA["properties"]["heap"]}
    )

    (run,) = report["heap"]
    sites = {site["line"]: HeapUsage(**site["usage"]) for site in run["sites"]}
    assert sites[marked_line(source, "leak")] == HeapUsage(7, 7000, 0, 7000)
    assert sites[marked_line(source, "peak")] == HeapUsage(1, 8_000_000, 8_000_000, 0)
    assert sites[marked_line(source, "churn")] == HeapUsage(500, 32_000, 64, 0)
    assert (run["profiler"], run["usage"]["leaked_bytes"], run["warnings"]) == (profiler, 7000, [])
    assert 8_000_064 <= run["peak_bytes"] < 8_050_000
    assert 2_000_000 <= run["static_bytes"] < 2_010_000
    hottest = run["loops"][0]
    assert (hottest["line"], hottest["usage"]["allocations"]) == (marked_line(source, "steps"), 500)


def test_the_path_to_a_leak_names_each_call(folder, leak):
    nodes = document(heap=[measure_heap(folder, [leak]).run]).heap_paths["run1"]
    path = [(node.scope.name, node.call_line) for node in nodes[1:] if node.usage.leaked_bytes]
    caller, allocation = (marked_line(PROGRAMS / "leak.c", mark) for mark in ("caller", "leak"))
    assert path == [("main", None), ("remember", caller), ("(allocation)", allocation)]


@either
def test_input_output_and_status_are_the_programs_own(folder, profiler, leak):
    script = "import sys; from pathlib import Path; from hmppbuild.driver.recording import heap;"
    script += "sys.exit(heap.measure_heap(heap.ReportFolder(Path('r')), sys.argv[1:]).status)"
    command = [sys.executable, "-c", script, leak, "echo"]
    done = subprocess.run(command, input=b"hello", capture_output=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (3, b"done\nhello", b"complaint\n")


@either
def test_scripts_and_children_are_followed_and_a_fork_repeats_nothing(folder, profiler, leak):
    script = 'exec 3>mine; cd /; "$0" system "$0 fork"; echo kept >&3'
    run = measure_heap(folder, ["sh", "-c", script, leak]).run
    assert [process.usage.allocations // 100 for process in run.processes] == [5, 5]
    assert Path("mine").read_text() == "kept\n"


@either
def test_a_killed_program_keeps_its_status_and_its_leaks_are_doubted(folder, profiler, leak):
    measured = measure_heap(folder, [leak, "abort"])
    assert measured.status == 128 + signal.SIGABRT
    assert "ended by a signal" in document(heap=[measured.run]).report.heap[0].warnings[0]


@pytest.mark.needs("mpicc", "mpirun")
def test_each_rank_has_its_own_peak(folder, tmp_path, monkeypatch):
    for name in ("OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"):
        monkeypatch.setenv(name, "1")
    build(PROGRAMS / "ranks.c", tmp_path / "app", "-g -O2", "mpicc")
    run = measure_heap(folder, ["mpirun", "--oversubscribe", "-n", "2", "app"]).run
    (entry,) = document(heap=[run]).report.heap
    assert entry.ranks == entry.processes == 2
    assert 100e6 <= entry.peak_bytes < 150e6
    leaks = [
        (site.line, site.usage.leaked_bytes) for site in entry.sites if site.usage.leaked_bytes
    ]
    assert leaks == [(marked_line(PROGRAMS / "ranks.c", "leak"), 150_000_000)]


@pytest.mark.needs("mpirun")
def test_valgrind_tells_ranks_apart(folder, leak, monkeypatch):
    monkeypatch.setenv("HMPP_HEAP_PROFILER", "valgrind")
    command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2", leak]
    assert [process.rank for process in measure_heap(folder, command).run.processes] == [0, 1]


def test_a_function_that_a_shell_exported_reaches_the_script(folder, leak, monkeypatch):
    monkeypatch.setenv("BASH_FUNC_module%%", "() { exit 7; }")
    assert measure_heap(folder, ["bash", "-c", "module"]).status == 7


def test_a_program_built_for_gprof_is_measured(folder, tmp_path):
    program = build(PROGRAMS / "leak.c", tmp_path / "app", "-g -pg -rdynamic")
    assert measure_heap(folder, [str(program)]).run.processes[0].usage.peak_bytes > 8_000_000
    assert not list(tmp_path.glob("heaptrack*"))


@pytest.mark.parametrize("flag", ["-static", "-fsanitize=address"])
def test_a_program_that_cannot_be_seen_runs_and_earlier_runs_stay(
    folder, tmp_path, leak, flag, capfd, monkeypatch
):
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")
    kept = measure_heap(folder, [leak], "latest").run
    program = build(PROGRAMS / "leak.c", tmp_path / "app", flag)
    measured = measure_heap(folder, [str(program)], "latest")
    assert (measured.status, measured.run, capfd.readouterr().out) == (0, None, "done\ndone\n")
    assert "linked statically" in measured.notices[0]
    assert load_runs(folder, HeapRun) == ((kept,), ())


def test_with_no_profiler_the_program_still_runs(folder, leak, monkeypatch, capfd):
    monkeypatch.setenv("PATH", "")
    assert "install `heaptrack`" in measure_heap(folder, [leak]).notices[0]
    assert capfd.readouterr().out == "done\n"
    with pytest.raises(FileNotFoundError):
        measure_heap(folder, ["./absent"])
    monkeypatch.setenv("HMPP_HEAP_PROFILER", "massif")
    with pytest.raises(UsageError, match="heaptrack or valgrind"):
        measure_heap(folder, [leak])


@pytest.mark.needs("gfortran")
def test_what_matmul_returns_can_leak_but_an_io_buffer_cannot(folder, tmp_path):
    source = Path(shutil.copy(PROGRAMS / "product.f90", tmp_path))
    run = measure_heap(folder, [str(build(source, tmp_path / "app", "-g", "gfortran"))]).run
    assert document(heap=[run]).report.heap[0].usage.leaked_bytes == 80_000
