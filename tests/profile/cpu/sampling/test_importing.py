import os
import shutil
import subprocess
from pathlib import Path

import pytest

from hmppbuild.cli.main import main
from hmppbuild.profile.cpu.model import CpuRun
from hmppbuild.store.runs import load_runs
from tests.profile.building import build
from tests.profile.cpu.sampling.recording import in_loop, under

pytestmark = pytest.mark.needs("gcc", "addr2line")


@pytest.fixture
def imported(folder, capsys):
    def run(*files, status=0):
        assert main(["import", "-o", str(folder.path), *map(str, files)]) == status
        return " ".join(capsys.readouterr().err.split())

    return run


@pytest.mark.needs("perf")
def test_perf_data_needs_the_build_that_ran(folder, imported, tmp_path, perf_works):
    Path("damaged").write_bytes(b"PERFILE2" + bytes(20))
    assert "perf cannot read damaged" in imported("damaged", status=1)
    if not perf_works:
        return
    app = build("hazards.c", tmp_path / "app", "-O2 -g")
    options = ["-qN", "--no-bpf-event", "-F251", "--call-graph=dwarf", "-oany.name"]
    subprocess.run(["perf", "record", *options, app, "signal", "0"], check=True)
    app.rename("kept")
    assert "app, which is missing" in imported("any.name", status=1)
    build("hazards.c", app, "-O0 -g")
    assert "app, which was rebuilt" in imported("any.name", status=1)
    assert "as `run1` (sampler)" in imported("any.name", "kept")
    assert "nothing was added" in imported("kept", "any.name")
    assert under(load_runs(folder, CpuRun).runs[0].samples, "first") == pytest.approx(0.1, rel=0.35)


def test_perf_data_without_stacks_keeps_its_lines(folder, imported, programs, perf_works):
    if not perf_works:
        Path("perf.data").write_bytes(b"PERFILE2")
        assert "perf" in imported("perf.data", status=1)
        return
    command = ["perf", "record", "-qN", "--no-bpf-event", programs / "sea", "0.1", "0"]
    subprocess.run(command, check=True)
    assert "--call-graph dwarf" in imported("perf.data")
    assert in_loop(load_runs(folder, CpuRun).runs[0].samples, "waves.c", "ripple") > 0


def test_gmon_needs_the_build_that_ran(folder, imported, tmp_path, tmp_path_factory):
    app = build("moods.c", tmp_path / "app")
    subprocess.run([app, "burn"], check=True)
    Path("cut").write_bytes(Path("gmon.out").read_bytes()[:70])
    assert "cut is cut short" in imported("cut", status=1)
    assert "as `run1` (gprof)" in imported("gmon.out")
    assert under(load_runs(folder, CpuRun).runs[0].samples, "burn") > 0

    os.utime("gmon.out", (0, 0))
    assert "may have been rebuilt" in imported("gmon.out", status=1)
    kept = shutil.move(app, tmp_path_factory.mktemp("elsewhere"))
    build("hazards.c", app)
    assert "fits no program near it" in imported("gmon.out", status=1)
    assert "as `run2` (gprof)" in imported("gmon.out", kept)
