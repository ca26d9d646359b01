"""The faults that the newest race check of `hmppbuild verify` saw. Later versions must read them.

Readers ignore keys that they do not know; `FORMAT` rises only when that would mislead.
"""

from dataclasses import astuple, dataclass
from pathlib import Path

from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.formats import format_of, refuse_newer
from hmppbuild.store.typed_json import MALFORMED, read_json, write_json
from hmppbuild.verify.results import Fault

FORMAT = 1


@dataclass(frozen=True, slots=True)
class Traffic:
    """Copies in one direction between the host and the device."""

    copies: int = 0
    bytes: int = 0
    unchanged_copies: int = 0
    """Those whose target had these values already, or had them at its last copy."""
    unchanged_bytes: int = 0
    unread_copies: int = 0
    """Those of the rest of which the program's own code read nothing."""
    unread_bytes: int = 0

    def __add__(self, other: "Traffic") -> "Traffic":
        return Traffic(*map(sum, zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True, slots=True)
class Verification:
    """What the last verification left for the report."""

    patch: str = ""
    faults: tuple[Fault, ...] = ()
    notices: tuple[str, ...] = ()
    """Why the file could not be read."""


def save_verification(folder: ReportFolder, verification: Verification) -> None:
    data = {"format": FORMAT, "patch": verification.patch, "faults": verification.faults}
    refuse_newer(_path(folder), FORMAT)
    write_json(_path(folder), data, durable=True)


def load_verification(folder: ReportFolder) -> Verification:
    path = _path(folder)
    if format_of(path) > FORMAT:
        return Verification(notices=(f"{path} needs a newer hmppbuild, and was left out.",))
    try:
        return read_json(path, Verification)
    except (FileNotFoundError, NotADirectoryError):
        return Verification()
    except (OSError, *MALFORMED):
        return Verification(notices=(f"{path} cannot be read; run `hmppbuild verify` again.",))


def _path(folder: ReportFolder) -> Path:
    return folder.data / "hmpp-verification.json"
