"""Whether assigning to a whole allocated Fortran array leaves it in place. In doubt it may not."""

from collections.abc import Iterator

from hmppbuild import ir
from hmppbuild.analysis.ipa.memory_objects import ProgramPoint
from hmppbuild.analysis.ipa.object_accesses import AccessKind, ObjectAccesses
from hmppbuild.analysis.ipa.settled_values import SettledValues, canonical
from hmppbuild.ir.arithmetic import total
from hmppbuild.ir.walk import statements_in, subexpressions

_Shape = tuple[ir.Expression, ...]


def keeps_shape(values: SettledValues, accesses: ObjectAccesses, assignment: ProgramPoint) -> bool:
    """It does if every array that can give its target a shape is allocated with the same one."""
    order, points_to = accesses.order, accesses.order.points_to
    statement = order.statement(assignment)
    assert isinstance(statement, ir.Reshape)
    if statement.other == statement.target:
        return True
    locations = list(targets := points_to.storage(assignment.function, statement.target))
    shapes: set[_Shape | None] = set()
    for location in locations:
        made = [
            a.point
            for a in accesses.writes_to([location])
            if location in a.locations and a.kind is AccessKind.RESHAPE
        ]
        for point in made:
            reshape = order.statement(point)
            assert isinstance(reshape, ir.Reshape)
            other = reshape.other or _swept(
                order.body(point.function).statements[point.position + 1 :]
            )
            if reshape.bounds:
                shapes.add(_shape(values, ((b.first, b.last) for b in reshape.bounds), point))
            elif other and _is_fixed(other.type):
                shapes.add(_shape(values, _bounds(other.type), point))
            elif isinstance(other, ir.Name | ir.Member) and _is_allocatable(other):
                others = points_to.storage(point.function, other)
                locations += (each for each in others if each not in locations)
            else:
                return False
        is_allocated = any(not getattr(order.statement(p), "keeps_values", 0) for p in made)
        if location.is_foreign or (location in targets and not is_allocated):
            return False
    return len(shapes) == 1 and None not in shapes


def _swept(following: list[ir.Statement]) -> ir.Place | None:
    """A whole array on the right of an assignment, whose shape the value therefore has."""
    loop = following[0] if following else None
    stores = (
        (each for each in statements_in(loop.body) if isinstance(each, ir.Assign))
        if isinstance(loop, ir.Loop)
        else ()
    )
    for part in (part for each in stores for part in subexpressions(each.value)):
        array = part
        while isinstance(array, ir.Index):
            array = array.array
        # An operand's span covers its subscripts, if it is written with any.
        if (
            isinstance(part, ir.Index)
            and isinstance(array, ir.Name | ir.Member)
            and part.span == array.span
        ):
            return array
    return None


def _is_allocatable(array: ir.Name | ir.Member) -> bool:
    return isinstance(array, ir.Member) or array.variable.allocatable


def _is_fixed(type_: ir.Type) -> bool:
    return isinstance(type_, ir.ArrayType) and isinstance(type_.extent, ir.Integer)


def _bounds(type_: ir.Type) -> Iterator[tuple[ir.Expression | None, ir.Expression | None]]:
    while isinstance(type_, ir.ArrayType):
        lower, extent = type_.lower, type_.extent
        yield lower, lower and extent and total((1, lower), (1, extent), plus=-1)
        type_ = type_.element


def _shape(
    values: SettledValues,
    bounds: Iterator[tuple[ir.Expression | None, ir.Expression | None]],
    at: ProgramPoint,
) -> _Shape | None:
    extents = []
    for ends in bounds:
        first, last = (end and values.value(end, at) for end in ends)
        if not (first and last):
            return None
        extents.append(canonical(total((1, last), (-1, first), plus=1)))
    return tuple(extents)
