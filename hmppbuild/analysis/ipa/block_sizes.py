"""The sizes of allocated blocks, in names that are valid far from the allocation.

A size is the settled value of an allocation's arguments. It is written with whichever variables and
members hold that value, or parts of it, at the statement that asks. In doubt there is no size.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

from hmppbuild import ir
from hmppbuild.analysis.execution.machine import Definition
from hmppbuild.analysis.ipa.call_graph import FunctionId
from hmppbuild.analysis.ipa.existence import Existence
from hmppbuild.analysis.ipa.memory_objects import Location, ObjectKind, ProgramPoint
from hmppbuild.analysis.ipa.object_accesses import ObjectAccesses
from hmppbuild.analysis.ipa.settled_values import SettledValues, Value, agreed, canonical
from hmppbuild.analysis.ipa.visible_places import VisiblePlaces
from hmppbuild.analysis.symbolic.addresses import size_of
from hmppbuild.ir.arithmetic import binary, constants_in, converted, integer


class BlockSizes:
    """Also the way to the program's `values`, `places` and their `existence`."""

    def __init__(self, accesses: ObjectAccesses, load: Callable[[FunctionId], Definition]) -> None:
        self._order, self._points_to, self._load = accesses.order, accesses.order.points_to, load
        self.values, self.places = SettledValues(accesses), VisiblePlaces(self._order, load)
        self.existence = Existence(accesses, load)
        self._holders: dict[ProgramPoint, dict[Value, ir.Place]] = {}

    def bytes_at(self, pointer: ir.Place, at: ProgramPoint) -> ir.Expression | None:
        """The size of the block at whose start a pointer points, just before a statement."""
        if not self._points_to.is_first(
            at.function, ir.Dereference(pointer, ir.VOID, pointer.span)
        ):
            return None
        size = agreed(
            [self.bytes_of(each) for each in self._points_to.targets(at.function, pointer)]
        )
        return size and self.written(size, at)

    def bytes_of(self, block: Location) -> Value | None:
        memory = block.object
        if block.members:
            return None
        if memory.kind is ObjectKind.VARIABLE and memory.variable:
            return _declared_bytes(memory.variable.type)
        if memory.kind is not ObjectKind.HEAP or not memory.site:
            return None
        call, known = (
            self._order.statement(memory.site),
            self._points_to.library_calls.get(memory.site, ()),
        )
        positions = known[0].allocation.size if len(known) == 1 and known[0].allocation else ()
        if not (isinstance(call, ir.Call) and positions and max(positions) < len(call.arguments)):
            return None
        factors = [
            self.values.value(call.arguments[n], memory.site, memory.calls) for n in positions
        ]
        return reduce(_times, filter(None, factors)) if all(factors) else None

    def written(self, value: Value, at: ProgramPoint) -> ir.Expression | None:
        """A value, in the names that a statement can use."""
        if isinstance(value, ir.Integer):
            (_, unit, function), span = self._load(at.function), self._order.statement(at).span
            is_named = all(unit.name_of(c, function, span) == c.name for c in constants_in(value))
            return value if is_named else replace(value, written=None)
        if holder := self._holders_at(at).get(canonical(value)):
            return converted(holder, value.type)
        match value:
            case ir.Convert() | ir.Unary():
                operand = self.written(value.operand, at)
                return operand and replace(value, operand=operand)
            case ir.Binary():
                left, right = self.written(value.left, at), self.written(value.right, at)
                return left and right and replace(value, left=left, right=right)
        constant = self.values.constants.get(value)
        return constant and self.written(constant, at)

    def _holders_at(self, at: ProgramPoint) -> dict[Value, ir.Place]:
        if at not in self._holders:
            found = self._holders[at] = {}
            for place in self.places.at(at):
                value = self.values.value(place, at)
                if value and canonical(value) not in found and self.existence.is_safe(place, at):
                    found[canonical(value)] = place
        return self._holders[at]


def _declared_bytes(type_: ir.Type) -> Value | None:
    if isinstance(type_, ir.ArrayType):
        each = _declared_bytes(type_.element)
        return _times(type_.extent, each) if isinstance(type_.extent, ir.Integer) and each else None
    size = size_of(type_)
    return integer(size) if size else None


def _times(one: Value, other: Value) -> Value:
    return binary(ir.Operator.MULTIPLY, converted(one, ir.LONG), other)
