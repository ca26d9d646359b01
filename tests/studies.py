"""Judges some sources in this process, for the stages that work on `ProgramQueries`."""

import subprocess
from contextlib import contextmanager

from hmppbuild.analysis.ipa.call_graph import CallGraph
from hmppbuild.analysis.ipa.execution_order import ExecutionOrder
from hmppbuild.analysis.ipa.modref import summarise
from hmppbuild.analysis.ipa.object_accesses import ObjectAccesses
from hmppbuild.analysis.ipa.pointer_constraints import ClosedUnits
from hmppbuild.analysis.ipa.pointer_flow import flow_of
from hmppbuild.analysis.ipa.points_to import PointsTo
from hmppbuild.driver.analyse.judged import judged_project
from hmppbuild.driver.compile_db.from_paths import loose_project
from hmppbuild.frontend.c import translate
from hmppbuild.store.folder import ReportFolder
from tests.frontend.fortran.reading import lower


@contextmanager
def study_of(scratch, *paths):
    folder = ReportFolder.locate(scratch / "report")
    with judged_project(loose_project(folder, list(paths), []), folder) as judged:
        yield judged.study


def loop_at(study, path, line):
    (studied,) = study.at(str(path), line)
    return studied, next(loop for loop in studied.loops() if loop.line == line)


def linked(source):
    """The whole-program analyses of one file, which is taken to be all of its program."""
    if source.suffix == ".c":
        text = subprocess.run(["gcc", "-E", source], capture_output=True, text=True, check=True)
        unit = translate(text.stdout, source, source.parent)
    else:
        unit = lower(source.read_text(), source)
    functions = {function.key: function for function in unit.functions}
    graph = CallGraph({"unit": summarise(unit)})
    points_to = PointsTo(graph, {"unit": flow_of(unit)}, ClosedUnits({"unit"}, {"unit"}))
    return ObjectAccesses(ExecutionOrder(points_to, lambda function: functions[function[1]]))
