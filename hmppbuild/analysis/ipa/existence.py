"""Whether a pointer has a target, an allocatable is allocated, or an optional argument is present.

A directive evaluates its clauses even where the code under it would not have, so all that they
reach through has to exist. In doubt it does not, with one exception: a pointer that was copied or
returned counts as set unless a null is seen to reach it.
"""

from collections.abc import Callable, Iterable, Iterator

from hmppbuild import ir
from hmppbuild.analysis.execution.machine import Definition
from hmppbuild.analysis.ipa.call_graph import FunctionId
from hmppbuild.analysis.ipa.memory_objects import Locations, ObjectKind, ProgramPoint
from hmppbuild.analysis.ipa.object_accesses import AccessKind, ObjectAccess, ObjectAccesses
from hmppbuild.analysis.prerequisites import (
    is_allocatable,
    is_chosen_record,
    prerequisites,
    shown_by,
    used_at_start,
)
from hmppbuild.analysis.uses import uses_of
from hmppbuild.ir.access_path import paths_of
from hmppbuild.ir.arithmetic import bare
from hmppbuild.ir.walk import subexpressions, variables_in


class Existence:
    """Answers for the moment just before a statement."""

    def __init__(self, accesses: ObjectAccesses, load: Callable[[FunctionId], Definition]) -> None:
        self._accesses, self._order, self._load = accesses, accesses.order, load
        self._points_to = accesses.order.points_to
        self._known: dict[tuple[ir.Place, ProgramPoint], bool] = {}
        self._nullable: dict[tuple[ir.Place, ProgramPoint], bool] = {}

    def is_safe(self, expression: ir.Expression, at: ProgramPoint) -> bool:
        return not self.missing([expression], at)

    def missing(self, expressions: Iterable[ir.Expression], at: ProgramPoint) -> list[ir.Place]:
        """What they reach through that may not exist."""
        needed = dict.fromkeys(place for each in expressions for place in prerequisites(each))
        return [place for place in needed if not self.is_set(place, at)]

    def is_set(self, place: ir.Expression, at: ProgramPoint) -> bool:
        if not isinstance(place, ir.Place):
            return False
        if isinstance(place, ir.Member) and not self._may_lack(place, at.function):
            return True
        if (place, at) not in self._known:
            self._known[place, at] = True  # If it is passed around in a circle.
            self._known[place, at] = self._is_shown(place, at) or (
                self._is_present(place, at) and self._is_made(place, at)
            )
        return self._known[place, at]

    def _may_lack(self, place: ir.Place, function: FunctionId) -> bool:
        """Whether it is a pointer or an allocatable, a scalar component included."""
        if isinstance(place.type, ir.PointerType) or is_allocatable(place):
            return True
        if not (isinstance(place, ir.Member) and isinstance(place.record.type, ir.RecordType)):
            return False
        members = self._load(function).unit.members_of(place.record.type) or ()
        return any(each.allocatable for each in members if each.name == place.name)

    def _is_shown(self, place: ir.Place, at: ProgramPoint) -> bool:
        """By its function's own text: a test around the statement, or a use that comes before."""
        body = self._order.body(at.function)
        outer = dict(body.around(at.position))
        blocks = {None, *outer.items()}
        for position in range(at.position - 1, -1, -1):
            statement = body.statements[position]
            if isinstance(statement, ir.Label | ir.Case):
                return False
            if body.parents[position] in blocks and place in shown_by(
                statement, outer.get(position)
            ):
                loops = (n for n in outer if isinstance(body.statements[n], ir.Loop))
                end = max((body.ends[n] for n in loops if n >= position), default=at.position)
                changes = (*self._undoing(place, at.function), *self._moving(place, at.function))
                undoing = self._order.reach(changes)
                return not any(position < n < end for n in undoing.get(at.function, ()))
        return False

    def _moving(self, place: ir.Place, function: FunctionId) -> Iterator[ProgramPoint]:
        """The statements after which a subscript or a pointer in it may lead elsewhere."""
        uses = uses_of(ir.Evaluate(ir.AddressOf(place, ir.VOID), place.span))
        read = (self._points_to.storage(function, u.place) for u in uses if not u.shape_only)
        return (write.point for cells in read for write in self._accesses.writes_to(cells))

    def _undoing(self, place: ir.Place, function: FunctionId) -> list[ProgramPoint]:
        """The statements after which it may no longer exist."""
        cells = self._points_to.storage(function, place)
        if not isinstance(place.type, ir.PointerType):
            return self._frees(cells) if self._may_lack(place, function) else []
        writes = self._accesses.writes_to(cells)
        nulls = [write.point for write in writes if self._stores_null(write, place)]
        return nulls + self._frees(self._points_to.targets(function, place), of_pointer=True)

    def _frees(self, storage: Locations, *, of_pointer: bool = False) -> list[ProgramPoint]:
        """An allocatable also goes with `move_alloc`, and when all of its record is assigned."""
        found = []
        for write in self._accesses.writes_to(storage):
            statement = self._order.statement(write.point)
            moves = isinstance(statement, ir.Reshape) and statement.kind is ir.ReshapeKind.MOVE_FROM
            replaces = write.kind is AccessKind.WRITE and any(
                written.is_record_of(each)
                for written in (write.locations if write.place and not of_pointer else ())
                for each in storage
            )
            found += [write.point] * (write.kind is AccessKind.FREE or moves or replaces)
        return found

    def _is_present(self, place: ir.Place, at: ProgramPoint) -> bool:
        if not (isinstance(place, ir.Name) and place.variable.optional):
            return True
        is_own = place.variable in self._points_to.flows[at.function].parameters
        return (
            is_own
            and at.function not in self._points_to.entries
            and all(
                isinstance(argument, ir.AddressOf)
                and self.is_safe(argument.place, site)
                and (not is_allocatable(argument.place) or self.is_set(argument.place, site))
                for argument, site in self._arguments(place, at.function)
            )
        )

    def _is_made(self, place: ir.Place, at: ProgramPoint) -> bool:
        """Whether it is set or allocated on every way to a statement, and stays so."""
        order, points_to = self._order, self._points_to
        is_pointer = isinstance(place.type, ir.PointerType)
        if not self._may_lack(place, at.function):
            return not is_chosen_record(place)
        cells = points_to.storage(at.function, place)
        targets = points_to.targets(at.function, place) if is_pointer else cells
        if not targets:
            return False
        undoing = self._undoing(place, at.function)
        if is_pointer and self._is_parameter(place, at.function):
            passed = self._arguments(place, at.function)
            return at not in order.after(undoing) and not any(
                self._may_be_null(*each) for each in passed
            )
        kind = AccessKind.WRITE if is_pointer else AccessKind.RESHAPE
        lasting = [
            write.locations
            for write in self._accesses.writes_to(cells)
            if write.kind is kind and write.point not in undoing
            if order.dominates(write.point, at) and self._is_same_element(write, place, at)
            if at not in order.after(each for each in undoing if each in order.since(write.point))
        ]
        own = (frozenset([cell]) for cell in cells if not (is_pointer or cell.is_foreign))
        if lasting and all(any(points_to.may_alias(c, each) for each in lasting) for c in own):
            return True
        return is_pointer and self._is_preset(place, at.function) and at not in order.after(undoing)

    def _is_same_element(self, write: ObjectAccess, place: ir.Place, at: ProgramPoint) -> bool:
        """A location stands for all the records of an array, and a statement sets only one."""
        function = write.point.function
        if write.place == place and function == at.function and len(variables_in(place)) == 1:
            return True
        return self._is_first(at.function, place) and (
            not write.place or self._is_first(function, write.place)
        )

    def _is_first(self, function: FunctionId, place: ir.Place) -> bool:
        """Whether each record that holds it is the first of its array, or in none."""
        points_to = self._points_to
        records = [part.record for part in subexpressions(place) if isinstance(part, ir.Member)]
        # An allocatable dummy argument may be a component of any element.
        cells = () if records or not is_allocatable(place) else points_to.storage(function, place)
        return all(points_to.is_first(function, each) for each in (place, *records)) and all(
            len(each.members) == 1
            and not ir.rank_of(getattr(each.object.variable, "type", ir.VOID))
            for each in cells
            if each.members
        )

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

    def _arguments(
        self, parameter: ir.Place, function: FunctionId
    ) -> Iterator[tuple[ir.Expression, ProgramPoint]]:
        assert isinstance(parameter, ir.Name)
        number = self._points_to.flows[function].parameters.index(parameter.variable)
        for site in self._points_to.call_sites(function):
            if isinstance(call := self._order.statement(site), ir.Call):
                yield from ((each, site) for each in call.arguments[number : number + 1])

    def _stores_null(self, write: ObjectAccess, pointer: ir.Place) -> bool:
        match self._order.statement(write.point):
            case ir.Assign(value=ir.Arbitrary(parts=parts)):
                name = pointer.name if isinstance(pointer, ir.Member) else None
                return not any(name is None or name in part.path for part in parts or ())
            case ir.Assign(value=value):
                return self._may_be_null(value, write.point)
            case ir.Call(name="memset" | "bzero") if not write.place:
                return True
            case ir.Call(result=ir.Name()) if write.place:
                return any(map(self._returns_null, self._points_to.callees(write.point)))
        return False

    def _returns_null(self, function: FunctionId) -> bool:
        """But for where it has found that an allocation failed."""
        body, result = self._order.body(function), self._points_to.flows[function].result
        for position, statement in enumerate(body.statements):
            match statement:
                case ir.Assign(target=ir.Name(variable=target), value=value) if target == result:
                    tests = (body.statements[outer] for outer, _ in body.around(position))
                    has_failed = any(self._tests_allocation(each, function) for each in tests)
                    if not has_failed and self._may_be_null(
                        value, ProgramPoint(function, position)
                    ):
                        return True
        return False

    def _tests_allocation(self, test: ir.Statement, function: FunctionId) -> bool:
        parts = subexpressions(test.condition) if isinstance(test, ir.If) else ()
        pointers = (
            p for p in parts if isinstance(p, ir.Place) and isinstance(p.type, ir.PointerType)
        )
        own = (p for p in pointers if not self._is_parameter(p, function))
        found = (self._points_to.targets(function, each) for each in own)
        return any(t and all(each.object.kind is ObjectKind.HEAP for each in t) for t in found)

    def _may_be_null(self, value: ir.Expression, at: ProgramPoint) -> bool:
        """Whether a null is seen to reach a value, as it does from a global that is not yet set."""
        value = bare(value)
        if isinstance(value, ir.Select):
            return self._may_be_null(value.then, at) or self._may_be_null(value.otherwise, at)
        if not (isinstance(value, ir.Place) and isinstance(value.type, ir.PointerType)):
            return isinstance(value, ir.Integer)
        if (value, at) not in self._nullable:
            self._nullable[value, at] = False  # If it is copied around in a circle.
            self._nullable[value, at] = self._gets_null(value, at) and not self.is_set(value, at)
        return self._nullable[value, at]

    def _gets_null(self, pointer: ir.Place, at: ProgramPoint) -> bool:
        if isinstance(pointer, ir.Name) and pointer.variable.storage is ir.Storage.STATIC:
            return True
        passed = (
            self._arguments(pointer, at.function)
            if self._is_parameter(pointer, at.function)
            else ()
        )
        writes = self._accesses.writes_to(self._points_to.storage(at.function, pointer))
        return any(self._may_be_null(*each) for each in passed) or any(
            self._stores_null(write, pointer) for write in writes
        )

    def hoisted(
        self, expressions: Iterable[ir.Expression], block: ir.Block, at: ProgramPoint
    ) -> list[ir.Place]:
        """What may be missing if they are evaluated before a block that starts at a statement."""
        used = used_at_start(block)
        return [place for place in self.missing(expressions, at) if place not in used]
