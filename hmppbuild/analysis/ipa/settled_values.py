"""Global value numbering for the integers that a program sets up once, such as its arrays' sizes.

A value is arithmetic on constants and on *atoms*. An atom is what one variable or member holds from
its last write to the end of the run. Two expressions with the same value are equal wherever they
stand. In doubt an expression has no value.
"""

from collections.abc import Iterator
from dataclasses import replace

from hmppbuild import ir
from hmppbuild.analysis.ipa.call_graph import FunctionId
from hmppbuild.analysis.ipa.memory_objects import CallString, Location, ObjectKind, ProgramPoint
from hmppbuild.analysis.ipa.object_accesses import AccessKind, ObjectAccess, ObjectAccesses
from hmppbuild.analysis.uses import bounds_of
from hmppbuild.ir.rewrite import substitute
from hmppbuild.ir.walk import variables_in

Value = ir.Expression
_NOWHERE = ir.Span("", 0)


def canonical(value: Value) -> Value:
    """The form in which values are compared: without conversions, and all of one type."""

    def strip(part: ir.Expression) -> ir.Expression | None:
        if isinstance(part, ir.Convert):
            return canonical(part.operand)
        if isinstance(part, ir.Binary):
            return ir.Binary(part.operator, canonical(part.left), canonical(part.right), ir.LONG)
        return replace(part, type=ir.LONG) if isinstance(part, ir.Integer) else None

    return substitute(value, strip)


class SettledValues:
    """The values of the program's integer expressions."""

    def __init__(self, accesses: ObjectAccesses) -> None:
        self._accesses, self._order = accesses, accesses.order
        self._points_to = accesses.order.points_to
        self._stored: dict[Location, Value | None] = {}
        self._atoms: dict[Location, ir.Name] = {}
        self.constants: dict[Value, Value] = {}
        """For the atoms that are set to a constant. People would rather read the variable."""

    def value(self, of: ir.Expression, at: ProgramPoint, calls: CallString = ()) -> Value | None:
        """The value that an expression has just before a statement."""
        if not isinstance(of.type, ir.IntegerType):
            return None
        match of:
            case ir.Integer():
                return of
            case ir.SizeOf():
                return None if variables_in(*bounds_of(of.of)) else of
            case ir.Convert() | ir.Unary():
                operand = self.value(of.operand, at, calls)
                return operand and replace(of, operand=operand)
            case ir.Binary():
                left, right = self.value(of.left, at, calls), self.value(of.right, at, calls)
                return left and right and replace(of, left=left, right=right)
            case ir.Name() | ir.Member() | ir.Dereference():
                return self._read(of, (), at, calls)
        return None

    def _read(
        self, place: ir.Place, members: tuple[str, ...], at: ProgramPoint, calls: CallString
    ) -> Value | None:
        """The value of a place, or of a member of it."""
        found = self._points_to.storage_under(at.function, calls, place)
        is_first = self._points_to.is_first(at.function, place)
        cells = [Location(cell.object, cell.members + members) for cell in found]
        return agreed([self._held(cell, at, is_first) for cell in cells])

    def _held(self, cell: Location, at: ProgramPoint, is_first: bool) -> Value | None:
        memory, order = cell.object, self._order
        if memory.kind not in (ObjectKind.VARIABLE, ObjectKind.HEAP, ObjectKind.OVERLAY):
            return None
        writes = [w for w in self._accesses.writes_to([cell]) if w.kind is AccessKind.WRITE]
        stored = self._stored_in(cell, writes)
        is_set = bool(self._receivers(cell)) or any(order.dominates(w.point, at) for w in writes)
        is_settled = not any(write.point in order.since(at) for write in writes)
        if not (is_first and order.is_unique(memory)):
            # Each of many holds the same, once it is set.
            is_local = is_first and memory.variable and not self._has_initial_value(cell)
            return stored if is_set and (is_settled or is_local) else None
        stored = stored if is_set else None
        if (stored and variables_in(stored)) or not is_settled:
            return stored
        if not (is_set or self._has_initial_value(cell)):
            return None
        if cell not in self._atoms:
            name = f"atom {len(self._atoms)}"
            self._atoms[cell] = ir.Name(
                ir.Variable(name, name, ir.LONG, ir.Storage.STATIC), _NOWHERE
            )
        if stored:
            self.constants[self._atoms[cell]] = stored
        return self._atoms[cell]

    def _has_initial_value(self, cell: Location) -> bool:
        memory = cell.object
        if memory.site:
            known = self._points_to.library_calls.get(memory.site)
            return not known or any(k.allocation and k.allocation.zeroed for k in known)
        return not memory.variable or memory.variable.storage is ir.Storage.STATIC

    def _stored_in(self, cell: Location, writes: list[ObjectAccess]) -> Value | None:
        """The value that every write gives a cell, and every call if it is a parameter."""
        if cell not in self._stored:
            self._stored[cell] = None  # It may be defined by itself.
            values = [value for write in writes for value in self._written(cell, write)]
            self._stored[cell] = agreed([*values, *self._passed(cell)])
        return self._stored[cell]

    def _written(self, cell: Location, write: ObjectAccess) -> Iterator[Value | None]:
        point, statement = write.point, self._order.statement(write.point)
        targets = [target for target in write.locations if target.contains(cell)]
        if len(targets) != 1 or write.place is None:
            yield None
            return
        members, calls = cell.members[len(targets[0].members) :], cell.object.calls
        if isinstance(statement, ir.Assign):
            yield self._part(statement.value, members, point, calls)
        elif isinstance(statement, ir.Call) and self._runs_only_seen_code(point):
            for callee in self._points_to.callees(point):
                body = self._order.body(callee)
                end, result = ProgramPoint(callee, len(body.statements)), body.function.result
                yield (
                    self._read(ir.Name(result, _NOWHERE), members, end, (point,))
                    if result
                    else None
                )
        else:
            yield None

    def _runs_only_seen_code(self, call: ProgramPoint) -> bool:
        return (
            call not in self._points_to.unseen_calls and call not in self._points_to.library_calls
        )

    def _receivers(self, cell: Location) -> list[tuple[FunctionId, int]]:
        """The functions whose parameter a cell is part of, each with its position."""
        variable, flows = cell.object.variable, self._points_to.flows
        owners = self._points_to.named(variable.owner) if variable and variable.owner else ()
        return [
            (f, flows[f].parameters.index(variable))
            for f in owners
            if variable in flows[f].parameters
        ]

    def _passed(self, cell: Location) -> Iterator[Value | None]:
        for function, number in self._receivers(cell):
            callers = self._order.callers(function, cell.object.calls)
            if not callers or function in self._points_to.entries:
                yield None
            for site, calls in callers:
                call = self._order.statement(site)
                given = call.arguments[number : number + 1] if isinstance(call, ir.Call) else ()
                is_direct = given and site not in self._points_to.library_calls
                yield self._part(given[0], cell.members, site, calls) if is_direct else None

    def _part(
        self, of: ir.Expression, members: tuple[str, ...], at: ProgramPoint, calls: CallString
    ) -> Value | None:
        if not isinstance(of.type, ir.RecordType):
            return None if members else self.value(of, at, calls)
        if isinstance(of, ir.Arbitrary):
            given = [each for each in of.parts or () if each.path == members[: len(each.path)]]
            rest = members[len(given[-1].path) :] if given else ()
            return self._part(given[-1].value, rest, at, calls) if len(given) == 1 else None
        return self._read(of, members, at, calls) if members and isinstance(of, ir.Place) else None


def agreed(values: list[Value | None]) -> Value | None:
    """The one value that they all are, if there is one."""
    forms = {value and canonical(value) for value in values}
    return values[0] if len(forms) == 1 else None
