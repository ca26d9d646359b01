"""Folders for the length of one step, and the removal of what killed processes have left."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.temp_names import has_ended, is_older, own_name, owned

# Longer than a batch system lets a job on another host live.
_ABANDONED_SECONDS = 30 * 24 * 3600


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Absolute, and closed to other users: a profiler's raw files may hold a program's memory."""
    parent.mkdir(parents=True, exist_ok=True)
    _sweep(parent)
    path = parent.absolute() / own_name("tmp")
    try:
        path.mkdir(mode=0o700)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(parent)) from error
    try:
        yield path
    finally:
        shutil.rmtree(path, ignore_errors=True)


def remove_leftovers(folder: ReportFolder) -> None:
    """What a process is still working on stays."""
    places = [folder.path, folder.assets, folder.data, folder.data / "parts", folder.runs]
    places += [folder.fragments, folder.loose_fragments, folder.cache, *folder.cache.glob("*/")]
    for place in places:
        _sweep(place)


def _sweep(folder: Path) -> None:
    for path in owned(folder, "tmp"):
        if has_ended(path) or is_older(path, _ABANDONED_SECONDS):
            shutil.rmtree(path, ignore_errors=True)
            with suppress(OSError):
                path.unlink()
