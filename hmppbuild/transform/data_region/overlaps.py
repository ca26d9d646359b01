"""Finds the calls that pass one array for two of a kernel's, or pass an array with gaps.

No verdict minds either where the elements are apart or only read. But a runtime maps no two
sections that overlap in part, and takes the gaps of a strided one for its own.
"""

from collections.abc import Iterator

from hmppbuild import ir
from hmppbuild.analysis.ipa.call_graph import FunctionId
from hmppbuild.analysis.queries import ProgramQueries
from hmppbuild.ir.walk import calls_in, statements_in
from hmppbuild.transform.data_region.paths import (
    TARGET,
    Path,
    Redirections,
    in_caller,
    is_start,
    is_strided,
    paths_of,
    targets_of,
)

_Question = tuple[FunctionId, Path, Path, bool]


def path_to(variable: ir.Variable) -> Path:
    """The array that a name stands for in a data clause."""
    return Path(variable, (TARGET,) if isinstance(variable.type, ir.PointerType) else ())


def overlapping_call(
    study: ProgramQueries, function: FunctionId, one: Path, other: Path, alike: bool
) -> ir.Call | None:
    """`alike` sections are the same if their arrays start at one address, which does no harm."""
    pending: list[_Question] = [(function, one, other, alike)]
    for question in pending:
        for call, outer in _in_callers(study, *question):
            if outer[1] != outer[2]:
                pending += [outer] * (outer not in pending)
            elif not outer[3]:
                return call
    return None


def strided_source(study: ProgramQueries, function: FunctionId, array: Path) -> ir.Span | None:
    """Where a Fortran dummy argument or pointer may be given a section with gaps."""
    pending = [(function, array)]
    for callee, path in pending:
        if TARGET in path.steps and (span := _strided_target(study, path)):
            return span
        definition = study.definition(*callee).function
        if path.steps or path.variable not in definition.parameters:
            continue
        if not getattr(path.variable.type, "strided", False):
            continue
        position = definition.parameters.index(path.variable)
        for caller in study.program.callers[callee]:
            for call in _calls(study.definition(*caller).function.body, definition):
                for argument in call.arguments[position : position + 1]:
                    if isinstance(argument, ir.AddressOf) and is_strided(argument.place):
                        return call.span
                    outer = ((caller, each.whole) for each in targets_of(argument))
                    pending += (each for each in outer if each not in pending)
    return None


def _strided_target(study: ProgramQueries, pointer: Path) -> ir.Span | None:
    """Pointers are told apart by their last names, as in `pointers`."""

    def last_name(path: Path) -> object:
        return next((s for s in reversed(path.steps) if s.isidentifier()), path.variable)

    bodies = (study.definition(*name).function.body for name in study.program.functions)
    links = [
        each for body in bodies for each in statements_in(body) if isinstance(each, ir.Associate)
    ]
    names = [last_name(pointer)]
    for name in names:
        for each in links:
            if each.target and name in map(last_name, paths_of(each.pointer)):
                if is_strided(each.target):
                    return each.span
                names += (new for new in map(last_name, paths_of(each.target)) if new not in names)
    return None


def _calls(body: ir.Block, callee: ir.Function) -> Iterator[ir.Call]:
    return (each for each in calls_in(body) if each.callee == callee.key)


def _in_callers(
    study: ProgramQueries, function: FunctionId, one: Path, other: Path, alike: bool
) -> Iterator[tuple[ir.Call, _Question]]:
    callee = study.definition(*function).function
    if not {one.variable, other.variable}.intersection(callee.parameters):
        return
    for caller in study.program.callers[function]:
        body = study.definition(*caller).function.body
        shifting = _shifting(body)
        shifted = {path for each in shifting for path in targets_of(each.target)}
        earlier = Redirections(shifting, keep_all=True)
        for call in _calls(body, callee):
            passed = [
                argument
                for parameter, argument in zip(callee.parameters, call.arguments, strict=False)
                if parameter in (one.variable, other.variable)
            ]
            starts = all(is_start(a) and shifted.isdisjoint(targets_of(a)) for a in passed)
            ours, theirs = (
                [p.whole for each in in_caller(path, call, callee) for p in earlier.resolve(each)]
                for path in (one, other)
            )
            for a in filter(lambda path: path.variable, ours):
                yield from ((call, (caller, a, b, alike and starts)) for b in theirs if b.variable)


def _shifting(body: ir.Block) -> tuple[ir.Assign, ...]:
    """The statements that point into an array. Buffers that only take turns stay apart."""
    return tuple(
        each
        for each in statements_in(body)
        if isinstance(each, ir.Assign) and isinstance(each.target.type, ir.PointerType)
        if not is_start(each.value)
    )
