"""`hmppbuild verify` on code that offloads already, with the habits and flags of real ports."""

import pytest

from tests.verify.verifying import Project, passed

pytestmark = pytest.mark.needs("gcc", "gfortran", "clang", "make")
LATE_FETCH = (
    '  fetch(field);\n  printf("%g\\n", field[0]);',
    '  printf("%g\\n", field[0]);\n  fetch(field);',
)
STALE = "FAILED: main.c:10: the host reads `u`"


def edit(work, file, old, new):
    work.write({file: (work / file).read_text().replace(old, new)})


def test_a_patch_of_host_code_meets_the_device_only_if_the_port_is_switched_on(tmp_path):
    work = Project(tmp_path, "port")
    work.plant("main.c", {}, LATE_FETCH)
    assert work.verify("make", status=1)["maps"].startswith(STALE)
    assert "maps" not in work.verify("make FLAGS=")


def test_a_patch_that_only_switches_a_port_on_meets_the_device(tmp_path):
    work = Project(tmp_path, "port")
    edit(work, "main.c", *LATE_FETCH)
    edit(work, "Makefile", "-fopenacc", "-O1")
    work.plant("Makefile", {}, ("-O1", "-O1 -fopenacc"))
    assert work.verify("make", status=1)["maps"].startswith(STALE)


def test_a_fault_has_its_folder_and_name_whatever_the_flags_and_is_in_the_summary(tmp_path):
    work = Project(tmp_path, "port")
    edit(work, "right/step.c", "present(v[0:64])", "present(v[0:65])")
    work.run("hmppbuild", "build", "--", "make", "FLAGS=-fopenacc -foffload=disable")
    flags = "-fopenacc -static -s -save-temps -foffload=disable -ffile-prefix-map=$PWD=/src"
    checks = work.verify(f'make FLAGS="{flags}"', has_patch=False, status=1)
    assert checks["maps"].startswith("FAILED: right/step.c:2: `v` is only partly present")
    assert passed(checks) >= {"coverage", "races", "GPU build"}
    assert "step.c:2: on the emulated device `v`" in work.run("hmppbuild", "report").stdout


def test_a_build_that_fails_for_the_device_is_an_error(tmp_path):
    work = Project(tmp_path, "port")
    refusal = "#ifdef __SANITIZE_THREAD__\n#error not with checks\n#endif\n"
    edit(work, "main.c", "int main", f"{refusal}int main")
    checks = work.verify("make", has_patch=False, status=1)
    assert checks["maps"].startswith("ERROR: GCC cannot build it")
    assert "not with checks" in checks["maps"]


def test_a_port_whose_kernels_are_not_compiled_is_no_pass(tmp_path):
    work = Project(tmp_path, "steps")
    text = work.plant("steps.c", {8: "#ifdef GPU\n#pragma acc parallel loop\n#endif"})
    work.write({"steps.c": text.replace("300", "3")})
    checks = work.verify("gcc steps.c -o app", has_patch=False, status=1)
    assert checks["maps"].startswith("FAILED: no kernel ran")


def test_a_port_may_choose_its_gpu(tmp_path):
    work = Project(tmp_path, "fortran")
    checks = work.verify("gfortran -fopenacc choose.f90 -o app", has_patch=False)
    assert passed(checks) >= {"results", "coverage", "races", "maps"}


def test_the_device_is_not_held_against_an_original_that_fails(tmp_path):
    work = Project(tmp_path, "port")
    program = ["sh", "-c", './app; test "$ACC_DEVICE_TYPE" != host']
    checks = work.verify("make", has_patch=False, program=program, status=1)
    assert checks["maps"].startswith("not checked: on the host the original ends with status 1")


def test_memory_that_the_program_maps_itself_is_no_false_failure(tmp_path):
    work = Project(tmp_path, "steps")
    checks = work.verify("gcc -fopenmp own_memory.c -o app", has_patch=False)
    assert checks["maps"].startswith("not checked: no access is stale or unmapped")
    assert checks["coverage"].startswith("passed: the command runs the code under the directives")


def test_a_lost_depend_clause_orders_only_its_own_kernel(tmp_path):
    work = Project(tmp_path, "deferred")
    checks = work.verify("gfortran unordered.f90 -o app", has_patch=False, status=1)
    assert checks["maps"].startswith("FAILED: unordered.f90:20: `a` is used while queued work")
    assert "\n" not in checks["maps"]


@pytest.mark.parametrize(
    ("ending", "place"),
    [
        ("call abort()", "at choose.f90:16, as"),
        ("call kill(getpid(), 6)", "SIGABRT at choose.f90:16"),
    ],
)
def test_a_crash_on_the_device_has_its_line_and_message(tmp_path, ending, place):
    work = Project(tmp_path, "fortran")
    abort = "if (acc_get_device_type() == acc_device_nvidia) then\nwrite (0, *) 'no'\n"
    edit(work, "choose.f90", "  print", f"{abort}{ending}\nend if\n  print")
    maps = work.verify("gfortran -fopenacc choose.f90 -o app", has_patch=False, status=1)["maps"]
    assert place in maps
    assert maps.split("\n")[1].strip() == "no"
    assert "???" not in maps
