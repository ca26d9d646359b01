"""The faults that the newest race check of `hmppbuild verify` saw. Later versions must read them.

Readers ignore keys that they do not know; `FORMAT` rises only when that would mislead.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hmppbuild.store.atomic import write_atomically
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.formats import refuse_newer
from hmppbuild.store.run_files import typed
from hmppbuild.verify.results import Fault, PatchedLine

FORMAT = 1


@dataclass(frozen=True, slots=True)
class Verification:
    patch: str = ""
    faults: tuple[Fault, ...] = ()
    notices: tuple[str, ...] = ()
    """Why the file could not be read."""


def save_verification(folder: ReportFolder, verification: Verification) -> None:
    faults = [
        {"rule": fault.rule, "places": [_encode(place) for place in fault.places]}
        for fault in verification.faults
    ]
    data = {"format": FORMAT, "patch": verification.patch, "faults": faults}
    refuse_newer(_path(folder), FORMAT)
    write_atomically(_path(folder), json.dumps(data).encode(), durable=True)


def load_verification(folder: ReportFolder) -> Verification:
    path = _path(folder)
    try:
        data = json.loads(path.read_bytes())
        if data["format"] != FORMAT:
            return Verification(notices=(f"{path} needs a newer hmppbuild, and was left out.",))
        faults = tuple(
            Fault(typed(str, fault["rule"]), tuple(map(_decode, fault["places"])))
            for fault in data["faults"]
        )
        return Verification(typed(str, data["patch"]), faults)
    except (FileNotFoundError, NotADirectoryError):
        return Verification()
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return Verification(notices=(f"{path} cannot be read; run `hmppbuild verify` again.",))


def _path(folder: ReportFolder) -> Path:
    return folder.data / "hmpp-verification.json"


def _encode(place: PatchedLine) -> dict[str, Any]:
    versions = {"original": place.original, "patched": place.patched}
    lines = {name: {"sha256": digest, "line": line} for name, (digest, line) in versions.items()}
    return {"file": place.file, "action": place.action, **lines}


def _decode(data: Any) -> PatchedLine:
    original, patched = (
        (typed(str, data[name]["sha256"]), typed(int, data[name]["line"]))
        for name in ("original", "patched")
    )
    return PatchedLine(typed(str, data["file"]), typed(str, data["action"]), original, patched)
