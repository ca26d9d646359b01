"""The emulated device finds each planted fault at its line, and nothing in sound programs."""

import re
import subprocess
from pathlib import Path

import pytest

from hmppbuild.verify.results import Traffic
from tests import device

pytestmark = pytest.mark.needs("gcc", "gfortran")
HERE = Path(__file__).parent
MODELS = ["openmp-target", "openacc"]
_MARK = re.compile(r"(?://|!) (?:(\d): )?([a-z]+(?:-[a-z]+)+) ?(\w*)$")


def marked(source, model, fatal=None):
    """The marks on the lines that this model compiles."""
    macro = "-D_OPENACC" if model == "openacc" else "-D_OPENMP"
    command = ["cpp", "-traditional", "-C", "-nostdinc", macro]
    lines = source.read_text().splitlines()
    numbered = "".join(
        f"{text}\n" if re.match("#(if|else|endif)", text) else f"LINE {number}\n"
        for number, text in enumerate(lines, 1)
    )
    kept = subprocess.run(command, input=numbered, capture_output=True, text=True).stdout
    marks = {int(n): _MARK.search(lines[int(n) - 1]) for n in re.findall(r"LINE (\d+)", kept)}
    return {(m[2], m[3], line) for line, m in marks.items() if m and m[1] == fatal}


def host_output(source, folder, *arguments):
    subprocess.run(["gfortran", source, "-o", "plain"], cwd=folder, check=True)
    command = ["sh", "-c", 'ulimit -s 100000 && ./plain "$@"', "-", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("name", ["faults.c", "faults.F90"])
def test_planted_faults_are_found_and_their_twins_pass(tmp_path, name, model):
    program = device.build(tmp_path, [HERE / name], model)
    sound = program.run(1)
    assert (sound.faults, sound.output) == ([], host_output(HERE / name, tmp_path, "1"))
    assert set(program.run(0).faults) == marked(HERE / name, model)
    for fatal in "12":
        assert set(program.run(0, fatal).faults) == marked(HERE / name, model, fatal)


def test_tasks_are_ordered_by_what_they_name_and_by_their_teams_waits(tmp_path):
    program = device.build(tmp_path, [HERE / "tasks.c"], "openmp-target")
    sound = program.run(1)
    assert (sound.faults, sound.output) == ([], host_output(HERE / "tasks.c", tmp_path, "1"))
    assert set(program.run(0).faults) == marked(HERE / "tasks.c", "openmp-target")


@pytest.mark.parametrize("checked", [True, False])
@pytest.mark.parametrize("model", MODELS)
def test_sound_idioms_give_the_hosts_results(tmp_path, model, checked):
    run = device.run(tmp_path, [HERE / "idioms.c"], model, checked=checked)
    assert (run.faults, run.output) == ([], host_output(HERE / "idioms.c", tmp_path))


@pytest.mark.parametrize("model", MODELS)
def test_copies_are_counted_by_array_and_judged(tmp_path, model):
    run = device.run(tmp_path, [HERE / "traffic.c"], model)
    arrays = {t.array: (t.at.line, t.to_device, t.to_host) for t in run.log.tallies if t.array}
    arrays.pop("step", None)  # GCC's OpenACC copies the index back after each launch.
    region, kernel = (10, 13) if model == "openacc" else (9, 12)
    assert run.launches == 10
    assert arrays == {
        "state": (region, Traffic(1, 8000), Traffic(1, 8000)),
        "fixed": (kernel, Traffic(10, 80000, 9, 72000), Traffic()),
        "work": (kernel, Traffic(), Traffic(10, 80000, 0, 0, 10, 80000)),
    }


@pytest.mark.needs("mpif90", "mpirun")
def test_each_rank_has_a_device_and_messages_are_checked(tmp_path):
    program = device.build(tmp_path, [HERE / "halo.f90"], "openacc", mpi=True)
    sound = program.run(ranks=2)
    assert (sound.output, sound.faults, sound.launches) == ("11.0\n", [], 4)
    assert program.run("stale", ranks=2).faults == [("stale-on-host", "u", 17)]
