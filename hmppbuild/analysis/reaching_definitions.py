"""Where a function sets its variables, read off its text. In doubt a variable changes."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

from hmppbuild import ir
from hmppbuild.analysis.execution.machine import Callees, Definition
from hmppbuild.analysis.ipa.call_graph import FunctionId
from hmppbuild.analysis.ipa.library_effects import external_effects
from hmppbuild.analysis.ipa.summary import is_indirect
from hmppbuild.analysis.jumps import irregular_targets
from hmppbuild.analysis.queries import ProgramQueries
from hmppbuild.analysis.uses import written_by
from hmppbuild.ir.arithmetic import bare
from hmppbuild.ir.walk import blocks_of, parts_of, statements_in, subexpressions

ENTRY = -1
"""The position before all statements."""


def mentioned_in(block: ir.Block) -> dict[ir.Variable, None]:
    return {part.variable: None for part in parts_of(block) if isinstance(part, ir.Name)}


def bounds_in(type_: ir.Type) -> Iterator[ir.Expression]:
    while isinstance(type_, ir.ArrayType | ir.PointerType):
        if isinstance(type_, ir.ArrayType):
            yield from (bound for bound in (type_.lower, type_.extent) if bound is not None)
        type_ = type_.element if isinstance(type_, ir.ArrayType) else type_.target


def rewritten(
    value: ir.Expression, change: Callable[[ir.Place], ir.Expression | None]
) -> ir.Expression | None:
    """Arithmetic with its places replaced. None if one has no replacement."""
    match value:
        case ir.Integer():
            return value
        case ir.Convert() | ir.Unary():
            operand = rewritten(value.operand, change)
            return operand and replace(value, operand=operand)
        case ir.Binary():
            left, right = rewritten(value.left, change), rewritten(value.right, change)
            return left and right and replace(value, left=left, right=right)
        case ir.SizeOf(of=ir.ArrayType(extent=extent, element=element)) if extent:
            each = ir.SizeOf(element, value.type)
            return rewritten(ir.Binary(ir.Operator.MULTIPLY, extent, each, ir.LONG), change)
        case ir.SizeOf() | ir.Bound():
            return value
        case ir.Name() | ir.Member():
            return change(value)
    return None


class ReachingDefinitions:
    """Positions number the statements in the order of the text."""

    def __init__(self, definition: Definition, callees: Callees) -> None:
        self.definition, self.callees = definition, callees
        self.function = definition.function
        self.statements = list(statements_in(self.function.body))
        self._positions = {id(each): number for number, each in enumerate(self.statements)}
        self._jumps_back = bool(irregular_targets(self.function.body))

    def position(self, block: ir.Block) -> int:
        return self._positions.get(id(block[0]), ENTRY) if block else ENTRY

    @cached_property
    def variables(self) -> dict[ir.Variable, None]:
        declared = (each.variable for each in self.statements if isinstance(each, ir.Declare))
        named = dict.fromkeys((*self.function.parameters, *declared))
        return mentioned_in(self.function.body) | named

    @cached_property
    def declarations(self) -> dict[ir.Variable, int]:
        numbered = enumerate(self.statements)
        return {each.variable: n for n, each in numbered if isinstance(each, ir.Declare)}

    @cached_property
    def _reaches(self) -> dict[int, int]:
        """For each statement, where the block in which it stands ends."""
        ends = {}
        blocks = [self.function.body]
        for each in self.statements:
            if isinstance(each, ir.Loop):
                blocks.append(sum(blocks_of(each), ()))
            else:
                blocks += blocks_of(each)
        for block in filter(None, blocks):
            end = self.position(block[-1:]) + sum(1 for _ in statements_in(block[-1:]))
            ends.update({self._positions[id(each)]: end for each in block})
        return ends

    def leads_to(self, earlier: int, later: int) -> bool:
        """Whether one statement stands before another, in the same block or in one around it."""
        return earlier == ENTRY or earlier < later < self._reaches[earlier]

    @cached_property
    def _writes(self) -> dict[ir.Variable, list[tuple[int, ir.Place]]]:
        writes = defaultdict(list)
        for position, statement in enumerate(self.statements):
            for place in self._written_by(statement):
                if variable := _variable_of(place):
                    writes[variable].append((position, place))
            for place in _exposed_by(statement):
                if variable := _variable_of(place):
                    writes[variable].append((len(self.statements) - 1, place))
        return writes

    def writes(self, place: ir.Place) -> list[int]:
        """The statements that may change a variable, or a member that is reached from one."""
        variable = _variable_of(place)
        around = list(subexpressions(place))
        found = self._writes.get(variable, []) if variable else []
        return [position for position, written in found if written in around]

    def is_steady(self, value: ir.Expression, since: int) -> bool:
        """Whether arithmetic gives the same result at a statement and at all that it leads to."""

        def steady(place: ir.Place) -> ir.Place | None:
            last = max(self.writes(place), default=ENTRY)
            known = _variable_of(place) is not None
            return place if known and last <= since and (last < 0 or not self._jumps_back) else None

        return rewritten(value, steady) is not None

    def meaning(self, variable: ir.Variable, at: int) -> ir.Expression | None:
        """The arithmetic, in the user's variables, whose value a variable has at a position."""

        def plain(place: ir.Place) -> ir.Expression | None:
            if isinstance(place, ir.Name) and place.variable.storage is ir.Storage.TEMPORARY:
                return self.meaning(place.variable, at)
            return place

        match self.writes(ir.Name(variable, self.function.span)):
            case [position] if self.leads_to(position, at):
                setting = self.statements[position]
                if isinstance(setting, ir.Assign) and self.is_steady(setting.value, position):
                    return rewritten(setting.value, plain)
        return None

    def keeps_shape(self, variable: ir.Variable) -> bool:
        """Whether the bounds in its type still have the values that they had when declared."""
        since = self.declarations.get(variable, ENTRY)
        bounds = [*bounds_in(variable.type), *filter(None, [variable.extent])]
        parts = (part for bound in bounds for part in subexpressions(bound))
        return all(self.is_steady(p, since) for p in parts if isinstance(p, ir.Name | ir.Member))

    def _written_by(self, statement: ir.Statement) -> Iterator[ir.Place]:
        yield from written_by(statement)
        if isinstance(statement, ir.Call):
            yield from self._written_by_call(statement)

    def _written_by_call(self, call: ir.Call) -> Iterator[ir.Place]:
        key = call.callee if isinstance(call.callee, str) else ""
        callee = self.callees.describe(self.definition.unit_id, key)
        unseen = external_effects(key, call.name, call.span, len(call.arguments))
        effects = callee.effects if callee else unseen
        for target in (t.path.root for t in effects.touches if t.write and not is_indirect(t.path)):
            if isinstance(target, ir.Variable):
                yield ir.Name(target, call.span)
            elif isinstance(target, int) and target < len(call.arguments):
                match bare(call.arguments[target]):
                    case ir.AddressOf(place=place):
                        yield place
                    case ir.Name(type=ir.PointerType(target=type_)) as pointer:
                        yield ir.Dereference(pointer, type_, call.span)
        if any(event.reaches_globals for event in effects.events):
            statics = (each for each in self.variables if each.storage is ir.Storage.STATIC)
            yield from (ir.Name(each, call.span) for each in statics if not each.constant)


def history_of(study: ProgramQueries, name: FunctionId) -> ReachingDefinitions:
    return ReachingDefinitions(study.definition(*name), study.callees(name[0]))


def _variable_of(place: ir.Expression) -> ir.Variable | None:
    """The variable from which a place is reached with no subscript."""
    while isinstance(place, ir.Member | ir.Dereference):
        place = place.record if isinstance(place, ir.Member) else place.pointer
    return place.variable if isinstance(place, ir.Name) else None


def _exposed_by(statement: ir.Statement) -> Iterator[ir.Place]:
    """What a pointer is kept to, and so may be written until the function ends."""
    if isinstance(statement, ir.Associate) and statement.target:
        yield statement.target
    elif isinstance(statement, ir.Assign):
        parts = subexpressions(statement.value)
        yield from (part.place for part in parts if isinstance(part, ir.AddressOf))
