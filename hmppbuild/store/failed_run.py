"""Why the last run left no CPU profile, kept for the reports until a run leaves one."""

from collections.abc import Sequence
from pathlib import Path

from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.typed_json import MALFORMED, read_json, write_json


def keep_failure(folder: ReportFolder, reasons: Sequence[str]) -> None:
    """With no reason, the last one is forgotten."""
    if reasons:
        write_json(_path(folder), reasons)
    else:
        _path(folder).unlink(missing_ok=True)


def kept_failure(folder: ReportFolder) -> list[str]:
    try:
        reasons = read_json(_path(folder), list[str])
        return [f"The last run was not recorded. {reason}" for reason in reasons]
    except (OSError, *MALFORMED):
        return []


def _path(folder: ReportFolder) -> Path:
    return folder.data / "hmpp-failed-run.json"
