"""The places that a directive can name at a statement. In doubt a place is left out."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

from hmppbuild import ir
from hmppbuild.analysis.execution.machine import Definition
from hmppbuild.analysis.ipa.call_graph import FunctionId
from hmppbuild.analysis.ipa.execution_order import ExecutionOrder
from hmppbuild.analysis.ipa.memory_objects import ProgramPoint
from hmppbuild.ir.walk import parts_of, subexpressions

EVERY = ir.Arbitrary((), ir.LONG)
"""The subscript that stands for each element of an array of records in turn."""
_DEEPEST = 5
_MOST_PER_VARIABLE = 2000


class VisiblePlaces:
    """Variables in scope, with the members that they lead to."""

    def __init__(self, order: ExecutionOrder, load: Callable[[FunctionId], Definition]) -> None:
        self._order, self._load = order, load
        self._points_to = order.points_to
        self._variables: dict[str, dict[str, ir.Variable]] = {}
        self._found: dict[tuple[FunctionId, str, str], list[ir.Place]] = {}

    def at(self, point: ProgramPoint) -> list[ir.Place]:
        """The nearest first. Ask `Existence` before one is evaluated."""
        definition, span = self._load(point.function), self._order.statement(point).span
        known = self._statics | self._variables_of(definition)
        places = []
        for name, key in ir.names_at(definition.function.scopes, span).items():
            if (variable := known.get(key)) and not variable.optional:
                if (point.function, name, key) not in self._found:
                    root = ir.Name(replace(variable, name=name), span)
                    self._found[point.function, name, key] = self._within(root, definition)
                places += self._found[point.function, name, key]
        return sorted(places, key=lambda place: sum(1 for _ in subexpressions(place)))

    @cached_property
    def _statics(self) -> dict[str, ir.Variable]:
        statics = (static for unit in self._points_to.units.values() for static in unit.statics)
        # A definition may complete a declaration's type.
        ordered = sorted(statics, key=lambda static: static.defined)
        return {static.variable.key: static.variable for static in ordered}

    def _variables_of(self, definition: Definition) -> dict[str, ir.Variable]:
        """All that a unit declares, with the types that it gives them."""
        if definition.unit_id not in self._variables:
            unit = definition.unit
            found = [static.variable for static in unit.statics]
            for function in unit.functions:
                found += (p.variable for p in parts_of(function.body) if isinstance(p, ir.Name))
                found += function.parameters
            self._variables[definition.unit_id] = {variable.key: variable for variable in found}
        return self._variables[definition.unit_id]

    def _within(self, root: ir.Name, definition: Definition) -> list[ir.Place]:
        found: list[tuple[ir.Place, tuple[ir.Type, ...]]] = [(root, ())]
        for place, passed in found:
            if len(passed) < _DEEPEST and len(found) < _MOST_PER_VARIABLE:
                record = _record_in(place, definition.unit.language)
                # A type that leads to itself is a list or a tree, whose ends are null.
                if record and record.type not in passed:
                    found += (
                        (m, (*passed, record.type)) for m in self._members(record, definition)
                    )
        return [place for place, _ in found]

    def _members(self, record: ir.Place, definition: Definition) -> Iterator[ir.Place]:
        type_, unit = record.type, definition.unit
        if not isinstance(type_, ir.RecordType):
            return
        for member in unit.members_of(type_) or ():
            may_be_absent = member.allocatable and not ir.rank_of(member.type)
            is_hidden = member.private and member.name not in self._used_members(definition)
            if not (member.cell or member.name.isdecimal() or is_hidden or may_be_absent):
                yield ir.Member(record, member.name, member.type, record.span)

    def _used_members(self, definition: Definition) -> set[str]:
        parts = parts_of(definition.function.body)
        return {part.name for part in parts if isinstance(part, ir.Member)}


def _record_in(place: ir.Place, language: ir.Language) -> ir.Place | None:
    """The record that a place is, points to, or is an array of."""
    if isinstance(place.type, ir.PointerType):
        place = ir.Dereference(place, place.type.target, place.span)
    while isinstance(place.type, ir.ArrayType) and language.has_array_descriptors:
        place = ir.Index(place, EVERY, place.type.element, place.span)
    return place if isinstance(place.type, ir.RecordType) else None
