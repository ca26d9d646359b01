"""Which objects and programs were made under `hmppbuild build`, and with which tools."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from hmppbuild.paths import absolute
from hmppbuild.store.atomic import write_atomically
from hmppbuild.store.compiles import FORMAT, check_format
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.formats import refuse_newer
from hmppbuild.store.fragments import DAMAGE


def read_products(folder: ReportFolder, instrumented: bool | str) -> dict[Path, int]:
    """Each with the time at which it was written. Empty if they were made another way.

    `instrumented` is True for gprof, and else the flag that was added, if any.
    """
    path = _path(folder)
    try:
        entry = json.loads(path.read_bytes())
        check_format(entry, path)
        if entry["instrumented"] != instrumented:
            return {}
        base = folder.path.resolve()
        return {absolute(name, base): time for name, time in dict(entry["products"]).items()}
    except DAMAGE:
        return {}


def write_products(
    folder: ReportFolder, instrumented: bool | str, times: Mapping[Path, int]
) -> None:
    """Paths are relative, so that they hold when the tree moves."""
    base = folder.path.resolve()
    products = {os.path.relpath(path, base): time for path, time in sorted(times.items())}
    entry = {"format": FORMAT, "instrumented": instrumented, "products": products}
    refuse_newer(_path(folder), FORMAT)
    write_atomically(_path(folder), json.dumps(entry).encode())


def _path(folder: ReportFolder) -> Path:
    # With the records, so that both are lost together.
    return folder.fragments / "products.json"
