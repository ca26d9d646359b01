"""Finds the time loops around some kernels, in their own functions or in callers."""

from collections.abc import Iterator, Sequence

from hmppbuild import ir
from hmppbuild.analysis.ipa.call_graph import FunctionId
from hmppbuild.analysis.queries import ProgramQueries
from hmppbuild.ir.walk import statements_in
from hmppbuild.transform.data_region.model import Site

_MOST_CALLERS = 200


def drivers_of(study: ProgramQueries, kernels: Sequence[Site]) -> list[Site]:
    """Those that are farthest up the call graph come first, and outer ones before inner."""
    program = study.program
    leading = dict.fromkeys(studied.definition.id for studied, _ in kernels)
    pending = list(leading)
    while pending and len(leading) < _MOST_CALLERS:
        callers = [each for each in program.callers.get(pending.pop(0), ()) if each not in leading]
        leading.update(dict.fromkeys(callers))
        pending += callers
    loops = {id(loop.loop) for _, loop in kernels}
    studies = {studied.definition.id: studied for studied, _ in kernels}

    def runs_kernel(unit_id: str, loop: ir.Loop) -> bool:
        return any(
            id(each) in loops
            or (
                isinstance(each, ir.Call)
                and isinstance(each.callee, str)
                and any(name in leading for name in program.definitions(unit_id, each.callee))
            )
            for each in statements_in(loop.body)
        )

    def drivers_in(name: FunctionId) -> Iterator[Site]:
        body = statements_in(study.definition(*name).function.body)
        if name in studies or any(isinstance(s, ir.Loop) and runs_kernel(name[0], s) for s in body):
            studied = studies.get(name) or study.function(*name)
            loops = (loop for loop in studied.loops() if loop.driver)
            yield from ((studied, loop) for loop in loops if runs_kernel(name[0], loop.loop))

    return [site for name in _callers_first(study, leading) for site in drivers_in(name)]


def _callers_first(study: ProgramQueries, functions: dict[FunctionId, None]) -> list[FunctionId]:
    ordered: dict[FunctionId, None] = {}
    seen = set()

    def visit(name: FunctionId) -> None:
        if name in functions and name not in seen:
            seen.add(name)
            for caller in study.program.callers.get(name, ()):
                visit(caller)
            ordered[name] = None

    for name in functions:
        visit(name)
    return list(ordered)
