"""What the report says of real runs. The bounds are wide, since the machine may be loaded."""

import shutil
import subprocess
from pathlib import Path

import pytest

from hmppbuild.driver.compile_db.from_paths import loose_project
from hmppbuild.driver.recording.measure import measure
from hmppbuild.driver.report import make_report
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.tools import Tool
from tests.profile.building import build, marked_line
from tests.report.cpu.stacks import paths

PROGRAMS = Path(__file__).resolve().parent / "programs"
pytestmark = pytest.mark.needs("gcc")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return ReportFolder(tmp_path / "report")


def copied(name):
    return Path(shutil.copy(PROGRAMS / name, Path.cwd()))


def record(folder, source, compiler, flags, command=("./app",), name=""):
    build(source, source.with_name("app"), f"-g -O2 -Wl,--no-as-needed -lm {flags}", compiler)
    measured = measure(folder, command, name, frozenset({Tool.SAMPLER}))
    assert (measured.status, measured.notices) == (0, ())


def reported(folder, source, flags=()):
    return make_report(loose_project(folder, [source], flags), folder)


@pytest.mark.needs("mpicc", "mpif90", "mpirun")
@pytest.mark.parametrize(("name", "compiler"), [("uneven.c", "mpicc"), ("uneven.f90", "mpif90")])
def test_an_imbalance_across_four_ranks_is_found_at_its_loop(folder, monkeypatch, name, compiler):
    for variable in ("OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"):
        monkeypatch.setenv(variable, "1")
    source = copied(name)
    # A rank that yields its core to other programs waits unseen.
    mpirun = ["mpirun", "--oversubscribe", "--mca", "mpi_yield_when_idle", "0", "-n", "4", "./app"]
    record(folder, source, compiler, "", mpirun)
    headers = subprocess.check_output(["mpicc", "--showme:compile"], text=True).split()
    balance = reported(folder, source, headers).report.runs[0].balance

    found = balance.imbalances[0]
    assert (balance.ranks, found.file, found.line) == (4, name, marked_line(source, "uneven"))
    assert found.spread.greatest_at == "rank 2"
    assert found.spread.imbalance == pytest.approx(1 - 11 / 4 / 8, abs=0.15)
    wait = next(wait for wait in balance.waits if wait.call == "MPI_Allreduce")
    assert wait.line == marked_line(source, "wait")
    assert wait.ranks.greatest_at != "rank 2"


@pytest.mark.needs("clang", "gfortran")
@pytest.mark.parametrize(
    ("name", "compiler"), [("region.c", "gcc"), ("region.c", "clang"), ("region.f90", "gfortran")]
)
def test_an_openmp_body_counts_toward_its_loop_on_every_thread(folder, name, compiler):
    source = copied(name)
    record(folder, source, compiler, "-fopenmp")
    document = reported(folder, source)
    (run,) = document.report.runs
    steps, shared = (marked_line(source, mark) for mark in ("steps", "shared"))

    tree = paths(document.run_views[run.name])
    path = f"main @{steps} triangle @{shared}"
    assert tree[path][1] > 0.85 * (run.sampled_seconds - run.by_verdict.waiting)
    found = run.balance.imbalances[0]
    assert (found.across, found.line, found.spread.greatest_at) == ("threads", shared, "thread 1")


def test_recursion_counts_once_and_a_change_is_seen_through_moved_lines(folder):
    source = copied("descent.c")
    record(folder, source, "gcc", "", ["./app", "600000"], "before")
    source.write_text("/* Three\n * new\n * lines. */\n" + source.read_text())
    record(folder, source, "gcc", "", ["./app", "100000"], "after")
    made = reported(folder, source).report
    before, leaf = made.runs[0], marked_line(source, "leaf")

    descend = next(function for function in before.functions if function.name == "descend")
    assert 0.9 * before.sampled_seconds < descend.total_seconds <= before.sampled_seconds
    assert max(loop.seconds for loop in before.loops) <= before.sampled_seconds
    assert [run.sources_changed for run in made.runs] == [("descent.c",), ()]
    change = next(change for change in made.difference.loops if change.line == leaf)
    assert change.before > 0.8 * before.sampled_seconds
    assert change.significant
    assert change.after < change.before / 2
