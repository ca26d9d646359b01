"""Recorded CPU, GPU and heap runs, one JSON file each.

They are the user's data, which nothing can rebuild, so every later version must read them.
"""

import hashlib
import itertools
import json
import os
import re
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Generic, NamedTuple

from hmppbuild.profile.cpu.model import CpuRun
from hmppbuild.profile.gpu.model import GpuRun
from hmppbuild.profile.heap.model import HeapRun
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.formats import format_of, refuse_newer
from hmppbuild.store.run_format import FORMAT, RunT, decode, encode
from hmppbuild.store.run_migrations import migrate
from hmppbuild.store.typed_json import MALFORMED, write_json

LATEST = "latest"
"""The one name whose run the next run replaces."""
_SUFFIXES: dict[type, str] = {CpuRun: ".run.json", GpuRun: ".gpu.json", HeapRun: ".heap.json"}


class LoadedRuns(NamedTuple, Generic[RunT]):
    """The runs of one kind in a report folder."""

    runs: tuple[RunT, ...]
    """Oldest first."""
    notices: tuple[str, ...]
    """One sentence for each file that could not be read."""


def timestamp() -> str:
    """The present time, in the form of a run's `recorded`."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


def save_run(folder: ReportFolder, run: RunT) -> RunT:
    """Store a new run, and return it with the name that it got.

    No name gives `run1`, `run2`, ..., and one that a run of any kind has gives `NAME-2`, ...
    """
    kind = type(run)
    if run.name != LATEST:
        run = replace(run, name=_reserve(folder, kind, run.name))
    elif format_of(_path(folder, kind, LATEST)) > FORMAT:
        # A later version's `latest` is not ours to replace, and this run must not be lost for that.
        run = replace(run, name=_reserve(folder, kind, ""))
    update_run(folder, run)
    return run


def update_run(folder: ReportFolder, run: RunT) -> None:
    """Store a run under its own name, in place of any run of that kind and name."""
    path = _path(folder, type(run), run.name)
    refuse_newer(path, FORMAT)
    write_json(path, encode(run), durable=True)


def remove_run(folder: ReportFolder, run: RunT) -> None:
    _path(folder, type(run), run.name).unlink(missing_ok=True)


def load_runs(folder: ReportFolder, kind: type[RunT]) -> LoadedRuns[RunT]:
    runs, notices = [], []
    for path in sorted(folder.runs.glob(f"*{_SUFFIXES[kind]}")):
        try:
            # An empty file holds a name for a run that is being written.
            if not (text := path.read_bytes()):
                continue
            data = json.loads(text)
            if data["format"] > FORMAT:
                notices.append(
                    f"The run in {path} has format {data['format']}, and this version reads "
                    f"up to {FORMAT}; upgrade hmppbuild to see it."
                )
            else:
                migrate(data, kind)
                runs.append(decode(data, kind))
        except OSError as error:
            notices.append(f"Cannot read the run in {path}: {error.strerror}; check its rights.")
        except MALFORMED:
            notices.append(f"The run in {path} is damaged and left out; restore it or delete it.")
    runs.sort(key=lambda run: (run.recorded, run.name))
    return LoadedRuns(tuple(runs), tuple(notices))


def _path(folder: ReportFolder, kind: type, name: str) -> Path:
    # A name is any text. The hash keeps names apart, also where file names ignore case.
    readable = re.sub(r"[^A-Za-z0-9]+", "_", name)[:40]
    digest = hashlib.sha256(os.fsencode(name)).hexdigest()[:12]
    return folder.runs / f"{readable}-{digest}{_SUFFIXES[kind]}"


def _reserve(folder: ReportFolder, kind: type, wanted: str) -> str:
    """Take a free name by creating its file, which is safe where there are no locks."""
    folder.runs.mkdir(parents=True, exist_ok=True)
    numbers = itertools.count(1)
    while True:
        n = next(numbers)
        name = f"run{n}" if not wanted else wanted if n == 1 else f"{wanted}-{n}"
        path = _path(folder, kind, name)
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            continue
        # Looking only now means that of two kinds that race, at least one sees the other.
        if not any(_path(folder, other, name).exists() for other in _SUFFIXES.keys() - {kind}):
            return name
        path.unlink()
