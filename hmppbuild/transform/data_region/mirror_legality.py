"""What a region must also prove if its kernels have no clauses to fall back on, as under HMPP.

Such a kernel says once, for all its runs, that an argument is on the device already, and finds it
there by the address at which it starts.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from hmppbuild import ir
from hmppbuild.analysis.ipa.call_graph import FunctionId
from hmppbuild.analysis.queries import ProgramQueries
from hmppbuild.ir.source import starts_within
from hmppbuild.ir.units import MAIN_KEYS
from hmppbuild.ir.walk import statements_in
from hmppbuild.transform.data_region.model import Argument, Site
from hmppbuild.transform.data_region.partition import Part, PartRole
from hmppbuild.transform.data_region.paths import (
    ANY,
    Path,
    is_first,
    is_start,
    paths_of,
    targets_of,
)


def arguments_of(parts: Sequence[Part]) -> dict[Argument, set[Path]]:
    """The arrays that each stands for in turn. `ANY` is one that the time loop cannot name."""
    bound: dict[Argument, set[Path]] = defaultdict(set)
    for part in (each for each in parts if each.role is PartRole.KERNEL):
        for use in part.usage.uses:
            if use.array and use.path.variable:
                argument = part.statement.span, use.path.variable.name
                bound[argument].update(part.level.lift(use.path) or (ANY,))
    return bound


def obstacles(
    study: ProgramQueries, driver: Site, parts: Sequence[Part]
) -> Iterator[tuple[Path, str]]:
    """Arrays that can have no mirror. Each text completes a sentence about its array."""
    for part in parts:
        line = part.statement.span.line
        if part.role is PartRole.KERNEL and not _is_confined(
            study, driver, part.level.definition.id
        ):
            text = f"is used by the kernel on line {line}, which may also run outside the loop"
            yield from ((path, text) for use, path in part.uses() if use.array)
        elif part.role is not PartRole.KERNEL:
            paths = (p for each in _inner_addresses(part) for p in part.level.lift(each))
            yield from ((path, f"is handed on in part on line {line}") for path in paths)


def _is_confined(study: ProgramQueries, driver: Site, function: FunctionId) -> bool:
    """Whether all the calls that lead to a function are under the time loop."""
    program, top, span = study.program, driver[0].definition.id, driver[1].loop.span
    escaping = {key for unit in program.units.values() for key in unit.escaping}
    is_library = not any(key in MAIN_KEYS for _, key in program.functions)
    pending = [function] if function != top else []
    for callee in pending:
        is_open = is_library and not program.functions[callee].internal
        if is_open or callee[1] in escaping or callee[1] in MAIN_KEYS:
            return False
        for caller in program.callers[callee]:
            if caller != top:
                pending += [caller] * (caller not in pending)
            elif any(
                callee in program.definitions(top[0], edge.callee)
                for edge in program.functions[top].calls
                if not starts_within(edge.span, span)
            ):
                return False
    return True


def _inner_addresses(part: Part) -> Iterator[Path]:
    """The arrays into whose middle a statement may let a kernel's argument point."""
    if part.role is not PartRole.HOST and isinstance(part.statement, ir.Call):
        pointers = (a for a in part.statement.arguments if isinstance(a.type, ir.PointerType))
        yield from (path for each in pointers if not is_start(each) for path in targets_of(each))
    for statement in statements_in((part.statement,) if part.role is not PartRole.TEST else ()):
        match statement:
            case ir.Assign(target=target, value=value) if isinstance(target.type, ir.PointerType):
                yield from () if is_start(value) else targets_of(value)
            case ir.Associate(target=source) if source and not is_first(source):
                yield from paths_of(source)
