import json
from dataclasses import replace
from pathlib import Path

import pytest

from hmppbuild.profile.cpu.model import CpuRun
from hmppbuild.profile.gpu.model import GpuRun
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.runs import load_runs, save_run
from tests.profile.gpu import profiles

FORMAT_1 = Path(__file__).with_name("format-1.gpu.json")
RUN = GpuRun(
    "night",
    "perfanalyzer",
    ("./app", "100"),
    "2026-01-02T03:04:05+00:00",
    (
        profiles.read(profiles.LEGACY_PAIRS, "one.log"),
        profiles.read(profiles.NCU_RAW[:-5], "two.csv"),
    ),
    3,
    ("Pass 3 failed.",),
)


@pytest.fixture
def folder(tmp_path):
    folder = ReportFolder(tmp_path)
    folder.runs.mkdir(parents=True)
    return folder


def test_format_1_still_opens(folder):
    (folder.runs / "old.gpu.json").write_bytes(FORMAT_1.read_bytes())
    assert load_runs(folder, GpuRun).runs == (RUN,)


@pytest.mark.parametrize(
    ("change", "notice"),
    [
        ({"format": 99}, "upgrade hmppbuild"),
        ({"passes": [{}]}, "damaged"),
        ({"name": 1}, "damaged"),
    ],
)
def test_an_unreadable_run_is_named_and_spares_the_others(folder, change, notice):
    (folder.runs / "bad.gpu.json").write_text(json.dumps(json.loads(FORMAT_1.read_text()) | change))
    save_run(folder, RUN)
    loaded = load_runs(folder, GpuRun)
    assert loaded.runs == (RUN,)
    assert "bad.gpu.json" in loaded.notices[0]
    assert notice in loaded.notices[0]


def test_a_launch_takes_a_few_bytes(folder):
    header = profiles.NSYS_TRACE.splitlines(keepends=True)[0]
    rows = (
        f"{n * 50_001},{40_000 + n},9,1,1,8,1,1,,Card,7,{'k' * 300}{n % 3}\n" for n in range(5000)
    )
    run = save_run(folder, GpuRun("", "import", (), "", (profiles.read(header + "".join(rows)),)))
    assert load_runs(folder, GpuRun).runs == (run,)
    assert next(folder.runs.iterdir()).stat().st_size < 16 * 5000


def test_numbers_run_on_from_the_cpu_runs(folder):
    (folder.runs / "old.run.json").write_bytes(FORMAT_1.with_name("format-1.run.json").read_bytes())
    assert save_run(folder, replace(load_runs(folder, CpuRun).runs[0], name="")).name == "run1"
    assert save_run(folder, replace(RUN, name="")).name == "run2"


def test_a_name_is_taken_for_both_kinds(folder):
    (folder.runs / "old.run.json").write_bytes(FORMAT_1.with_name("format-1.run.json").read_bytes())
    cpu = replace(load_runs(folder, CpuRun).runs[0], name=RUN.name)
    names = [save_run(folder, cpu).name, save_run(folder, RUN).name, save_run(folder, cpu).name]
    assert names == ["night", "night-2", "night-3"]
    assert len(list(folder.runs.iterdir())) == 4
