"""Each format stays readable: `format-N.KIND.json` was written by the version that brought N."""

import json
from pathlib import Path

import pytest

from hmppbuild.profile.cpu.model import CpuRun
from hmppbuild.profile.gpu.model import GpuRun
from hmppbuild.profile.heap.model import HeapRun
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.run_format import FORMAT
from hmppbuild.store.runs import load_runs, save_run

HERE = Path(__file__).parent
KINDS = {"run": CpuRun, "gpu": GpuRun, "heap": HeapRun}


def opened(tmp_path, number, suffix):
    name = f"format-{number}.{suffix}.json"
    folder = ReportFolder(tmp_path / name)
    folder.runs.mkdir(parents=True)
    (folder.runs / name).write_bytes((HERE / name).read_bytes())
    (run,) = load_runs(folder, KINDS[suffix]).runs
    return run


@pytest.mark.parametrize(("number", "suffix"), [(2, "run"), (1, "gpu"), (1, "heap")])
def test_the_same_run_opens_from_the_earlier_format_and_this_one(tmp_path, number, suffix):
    assert opened(tmp_path, number, suffix) == opened(tmp_path, FORMAT, suffix)


@pytest.mark.parametrize("suffix", KINDS)
def test_no_key_changes_unless_the_format_rises(tmp_path, suffix):
    folder = ReportFolder(tmp_path)
    save_run(folder, opened(tmp_path, FORMAT, suffix))
    (written,) = folder.runs.iterdir()
    kept = HERE / f"format-{FORMAT}.{suffix}.json"
    assert json.loads(written.read_text()) == json.loads(kept.read_text())
