import csv

import pytest

from hmppbuild.cli.main import main
from hmppbuild.profile.gpu.merge import merge_passes
from hmppbuild.profile.gpu.model import GpuRun
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.runs import load_runs
from tests.profile.gpu import profiles
from tests.profile.gpu.profiles import legacy_pass, values
from tests.workspace import Workspace


@pytest.fixture
def here(tmp_path):
    return Workspace(tmp_path).write(
        {"a.log": legacy_pass(branch=8), "b.log": legacy_pass(divergent_branch=2)}
    )


def runs(here):
    return load_runs(ReportFolder(here / "__hmpp_report"), GpuRun).runs


def passes(here):
    return {run.name: [profile.source for profile in run.passes] for run in runs(here)}


def test_every_sample_gives_its_expected_figures(shared, tmp_path):
    with (shared / "gpu" / "expected.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    found = {}
    for sample in (shared / "gpu" / "samples").iterdir():
        folder = str(tmp_path / sample.name)
        assert main(["import", "-o", folder, str(sample)]) == 0
        assert main(["report", "-o", folder]) == 0
        found[sample.name] = Workspace(tmp_path).document(sample.name)["gpu"]["kernels"]
        assert (
            not load_runs(ReportFolder(tmp_path / sample.name), GpuRun).runs[0].passes[0].warnings
        )
    assert rows
    for row in rows:
        kernels = [kernel for kernel in found[row["file"]] if row["kernel"] in kernel["name"]]
        assert sum(kernel["launches"] for kernel in kernels) == int(row["launches"]), row
        total = sum(kernel["total_us"] for kernel in kernels)
        assert total == pytest.approx(float(row["total_us"]), abs=0.001), row


@pytest.mark.parametrize(
    ("pattern", "name", "launches", "total_us"),
    [
        ("nvprof_*_transpose.csv", "transposeNaive", 101, 2670.947),
        ("rocprof_*_gunrock.csv", "merge_path_kernel", 11, 7603.945),
        ("rocprofv3_*_sdk.csv", "addition_kernel", 4, 413.506),
        ("nvprof_*_vectoradd.txt", "vecAdd", 1, 3.264),
    ],
)
def test_samples_of_one_program_are_one_run(here, shared, pattern, name, launches, total_us):
    files = sorted((shared / "gpu" / "samples").glob(pattern))
    here.run("hmppbuild", "import", *files)
    (run,) = runs(here)
    (kernel,) = [kernel for kernel in merge_passes(run.passes).kernels if name in kernel.name]
    assert (len(run.passes), kernel.launches, kernel.time.total) == (len(files), launches, total_us)


def test_files_named_together_are_passes(here):
    done = here.run("hmppbuild", "import", "a.log", "b.log")
    assert "2 launches of 1 kernel in 200.000 us" in " ".join(done.stderr.split())
    (run,) = runs(here)
    assert values(merge_passes(run.passes).kernels[0])["divergent_branch_ratio"] == 0.25


def test_the_same_figures_count_once_under_any_name_and_encoding(here):
    (here / "copy.txt").write_text((here / "a.log").read_text(), "utf-16", newline="\r\n")
    here.run("hmppbuild", "import", "a.log", "copy.txt", "a.log")
    before = runs(here)
    assert "already" in here.run("hmppbuild", "import", "copy.txt").stderr
    assert runs(here) == before
    assert passes(here) == {"run1": ["a.log"]}


def test_runs_become_one_when_their_files_are_named_together(here):
    here.run("hmppbuild", "import", "a.log")
    here.run("hmppbuild", "import", "b.log")
    assert passes(here) == {"run1": ["a.log"], "run2": ["b.log"]}
    here.run("hmppbuild", "import", "b.log", "a.log")
    assert passes(here) == {"run1": ["a.log", "b.log"]}


def test_the_whole_file_replaces_its_truncated_copy(here):
    here.write({"t.csv": profiles.NSYS_TRACE[:-9]})
    assert "truncated" in here.run("hmppbuild", "import", "t.csv").stderr
    here.write({"t.csv": profiles.NSYS_TRACE})
    here.run("hmppbuild", "import", "t.csv")
    assert [[p.kernels[0].launches for p in run.passes] for run in runs(here)] == [[2]]


def test_a_refused_file_fails_the_command_and_spares_the_others(here):
    here.write({"notes.txt": "to do\n"})
    done = here.run("hmppbuild", "import", "notes.txt", "a.log", "gone.csv", ".", status=1)
    for cause in ("notes.txt: It has no table", "gone.csv: No such file", "It is a folder"):
        assert cause in done.stderr
    assert passes(here) == {"run1": ["a.log"]}


def test_nothing_is_written_when_nothing_is_read(here):
    here.run("hmppbuild", "import", "gone.csv", status=1)
    assert not (here / "__hmpp_report").exists()


def test_a_shared_file_of_copies_does_not_join_two_runs(here):
    copies = "Total (MB),Count,Operation\n0.004,1,[CUDA memcpy HtoD]\n"
    other = profiles.NSYS_SUMMARY.replace("blur", "sharpen")
    here.write({"copies": copies, "blur": profiles.NSYS_SUMMARY, "sharpen": other})
    for files in (["blur", "copies"], ["sharpen", "copies"], ["copies"]):
        here.run("hmppbuild", "import", *files)
    assert passes(here) == {"run1": ["blur", "copies"], "run2": ["sharpen", "copies"]}


def test_imports_alone_are_a_whole_report(here):
    here.run("hmppbuild", "import", "a.log")
    assert here.run("hmppbuild", "report").stderr == ""
    assert here.document()["notices"] == []


def test_before_and_after_are_two_runs_and_count_once_each(here):
    here.write({"before": legacy_pass(100, branch=8), "after": legacy_pass(40, branch=8)})
    for _ in range(2):
        here.run("hmppbuild", "import", "before", "after")
    assert passes(here) == {"run1": ["before"], "run2": ["after"]}
