"""What is patched when, and what the user is told."""

import re
from pathlib import Path

import pytest

from tests.transform.patching import MODELS, Project, command

pytestmark = pytest.mark.needs("gcc", "gfortran", "clang", "patch")

EXAMPLES = Path(__file__).parents[2] / "examples"
MODULES_FIRST = "mesh", "conduction", "cooling", "diagnostics", "main"
SOURCES = {
    "demo": sorted((EXAMPLES / "demo" / "src").iterdir()),
    "fortran": [EXAMPLES / "fortran" / f"{name}.f90" for name in MODULES_FIRST],
}


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("example", SOURCES)
def test_an_example_keeps_its_results_and_needs_one_patch(tmp_path, example, model):
    project = Project(tmp_path, *SOURCES[example]).build()
    expected, outcome = project.output(None, "24", "100"), project.patch(model)
    assert outcome.status == 0
    assert re.search(r"^cool\w+\.\w+:\d+: not patched: it is `serial`", outcome.notes, re.M)
    assert re.search(r"^\+\+\+ b/conduct", outcome.diff.decode(), re.M)
    project.apply(outcome.diff)
    assert project.output(model, "24", "100") == expected
    assert [each["message"] for each in project.faults()] == []
    assert project.patch(model).diff == b""


@pytest.mark.parametrize("model", ["openmp-target", "openacc"])
def test_hmpp_is_translated_where_it_is_right(tmp_path, model):
    project = Project(tmp_path, "legacy.c").analyse()
    expected, outcome = project.output(), project.patch(model)
    assert "legacy.c:26: not patched: it is `serial`" in outcome.notes
    project.apply(outcome.diff)
    text = (project / "legacy.c").read_text()
    assert re.findall(r"#pragma (hmpp\w* \w+ ?\w*)", text) == [
        "hmpp scan codelet",
        "hmppcg parallel",
        "hmpp scan callsite",
    ]
    assert re.search(r"collapse\(2\) \w+\(128\)[^;]*for \(int j", text)
    assert "reduction(+: sum)" in text
    assert project.output(model) == expected


def test_assumptions_need_the_flag(tmp_path):
    project = Project(tmp_path, "choices.c").analyse()
    refused = project.patch("openmp", "--loop=choices.c:5")
    assert (refused.status, refused.diff) == (1, b"")
    assert "only if `to` and `from` do not overlap. Check that, and pass --assume." in refused.notes
    taken = project.patch("openmp", "--loop=choices.c:5", "--assume")
    assert taken.status == 0
    assert b"+    /* Assumes that `to` and `from` do not overlap. */\n" in taken.diff


def test_short_and_directed_loops_are_passed_over(tmp_path):
    outcome = Project(tmp_path, "choices.c").analyse().patch("openmp")
    assert re.findall(r"^\+ +#pragma.*\n +(.*)", outcome.diff.decode(), re.M) == [
        "for (int j = 0; j < n + k; j++)",
        "for (int j = k + 1; j < n; j++)",
    ]
    for note in (
        "57: not patched: it is a small part of the loop on line 55",
        "11: not patched: 3 iterations are too few",
        "20: left as it is: it already runs under the `omp parallel` at choices.c:27",
        "30: left as it is: it already has `omp parallel for`",
    ):
        assert f"choices.c:{note}" in outcome.notes


def test_a_host_directive_gives_way_to_the_devices(tmp_path):
    outcome = Project(tmp_path, "choices.c").analyse().patch("openacc", "--loop=choices.c:30")
    assert (
        b"-#pragma omp parallel for\n+    #pragma acc parallel loop copyout(a[0:n])" in outcome.diff
    )


def test_a_loop_over_tiles_gives_way_to_its_callee(tmp_path):
    outcome = Project(tmp_path, "tiles.f90").analyse().patch("openmp-target")
    assert outcome.diff.count(b"omp target") == 1
    assert re.search(rb"\+ +!\$omp target .*collapse\(2\).*\n(\+.*\n)* +do j = 1, n", outcome.diff)


def test_arrays_with_other_names_or_with_gaps_keep_their_values(tmp_path):
    project = Project(tmp_path, "overlays.f90").build()
    expected = project.output()
    outcome = project.patch("openacc", *(f"--loop=overlays.f90:{line}" for line in (20, 38, 45)))
    assert outcome.diff.count(b"acc parallel loop") == 2
    assert "`row` may be the section with gaps that overlays.f90:30 takes" in outcome.notes
    assert re.findall(rb"acc data (.*)", outcome.diff) == [b"copy(c)"]
    project.apply(outcome.diff)
    assert project.output("openacc") == expected


def test_a_message_is_sent_to_the_device_after_its_wait(tmp_path):
    outcome = Project(tmp_path, "messages.f90").analyse().patch("openacc", "--loop=messages.f90:6")
    assert b"acc data copy(a, b)\n" in outcome.diff
    assert re.search(rb"self\(a\(1:n\)\)\n +call mpi_bcast.*\n.*device\(a\(1:n\)\)", outcome.diff)
    assert re.search(rb"call mpi_irecv.*\n +call mpi_wait.*\n.*device\(b\(1:n\)\)", outcome.diff)


def test_no_kernel_is_added_under_a_data_region(tmp_path):
    outcome = Project(tmp_path, "choices.c").analyse().patch("openacc", "--loop=choices.c:38")
    assert outcome.diff == b""
    assert "the `acc data` at choices.c:36, which takes it for host code" in outcome.notes


def test_a_changed_source_is_judged_again(tmp_path):
    project = Project(tmp_path, "choices.c").analyse()
    path = project / "choices.c"
    path.write_text(path.read_text().replace("to[i] = from[i]", "to[i] = to[i + 1] + from[i]"))
    outcome = project.patch("openmp", "--loop=choices.c:5", "--assume")
    assert outcome.diff == b""
    assert "it is `serial`" in outcome.notes


def test_compiles_that_disagree_get_no_directive(tmp_path):
    project = Project(tmp_path, "choices.c")
    entry = '{"directory": "%s", "file": "choices.c", "command": "gcc -c choices.c %s"}'
    entries = (entry % (tmp_path, flags) for flags in ("-o a.o", "-DSHIFT=1 -o b.o"))
    project.write({"compile_commands.json": f"[{', '.join(entries)}]"})
    command("analyze", "-o", project / "__hmpp_report", project / "compile_commands.json")
    outcome = project.patch("openmp", "--loop=choices.c:49")
    assert outcome.diff == b""
    assert "it is `serial`" in outcome.notes


@pytest.mark.parametrize(
    ("place", "message"),
    [
        ("choices.c:6", "no loop starts at choices.c:6; the nearest starts on line 5."),
        ("other.c:1", "no loop of other.c was analysed; name a file that the report lists."),
    ],
)
def test_a_wrong_place_is_named(tmp_path, place, message):
    outcome = Project(tmp_path, "choices.c").analyse().patch("openmp", f"--loop={place}")
    assert outcome == (1, b"", f"hmppbuild: {message}\n")


def test_without_a_report_nothing_is_made(tmp_path):
    outcome = Project(tmp_path).patch("openmp")
    assert outcome.status == 1
    assert "run `hmppbuild analyze`" in outcome.notes
    assert list(tmp_path.iterdir()) == []


@pytest.mark.needs("cmake", "ninja")
def test_a_cmake_build_is_patched_in_its_source_folder(tmp_path):
    project = Project(tmp_path / "the sources", "fixed.f")
    lists = "cmake_minimum_required(VERSION 3.20)\nproject(p Fortran)\nadd_executable(p fixed.f)\n"
    project.write({"CMakeLists.txt": lists})
    build = tmp_path / "build"
    project.run(
        "cmake", "-G", "Ninja", "-B", build, "-DCMAKE_Fortran_COMPILER_LAUNCHER=hmpp-launcher"
    )
    project.run("ninja", "-C", build)
    done = project.run("hmppbuild", "patch", "--model=openmp", "--loop", "fixed.f:23", cwd=build)
    assert done.stdout.startswith("--- a/fixed.f\n")
    assert "\n+!$omp parallel do " in done.stdout
    assert done.stderr.endswith(f"Apply it with `patch -p1` in {project.path}.\n")
