"""The storage of which Fortran code may take a section. It errs towards more.

For a section with gaps the compiler may pass a copy, which the host makes and the IR does not show.
"""

from collections.abc import Iterator
from functools import cached_property

from hmppbuild import ir
from hmppbuild.analysis.ipa.call_graph import FunctionId
from hmppbuild.analysis.ipa.execution_order import ExecutionOrder
from hmppbuild.analysis.ipa.memory_objects import Location, Locations, ProgramPoint, any_overlap
from hmppbuild.ir.walk import subexpressions

_WHOLE = ir.Triplet(None, None, None)


class PartialViews:
    """The sections that a program passes to procedures or points to."""

    def __init__(self, order: ExecutionOrder) -> None:
        self._order, self._points_to = order, order.points_to

    @cached_property
    def gapped(self) -> dict[Location, list[ProgramPoint]]:
        """For each location, the calls and pointer assignments that take it with gaps."""
        found: dict[Location, list[ProgramPoint]] = {}
        for point, place in self._views:
            for location in (
                self._points_to.storage(point.function, place) if has_gaps(place) else ()
            ):
                found.setdefault(location, []).append(point)
        return found

    def sections_behind(
        self, function: FunctionId, array: ir.Variable
    ) -> Iterator[tuple[ProgramPoint, ir.Place]]:
        """The sections that may have gaps, and that a dummy argument or a pointer may stand for."""
        pending = [(function, array)]
        for callee, variable in pending:
            parameters = self._order.body(callee).function.parameters
            if isinstance(variable.type, ir.PointerType):
                yield from self._pointed_at(callee, variable)
            elif variable in parameters and getattr(variable.type, "strided", False):
                for site in self._points_to.call_sites(callee):
                    arguments = getattr(self._order.statement(site), "arguments", ())
                    given = dict(zip(parameters, arguments, strict=False)).get(variable)
                    if isinstance(given, ir.AddressOf) and has_gaps(given.place):
                        yield site, given.place
                    elif isinstance(given, ir.AddressOf):
                        name = next(p for p in subexpressions(given) if isinstance(p, ir.Name))
                        step = site.function, name.variable
                        pending += [step] * (step not in pending)

    def _pointed_at(
        self, function: FunctionId, pointer: ir.Variable
    ) -> Iterator[tuple[ProgramPoint, ir.Place]]:
        name = ir.Name(pointer, self._order.body(function).function.span)
        targets = self._points_to.targets(function, name)
        for point, place in self._views:
            is_pointing = isinstance(self._order.statement(point), ir.Associate) and has_gaps(place)
            if is_pointing and any_overlap(targets, self._points_to.storage(point.function, place)):
                yield point, place

    @cached_property
    def pointed_into(self) -> Locations:
        """Where a pointer's target may be less than a whole array."""
        parts = (
            self._points_to.storage(point.function, place)
            for point, place in self._views
            if isinstance(self._order.statement(point), ir.Associate) and _may_be_part(place)
        )
        return frozenset().union(*parts)

    @cached_property
    def _views(self) -> list[tuple[ProgramPoint, ir.Place]]:
        units = self._points_to.graph.units
        functions = (f for f in self._points_to.flows if units[f[0]].language.has_array_descriptors)
        return [
            (ProgramPoint(function, position), place)
            for function in functions
            for position, statement in enumerate(self._order.body(function).statements)
            for place in _viewed_by(statement)
        ]


def has_gaps(place: ir.Place, *, surely: bool = False) -> bool:
    """Whether a section's elements may not follow each other in memory, or `surely` do not."""
    is_partial = False
    while isinstance(place, ir.Index | ir.Member):
        section = place.subscript if isinstance(place, ir.Index) else None
        if isinstance(section, ir.Triplet) and (is_partial or section.step):
            return True
        is_partial |= not isinstance(section, ir.Triplet) if surely else section != _WHOLE
        place = place.array if isinstance(place, ir.Index) else place.record
    return False


def _viewed_by(statement: ir.Statement) -> Iterator[ir.Place]:
    if isinstance(statement, ir.Associate) and statement.target:
        yield statement.target
    elif isinstance(statement, ir.Call):
        yield from (each.place for each in statement.arguments if isinstance(each, ir.AddressOf))


def _may_be_part(target: ir.Place) -> bool:
    if isinstance(target, ir.Name):
        return target.variable.storage is ir.Storage.REFERENCE and not target.variable.allocatable
    return isinstance(target, ir.Index) or (
        isinstance(target, ir.Dereference) and not isinstance(target.pointer, ir.Place)
    )
