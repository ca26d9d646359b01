"""What a verification takes from the report, and what it gives back."""

from contextlib import suppress
from pathlib import Path

from hmppbuild.errors import UserError
from hmppbuild.store.folder import DEFAULT_NAME, ReportFolder
from hmppbuild.store.verifications import Verification, load_verification, save_verification
from hmppbuild.verify.results import CheckState, Outcome
from hmppbuild.verify.verification import RACES


def nearest_report(folder: ReportFolder) -> ReportFolder:
    """The command runs above the sources, and CMake's or Meson's report lies in a build folder."""
    below = [ReportFolder(path) for path in Path.cwd().glob(f"*/{DEFAULT_NAME}")]
    below = [each for each in below if each.document.is_file()]
    is_default = folder.path == Path.cwd() / DEFAULT_NAME
    return below[0] if is_default and not folder.path.exists() and len(below) == 1 else folder


def patch_roots(folder: ReportFolder) -> list[Path]:
    """Our own patches start at the report's root, and others at the current folder."""
    roots = [Path.cwd()]
    if reported := folder.reported_root():
        with suppress(OSError, ValueError):
            root = reported.resolve()
            # A report that was copied along with its project names the other copy.
            roots.insert(0 if root.is_relative_to(Path.cwd()) else 1, root)
    return list(dict.fromkeys(roots))


def record(patch: str, outcome: Outcome, folder: ReportFolder) -> list[str]:
    """Put the race check's faults in place of those before. Returns notes for the user."""
    checks = [c for c in outcome.checks if c.name == RACES and c.state is not CheckState.UNCHECKED]
    if not checks or (not checks[0].faults and load_verification(folder) == Verification()):
        return []
    save_verification(folder, Verification(patch, checks[0].faults))
    if folder.document.is_file() and _refreshed(folder):
        return [f"The report is up to date: {folder.page}"]
    return ["The next `hmppbuild report` or `hmppbuild analyze` shows the race check's result."]


def _refreshed(folder: ReportFolder) -> bool:
    # The analysis is slow to import, and most verifications change nothing in the report.
    from hmppbuild.driver.compile_db.built import built_project
    from hmppbuild.driver.report import make_report

    try:
        project = built_project(folder, None, ())
        return bool(project.compiles and make_report(project, folder))
    except UserError:
        return False
