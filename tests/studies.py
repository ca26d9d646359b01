"""Judges some sources in this process, for the stages that work on a `Study`."""

from contextlib import contextmanager

from hmppbuild.driver.analyse.judged import judged_project
from hmppbuild.driver.compile_db.from_paths import loose_project
from hmppbuild.store.folder import ReportFolder


@contextmanager
def study_of(scratch, *paths):
    folder = ReportFolder.locate(scratch / "report")
    with judged_project(loose_project(folder, list(paths), []), folder) as judged:
        yield judged.study


def loop_at(study, path, line):
    (studied,) = study.at(str(path), line)
    return studied, next(loop for loop in studied.loops() if loop.line == line)
