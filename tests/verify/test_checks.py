"""`hmppbuild verify` on the emulated device, with no patch, and where it must not be misled."""

import os
import re
import shlex
import shutil

import pytest

from tests.verify.verifying import CC, FC, MAPS, TARGET, Project, passed

pytestmark = pytest.mark.needs("gcc", "gfortran", "clang", "make")
STEPS = "gcc -O2 steps.c -o app"


@pytest.mark.parametrize(
    ("patch", "source", "line"), [("c-acc.diff", "h.c", 6), ("f-omp.diff", "h.f90", 8)]
)
def test_reversed_clauses_fail_on_the_device_and_in_the_audit(tmp_path, patch, source, line):
    work = Project(tmp_path, "reversed")
    work.run("hmppbuild", "analyze", source)
    shutil.copy(work / patch, work.patch)
    checks = work.verify(f"gfortran {source} -o app", status=1)
    assert checks["maps"].startswith(
        f"FAILED: {source}:{line}: a kernel reads `u`, which was never"
    )
    assert checks["audit"].count("[codelet-io]") == 2
    advice = [each for each in work.document()["advice"] if each["rule"] == "device-data"]
    assert (advice[0]["line"], advice[0]["severity"]) == (line, "blocker")


def test_a_port_that_would_be_slower_is_no_pass_and_its_counts_are_in_the_report(tmp_path):
    work = Project(tmp_path, "steps")
    work.run("hmppbuild", "analyze", ".")
    work.plant("steps.c", {8: "#pragma acc parallel loop copy(a) copyin(fixed)"})
    checks = work.verify(STEPS, "--gpu", "v100")
    assert checks["transfers"].startswith("SLOWER: with this input the port would be slower")
    assert "1.92 GB to the device and 960 MB back" in checks["transfers"]
    assert (
        "steps.c:8: 300 copies of `fixed`, 960 MB, 299 with nothing changed" in checks["transfers"]
    )
    assert "V100" in checks["transfers"]
    assert "Passed" not in work.result.stdout
    counts = [each for each in work.document()["advice"] if each["rule"] == "device-transfers"]
    assert {each["line"] for each in counts} == {8}
    wasted = {"copies": 300, "bytes to the device": 960e6, "unchanged bytes": 299 * 3.2e6}
    assert any(wasted.items() <= each["statistics"].items() for each in counts)


@pytest.mark.parametrize(
    ("clauses", "fault"), [(MAPS, None), ("map(to: old[0:n], new[0:n])", "relax.c:11")]
)
def test_a_port_that_is_there_needs_no_patch(tmp_path, clauses, fault):
    work = Project(tmp_path, "c").write({"other.c": "#pragma acc update self(x)\n"})
    work.write({"relax.c": work.plant("relax.c", {5: f"{TARGET} private(t) {clauses}"})})
    checks = work.verify(CC, has_patch=False, status=int(bool(fault)))
    assert work.result.stdout.startswith("The port as it is (OpenMP target)")
    assert checks["maps"].startswith(f"FAILED: {fault}: the host reads" if fault else "passed")


def test_with_no_patch_and_no_directive_there_is_nothing_to_verify(tmp_path):
    work = Project(tmp_path, "c")
    assert not work.verify(CC, has_patch=False, status=1)
    assert "the build compiles no directive" in work.result.stderr


def test_a_port_for_unified_memory_is_not_held_to_data_clauses(tmp_path):
    work = Project(tmp_path, "c")
    work.plant("relax.c", {5: "#pragma acc parallel loop private(t)"})
    assert "--memory=unified" in work.verify(CC, status=1)["maps"]
    assert "races" in passed(work.verify(CC, "--memory=unified"))


@pytest.mark.needs("mpif90", "mpirun")
def test_the_device_works_under_mpirun(tmp_path):
    work = Project(tmp_path, "../device")
    program = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2", "./app", "stale"]
    checks = work.verify("mpif90 halo.f90 -o app", has_patch=False, program=program, status=1)
    assert checks["maps"].startswith("FAILED: halo.f90:17: the host reads `u`")


@pytest.mark.needs("fypp")
@pytest.mark.parametrize("markers", ["-n ", ""])
def test_a_directive_in_a_template_counts(tmp_path, markers):
    work = Project(tmp_path, "template")
    work.write({"Makefile": (work / "Makefile").read_text().replace("-n ", markers)}).run("make")
    shutil.copy(work / "racy.diff", work.patch)
    assert work.verify("make", status=1)["races"].startswith("FAILED: a race ")


@pytest.mark.parametrize(("name", "line"), [("banner.f90", 6), ("idle_openacc.f90", 7)])
def test_switches_cause_no_false_failure(tmp_path, name, line):
    work = Project(tmp_path, "switches")
    work.plant(name, {line: "!$omp parallel do"})
    assert passed(work.verify(f"gfortran {name} -o app")) == {
        "results",
        "audit",
        "coverage",
        "races",
    }


def test_idle_openmp_stays_off_under_an_openacc_patch(tmp_path):
    work = Project(tmp_path, "c")
    work.write({"relax.c": work.plant("relax.c", {9: "#pragma omp parallel for"})})
    work.plant(
        "relax.c", {5: "#pragma acc parallel loop private(t) copyin(old[0:n]) copy(new[0:n])"}
    )
    assert passed(work.verify(CC)) >= {"audit", "races", "maps"}


@pytest.mark.parametrize(
    ("old", "new", "hint"),
    [
        ("residual 1.2e-13", "residual 3.1e-13", "--atol 1e-11"),
        (
            "Wall clock 0.1; echo Solver took 2 s",
            "Wall clock 0.2; echo Solver took 3 s",
            "--ignore 'Wall clock' --ignore 'Solver took'",
        ),
    ],
)
def test_a_difference_that_may_be_harmless_gets_the_option_that_would_do(tmp_path, old, new, hint):
    work = Project(tmp_path, "c").write({"app": f"#!/bin/sh\necho sum 4.5\necho {old}\n"})
    work.plant("app", {}, (old, new))
    assert work.verify("true", status=1)["results"].endswith(f"pass {hint}")
    assert passed(work.verify("true", *shlex.split(hint))) == {"results"}


def with_tool(tmp_path, name, script):
    """A PATH on which a tool does that first."""
    tool = tmp_path / "tools" / name
    tool.parent.mkdir()
    tool.write_text(f'#!/bin/sh\n{script}\nexec {shutil.which(name)} "$@"\n')
    tool.chmod(0o755)
    return f"{tool.parent}:{os.environ['PATH']}"


def test_a_full_disk_is_an_error_with_its_cause(tmp_path):
    work = Project(tmp_path, "c")
    work.plant("relax.c", {5: f"{TARGET} private(t) {MAPS}"})
    full = 'case "$*" in *omplower*) echo "cc1: No space left on device" >&2; exit 1;; esac'
    assert not work.verify(CC, status=1, PATH=with_tool(tmp_path, "gcc", full))
    assert "No space left on device; free some" in work.result.stderr


@pytest.mark.parametrize(("tool", "check"), [("gcc", "GPU build"), ("gcov-12", "coverage")])
def test_a_broken_tool_is_an_error_with_its_cause(tmp_path, tool, check):
    work = Project(tmp_path, "c")
    work.plant("relax.c", {5: f"{TARGET} private(t) {MAPS}"})
    path = with_tool(tmp_path, tool, "echo 'error while loading libisl.so' >&2; exit 127")
    checks = work.verify(CC, status=1, PATH=path)
    assert re.match(r"(?s)ERROR: .* status 127.*libisl", checks[check])
    assert "Not verified: a tool is broken" in work.result.stdout


@pytest.mark.parametrize("has_sanitizer", [True, False])
def test_clangs_device_serves_where_gcc_cannot_build(tmp_path, has_sanitizer):
    work = Project(tmp_path, "c")
    work.write({"weight.c": (work / "weight.c").read_text() + "int *_Nonnull only_for_clang;\n"})
    work.plant("relax.c", {5: f"{TARGET} private(t) {MAPS.replace('from', 'to')}"})
    refusal = "" if has_sanitizer else 'case "$*" in *=address*) exit 1;; esac'
    checks = work.verify(
        CC.replace("cc", "clang"), status=1, PATH=with_tool(tmp_path, "clang", refusal)
    )
    assert checks["maps"].startswith("FAILED: standard output, line 1")


def test_deferred_kernels_with_dependences_are_no_false_alarm(tmp_path):
    work = Project(tmp_path, "deferred")
    checks = work.verify("gfortran -O2 chain.f90 -o app", has_patch=False)
    assert passed(checks) >= {"results", "maps"}
    assert "waits were not checked among kernels with `depend` (chain.f90:16)" in checks["maps"]


def test_arrays_that_the_switch_moves_to_the_stack_are_no_failure(tmp_path):
    work = Project(tmp_path, "fortran")
    work.write({"sweep.f90": (work / "sweep.f90").read_text().replace("2000", "3000000")})
    work.plant("sweep.f90", {7: "!$omp parallel do private(t) reduction(+: total)"})
    assert "check `ulimit -s`" in work.verify(FC, status=1)["results"]
    assert "results" in passed(work.verify(FC.replace("-O2", "-O0")))
    assert "`ulimit -s`" in work.result.stderr
