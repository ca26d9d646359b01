"""Recorded CPU runs, one JSON file each. They are the user's data, for all later versions."""

from dataclasses import replace

from hmppbuild.profile.cpu.model import CpuRun
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.formats import format_of
from hmppbuild.store.run_files import LATEST, Loaded, RunFiles
from hmppbuild.store.run_layout import FORMAT, decode, encode

_SUFFIX = ".run.json"


def save_run(folder: ReportFolder, run: CpuRun) -> CpuRun:
    """Store `run`, and return it under the name that it got from `RunFiles.reserve`."""
    files = RunFiles(folder, _SUFFIX)
    # A later version's `latest` is not ours to replace, and this run must not be lost for that.
    is_barred = run.name == LATEST and format_of(files.path(LATEST)) > FORMAT
    run = replace(run, name=files.reserve("" if is_barred else run.name))
    files.write(run.name, encode(run))
    return run


def load_runs(folder: ReportFolder) -> Loaded[CpuRun]:
    return RunFiles(folder, _SUFFIX).read(FORMAT, decode)
