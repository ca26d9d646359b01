"""The places that a directive can name at a statement. In doubt a place is left out."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

from hmppbuild import ir
from hmppbuild.analysis.execution.machine import Definition
from hmppbuild.analysis.ipa.call_graph import FunctionId
from hmppbuild.analysis.ipa.memory_objects import ProgramPoint
from hmppbuild.analysis.ipa.object_accesses import AccessKind, ObjectAccess, ObjectAccesses
from hmppbuild.ir.access_path import paths_of
from hmppbuild.ir.arithmetic import unwidened
from hmppbuild.ir.walk import parts_of, subexpressions

EVERY = ir.Arbitrary((), ir.LONG)
"""The subscript that stands for each element of an array of records in turn."""
_DEEPEST = 5
_MOST_PER_VARIABLE = 2000


class VisiblePlaces:
    """Variables in scope, with the members that they lead to."""

    def __init__(self, accesses: ObjectAccesses, load: Callable[[FunctionId], Definition]) -> None:
        self._accesses, self._order, self._load = accesses, accesses.order, load
        self._points_to = accesses.order.points_to
        self._variables: dict[str, dict[str, ir.Variable]] = {}
        self._found: dict[tuple[FunctionId, str, str], list[ir.Place]] = {}

    def at(self, point: ProgramPoint) -> list[ir.Place]:
        """The nearest first. See `is_safe` before one is evaluated."""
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

    def is_safe(self, place: ir.Expression, at: ProgramPoint) -> bool:
        """Whether each pointer that it follows has been set, and its target not yet freed."""
        followed = (part for part in subexpressions(place) if isinstance(part, ir.Dereference))
        return all(self.is_set(part.pointer, at) for part in followed)

    def is_set(self, pointer: ir.Expression, at: ProgramPoint) -> bool:
        """Whether a pointer certainly has a target, or an allocatable is allocated."""
        order, points_to = self._order, self._points_to
        if not isinstance(pointer, ir.Place):
            return False
        cells = points_to.storage(at.function, pointer)
        is_pointer = isinstance(pointer.type, ir.PointerType)
        targets = points_to.targets(at.function, pointer) if is_pointer else cells
        frees = [a.point for a in self._accesses.writes_to(targets) if a.kind is AccessKind.FREE]
        if not targets or at in order.after(frees):
            return False
        if is_pointer and self._is_parameter(pointer, at.function):
            return not any(map(_is_null, self._arguments(pointer, at.function)))
        kind = AccessKind.WRITE if is_pointer else AccessKind.RESHAPE
        writes = [write for write in self._accesses.writes_to(cells) if write.kind is kind]
        nulls = [write.point for write in writes if self._stores_null(write, pointer)]
        return any(
            order.dominates(write.point, at)
            and at not in order.after(null for null in nulls if null in order.since(write.point))
            for write in writes
            if write.point not in nulls
        ) or (is_pointer and not nulls and self._is_preset(pointer, at.function))

    def _is_preset(self, pointer: ir.Place, function: FunctionId) -> bool:
        """By a static initialiser, or as a member of a record that is passed by value."""
        if isinstance(pointer, ir.Member):
            return self._is_parameter(pointer.record, function)
        statics = self._points_to.units[function[0]].initial
        return any(store.places == (*paths_of(pointer),) for store in statics)

    def _is_parameter(self, place: ir.Place, function: FunctionId) -> bool:
        variable = place.variable if isinstance(place, ir.Name) else None
        by_value = variable and variable.storage is not ir.Storage.REFERENCE
        return bool(by_value) and variable in self._points_to.flows[function].parameters

    def _arguments(self, parameter: ir.Place, function: FunctionId) -> Iterator[ir.Expression]:
        assert isinstance(parameter, ir.Name)
        number = self._points_to.flows[function].parameters.index(parameter.variable)
        for call in map(self._order.statement, self._points_to.call_sites(function)):
            yield from call.arguments[number : number + 1] if isinstance(call, ir.Call) else ()

    def _stores_null(self, write: ObjectAccess, pointer: ir.Place) -> bool:
        match self._order.statement(write.point):
            case ir.Assign(value=ir.Arbitrary(parts=parts)):
                name = pointer.name if isinstance(pointer, ir.Member) else None
                return not any(name is None or name in part.path for part in parts or ())
            case ir.Assign(value=value):
                return _is_null(value)
        return False


def _is_null(pointer: ir.Expression) -> bool:
    while isinstance(pointer, ir.Convert):
        pointer = pointer.operand
    return isinstance(unwidened(pointer), ir.Integer)


def _record_in(place: ir.Place, language: ir.Language) -> ir.Place | None:
    """The record that a place is, points to, or is an array of."""
    if isinstance(place.type, ir.PointerType):
        place = ir.Dereference(place, place.type.target, place.span)
    while isinstance(place.type, ir.ArrayType) and language.has_array_descriptors:
        place = ir.Index(place, EVERY, place.type.element, place.span)
    return place if isinstance(place.type, ir.RecordType) else None
