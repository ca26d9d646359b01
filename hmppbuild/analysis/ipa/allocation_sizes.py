"""Follows values back to where they are set, through callers too: constants, and allocations."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from hmppbuild import ir
from hmppbuild.analysis.ipa.call_graph import FunctionId
from hmppbuild.analysis.ipa.library import library_function
from hmppbuild.analysis.ipa.memory_objects import ProgramPoint
from hmppbuild.analysis.queries import ProgramQueries
from hmppbuild.analysis.reaching_definitions import (
    ENTRY,
    ReachingDefinitions,
    history_of,
    rewritten,
)
from hmppbuild.analysis.symbolic.addresses import size_of
from hmppbuild.ir.arithmetic import bare
from hmppbuild.ir.walk import is_temporary, subexpressions

_FARTHEST = 12
_MOST_CALLERS = 16
_ARITHMETIC: dict[ir.Operator, Callable[[int, int], int]] = {
    ir.Operator.ADD: operator.add,
    ir.Operator.SUBTRACT: operator.sub,
    ir.Operator.MULTIPLY: operator.mul,
    ir.Operator.DIVIDE: lambda a, b: int(a / b),
    ir.Operator.SHIFT_LEFT: lambda a, b: a << min(max(b, 0), 64),
    ir.Operator.MIN: min,
    ir.Operator.MAX: max,
}


class Allocation(NamedTuple):
    """The size of the block that a pointer designates, as traced back to its allocation."""

    bytes: ir.Expression
    certain: bool = True
    """False if it comes from callers, of which some may be unseen."""


class Origins:
    """Traces a function's integers and pointers back to constants and allocations.

    With `defaults`, a number that input may replace is taken to keep its value.
    """

    def __init__(
        self,
        history: ReachingDefinitions,
        study: ProgramQueries | None,
        distance: int = 0,
        *,
        defaults: bool = False,
    ) -> None:
        self._history, self._study, self._distance = history, study, distance
        self._function = history.function
        self._numbers: dict[ir.Place, int | None] = {}
        self._differences: dict[ir.Place, bool] = {}
        self._family: dict[FunctionId, Origins] = {}
        self._lending, self._defaults = False, defaults

    def number(self, value: ir.Expression) -> int | None:
        """What an expression comes to, if all that is seen agrees. It is no proof."""
        match value := bare(value):
            case ir.Integer():
                return value.value
            case ir.Unary(operator=ir.UnaryOperator.NEGATE):
                number = self.number(value.operand)
                return None if number is None else -number
            case ir.Binary() if value.operator in _ARITHMETIC:
                left, right = self.number(value.left), self.number(value.right)
                by_zero = value.operator is ir.Operator.DIVIDE and not right
                if left is not None and right is not None and not by_zero:
                    return _ARITHMETIC[value.operator](left, right)
            case ir.Name() | ir.Member() if isinstance(value.type, ir.IntegerType):
                if value not in self._numbers:
                    self._numbers[value] = None  # It may be defined by itself.
                    numbers = set(self._numbers_of(value))
                    numbers -= {None} if self._defaults and self._is_input(value) else set()
                    self._numbers[value] = numbers.pop() if len(numbers) == 1 else None
                return self._numbers[value]
        return None

    def is_difference(self, value: ir.Expression) -> bool:
        """Whether it is seen to come from a subtraction, as the length of an empty range does."""
        if (number := self.number(value)) is not None:
            return number < 0
        return any(
            getattr(part, "operator", None) in (ir.Operator.SUBTRACT, ir.UnaryOperator.NEGATE)
            or (isinstance(part, ir.Name | ir.Member) and self._holds_difference(part))
            for part in subexpressions(value)
            if isinstance(part.type, ir.IntegerType)
        )

    def _holds_difference(self, place: ir.Name | ir.Member) -> bool:
        if place not in self._differences:
            self._differences[place] = False  # It may be defined by itself.
            writes = (self._history.statements[n] for n in self._history.writes(place))
            sources = [(self, each.value) for each in writes if isinstance(each, ir.Assign)]
            if (variable := getattr(place, "variable", None)) in self._function.parameters:
                number = self._function.parameters.index(variable)
                passed = ((caller, call.arguments[number]) for caller, call in self._calls)
                sources += ((caller, getattr(each, "place", each)) for caller, each in passed)
            self._differences[place] = any(owner.is_difference(v) for owner, v in sources)
        return self._differences[place]

    def _numbers_of(self, place: ir.Name | ir.Member) -> Iterator[int | None]:
        variable = place.variable if isinstance(place, ir.Name) else None
        if variable and variable.storage is ir.Storage.STATIC and self._study:
            for name, summary in self._study.program.functions.items():
                if any(t.write and t.path.root == variable for t in summary.effects.touches):
                    writer = self._of(name)
                    yield from writer._assigned(place) if writer else [None]
            return
        if variable in self._function.parameters:
            for caller, call in self._calls:
                argument = call.arguments[self._function.parameters.index(variable)]
                passed = argument.place if isinstance(argument, ir.AddressOf) else argument
                yield caller.number(passed)
            if not self._calls:
                yield None
        yield from self._assigned(place)

    def _is_input(self, place: ir.Place) -> bool:
        """Whether each write that is no constant takes what a call or a `read` gives."""
        statements = (self._history.statements[n] for n in self._history.writes(place))
        values = (bare(each.value) for each in statements if isinstance(each, ir.Assign))
        is_passed = getattr(place, "variable", None) in self._function.parameters
        return not is_passed and all(
            isinstance(v, ir.Integer) or (isinstance(v, ir.Name) and is_temporary(v))
            for v in values
        )

    def _assigned(self, place: ir.Place) -> Iterator[int | None]:
        static = isinstance(place, ir.Name) and place.variable.storage is ir.Storage.STATIC
        for position in self._history.writes(place):
            statement = self._history.statements[position]
            if isinstance(statement, ir.Assign) and statement.target == place:
                yield self.number(statement.value)
            elif not (static and isinstance(statement, ir.Call)):
                yield None

    def allocation(self, pointer: ir.Place, at: int) -> Allocation | None:
        """The size of the block at whose start a pointer points, in terms valid at a position."""
        nearby = self.followed(pointer, at)
        if (nearby and nearby.certain) or not self._study or at == ENTRY:
            return nearby
        settled = self._study.sizes.bytes_at(pointer, ProgramPoint(self._history.definition.id, at))
        return Allocation(settled) if settled else nearby

    def followed(self, pointer: ir.Place, at: int) -> Allocation | None:
        """By reaching definitions, which also serve a function that runs with many sizes."""
        sizes: list[Allocation] = []
        for size in self._blocks(pointer, at, set()):
            if size is None or (sizes and size.bytes != sizes[0].bytes):
                return None
            sizes.append(size)
        return Allocation(sizes[0].bytes, all(each.certain for each in sizes)) if sizes else None

    def _blocks(
        self, pointer: ir.Place, at: int, seen: set[ir.Place]
    ) -> Iterator[Allocation | None]:
        """One for each value that the pointer may take. Pointers that are swapped share theirs."""
        if pointer in seen:
            return
        seen.add(pointer)
        history = self._history
        writes = history.writes(pointer)
        if isinstance(pointer, ir.Name) and pointer.variable in self._function.parameters:
            yield self._passed(self._function.parameters.index(pointer.variable))
        elif not any(history.leads_to(position, at) for position in writes):
            automatic = isinstance(pointer, ir.Name) and pointer.variable in history.declarations
            if len(seen) == 1 or not automatic:
                yield None
        for position in writes:
            match history.statements[position]:
                case ir.Assign(value=value) if isinstance(bare(value), ir.Integer):
                    # A null pointer does no harm if it is replaced in time, or comes too late.
                    replaced = any(p > position and history.leads_to(p, at) for p in writes)
                    yield from [] if replaced or position > at else [None]
                case ir.Assign(target=target, value=value) if target == pointer:
                    yield from self._pointed_to(bare(value), at, seen)
                case ir.Call() as call if call.result == pointer:
                    yield self._allocated(call, position, at)
                case _:
                    yield None

    def _pointed_to(
        self, value: ir.Expression, at: int, seen: set[ir.Place]
    ) -> Iterator[Allocation | None]:
        match value:
            case ir.Name() | ir.Member():
                yield from self._blocks(value, at, seen)
            case ir.AddressOf(place=ir.Index(array=ir.Name() as array, subscript=ir.Integer(0))):
                size = size_of(array.type)
                yield Allocation(ir.Integer(size, ir.LONG)) if size else None
            case _:
                yield None

    def _allocated(self, call: ir.Call, position: int, at: int) -> Allocation | None:
        history = self._history
        known = library_function(call.callee) if isinstance(call.callee, str) else None
        made = known.allocation if known and known.is_fresh else None
        factors = made.size if made and made.through is None else ()
        if not factors or max(factors) >= len(call.arguments) or not history.leads_to(position, at):
            return None
        size = call.arguments[factors[0]]
        for factor in factors[1:]:
            size = ir.Binary(ir.Operator.MULTIPLY, size, call.arguments[factor], size.type)
        plain = rewritten(size, lambda place: place)
        return Allocation(plain) if plain and history.is_steady(plain, position) else None

    def _passed(self, number: int) -> Allocation | None:
        if self._lending:  # It is recursive.
            return None
        self._lending = True
        # One caller that cannot tell settles it, and spares the search above the others.
        sizes = (caller._lent(call, number, self._function) for caller, call in self._calls)
        size = next(sizes, None)
        size = size if size and all(each == size for each in sizes) else None
        self._lending = False
        if not (size and self._study and self._history.is_steady(size.bytes, ENTRY)):
            return None
        program = self._study.program
        escapes = any(self._function.key in unit.escaping for unit in program.units.values())
        whole = self._function.internal or any(key == "main" for _, key in program.functions)
        return Allocation(size.bytes, size.certain and whole and not escapes)

    def _lent(self, call: ir.Call, number: int, callee: ir.Function) -> Allocation | None:
        """The size of what a call passes, in the callee's parameters."""
        history, arguments = self._history, [bare(each) for each in call.arguments]
        at = history.position((call,))

        def in_callee(place: ir.Place) -> ir.Expression | None:
            if place in arguments:
                parameter = callee.parameters[arguments.index(place)]
                return ir.Convert(ir.Name(parameter, callee.span), place.type)
            for member in (place, *self._copies(place, at)):
                if passed_member := _as_member(member, arguments, callee):
                    return ir.Convert(passed_member, place.type)
            if isinstance(place, ir.Name) and (value := history.meaning(place.variable, at)):
                return rewritten(value, in_callee)
            return None

        passed = arguments[number]
        if isinstance(passed, ir.Name | ir.Member):
            size = self.followed(passed, at)
        else:
            size = next(self._pointed_to(passed, at, set()), None)
        translated = size and rewritten(size.bytes, in_callee)
        return size._replace(bytes=translated) if size and translated else None

    def _copies(self, place: ir.Place, at: int) -> Iterator[ir.Place]:
        """The members that still hold its value at a position, as after `m.n = n`."""
        history = self._history
        for position, statement in enumerate(history.statements[:at]):
            match statement:
                case ir.Assign(target=ir.Member() as member, value=value) if value == place:
                    kept = history.is_steady(member, position) and history.is_steady(
                        place, position
                    )
                    if kept and history.leads_to(position, at):
                        yield member

    @cached_property
    def _calls(self) -> list[tuple[Origins, ir.Call]]:
        """All calls of the function, or none if one of them cannot be looked into."""
        name = self._history.definition.id
        callers = self._study.program.callers.get(name, {}) if self._study else {}
        calls = []
        for caller in map(self._of, callers) if len(callers) <= _MOST_CALLERS else ():
            if caller is None:
                return []
            statements = caller._history.statements
            calls += [
                (caller, s) for s in statements if isinstance(s, ir.Call) and s.callee == name[1]
            ]
        agree = all(len(call.arguments) == len(self._function.parameters) for _, call in calls)
        return calls if agree else []

    def _of(self, name: FunctionId) -> Origins | None:
        if self._study is None or self._distance >= _FARTHEST:
            return None
        if name not in self._family:
            history = history_of(self._study, name)
            self._family[name] = Origins(
                history, self._study, self._distance + 1, defaults=self._defaults
            )
            self._family[name]._family = self._family
        return self._family[name]


def _as_member(
    place: ir.Place, arguments: list[ir.Expression], callee: ir.Function
) -> ir.Member | None:
    """A member of a record whose address a call passes, as the callee reaches it."""
    if isinstance(place, ir.Member):
        record = place.record
        for argument, parameter in zip(arguments, callee.parameters, strict=True):
            lent = isinstance(argument, ir.AddressOf) and argument.place == record
            if lent or (isinstance(record, ir.Dereference) and argument == record.pointer):
                pointer = ir.Name(parameter, callee.span)
                return replace(place, record=ir.Dereference(pointer, record.type, callee.span))
    return None
