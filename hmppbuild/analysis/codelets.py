"""Whether a function can be an HMPP codelet: a pure function that runs whole on the device."""

from collections.abc import Iterator

from hmppbuild import ir
from hmppbuild.analysis.audit.races.reach import Reach
from hmppbuild.analysis.events import Event, EventKind
from hmppbuild.analysis.ipa.library_effects import external_effects, library_event
from hmppbuild.analysis.queries import AnalysedFunction
from hmppbuild.analysis.spelling import listed
from hmppbuild.ir.units import MAIN_KEYS
from hmppbuild.ir.walk import expressions_of, statements_in, variables_in

_MOST_NAMED = 4


def codelet_obstacles(studied: AnalysedFunction) -> tuple[str, ...]:
    """Each is a clause that starts with "it". There are none if it can be one."""
    definition, function = studied.definition, studied.definition.function
    if function.failure:
        return ("it could not be read",)
    if function.key in MAIN_KEYS:
        return ("it is the main program",)
    statements = list(statements_in(function.body))
    calls = [each for each in statements if isinstance(each, ir.Call)]
    found = ["it returns a value"] * (function.result is not None)
    if nested := [each.name for each in function.parameters if _holds_pointers(each.type)]:
        found.append(
            f"it takes pointers to pointers in {_named(nested)}, which no transfer follows"
        )
    if shared := _globals(studied, statements, calls):
        kind = "variables" if len(shared) > 1 else "variable"
        found.append(f"it uses the static or global {kind} {_named(shared)}")
    found += _happenings(studied, statements)
    if any(each.construct == "callsite" for each in function.directives):
        found.append("it holds a `callsite`")
    if not found:
        reach = Reach(studied.callees)
        bodies = (body.function for call in calls for body in reach.bodies(definition, call))
        if any(each.callee == function.key for each in calls) or any(
            each.key == function.key for each in bodies
        ):
            found.append("it is recursive")
    return tuple(found)


def _named(names: list[str]) -> str:
    rest = [f"{len(names) - _MOST_NAMED} more"] * (len(names) > _MOST_NAMED)
    return listed([*(f"`{name}`" for name in names[:_MOST_NAMED]), *rest])


def _holds_pointers(type_: ir.Type) -> bool:
    return isinstance(type_, ir.PointerType) and isinstance(
        ir.scalar_of(type_.target), ir.PointerType
    )


def _globals(
    studied: AnalysedFunction, statements: list[ir.Statement], calls: list[ir.Call]
) -> list[str]:
    unit, function = studied.definition.unit, studied.definition.function
    used = variables_in(*(each for statement in statements for each in expressions_of(statement)))
    for key in {call.callee for call in calls if isinstance(call.callee, str)}:
        if callee := studied.callees.describe(studied.definition.unit_id, key):
            used |= {
                t.path.root for t in callee.effects.touches if isinstance(t.path.root, ir.Variable)
            }
    resident = {
        name
        for each in (*unit.directives, *function.directives)
        if each.construct == "resident"
        for name in each.declared
    }
    # What a contained procedure uses of its host is no argument either.
    outside = (
        each
        for each in used
        if each.storage is ir.Storage.STATIC or each.owner not in (None, function.key)
    )
    return sorted({each.name for each in outside if not each.constant} - resident)


def _happenings(studied: AnalysedFunction, statements: list[ir.Statement]) -> Iterator[str]:
    first: dict[EventKind, Event] = {}
    for statement in statements:
        for event in _events(studied, statement):
            first.setdefault(event.kind, event)
    for kind, event in first.items():
        if kind is not EventKind.JUMP_TARGET:
            verb = "has" if kind is EventKind.OPAQUE else "runs"
            through = f" through `{event.path[0]}`" if event.path else ""
            comma = "," * ("," in event.what)
            yield f"it {verb} {event.what}{comma}{through} on line {event.span.line}"


def _events(studied: AnalysedFunction, statement: ir.Statement) -> Iterator[Event]:
    span = statement.span
    match statement:
        case ir.InputOutput(name=name):
            yield Event(EventKind.INPUT_OUTPUT, f"`{name}`", span)
        case ir.Stop():
            yield Event(EventKind.STOP, "`stop`", span)
        case ir.Opaque(what=what):
            yield Event(EventKind.OPAQUE, what, span)
        case ir.Reshape(keeps_values=False) | ir.Associate(target=None):
            yield Event(EventKind.LIBRARY_CALL, "`allocate` or `deallocate`", span)
        case ir.Call(callee=callee, name=name):
            key = callee if isinstance(callee, str) else ""
            if seen := studied.callees.describe(studied.definition.unit_id, key):
                yield from (Event(e.kind, e.what, span, (name,)) for e in seen.effects.events)
            else:
                events = external_effects(key, name, span, 0).events
                yield from events or library_event(key, name, span)
