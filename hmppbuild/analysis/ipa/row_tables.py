"""Recognises C's tables of row pointers whose every entry is a block of its own."""

from hmppbuild import ir
from hmppbuild.analysis.ipa.memory_objects import Location, ProgramPoint
from hmppbuild.analysis.ipa.object_accesses import AccessKind
from hmppbuild.analysis.ipa.settled_values import canonical
from hmppbuild.analysis.ipa.visible_places import EVERY
from hmppbuild.analysis.queries import ProgramQueries
from hmppbuild.ir.arithmetic import bare, plain_number, quotient

_POINTER_BYTES = 8


def rows_of(table: ir.Place) -> ir.Place | None:
    """The place that stands for each entry of a table, if it is a pointer to pointers."""
    type_ = table.type
    if not (isinstance(type_, ir.PointerType) and isinstance(type_.target, ir.PointerType)):
        return None
    return ir.Dereference(ir.Binary(ir.Operator.ADD, table, EVERY, type_), type_.target, table.span)


def is_filled(study: ProgramQueries, table: Location, at: ProgramPoint) -> bool:
    """Whether one loop has set all of a table before a statement, and nothing else sets it."""
    order, size = study.order, study.sizes.bytes_of(table)
    writes = [
        w
        for w in study.accesses.writes_to([table])
        if w.kind is AccessKind.WRITE and at in order.since(w.point)
    ]
    if len(writes) != 1 or not (size and order.is_unique(table.object)):
        return False
    point, body = writes[0].point, order.body(writes[0].point.function)
    store, (outer, _) = order.statement(point), body.parents[point.position] or (point.position, 0)
    loop, start = body.statements[outer], ProgramPoint(point.function, outer)
    if any(outer <= source < body.ends[outer] for source in body.jumps):
        return False
    match loop, store:
        case (
            ir.Loop(
                control=ir.Tested(
                    first, (), ir.Binary(ir.Operator.LESS, index, end), (ir.Assign() as step,)
                )
            ),
            ir.Assign(
                target=ir.Dereference(
                    pointer=ir.Binary(ir.Operator.ADD, ir.Name() | ir.Member() as base, subscript)
                )
            ),
        ):
            index, count = bare(index), study.sizes.values.value(end, start, table.object.calls)
            entries = quotient(size, _POINTER_BYTES)
            return (
                bare(subscript) == index
                and _counts_from_zero(study, index, first, step, start)
                and bool(count and entries and canonical(count) == canonical(entries))
                and study.points_to.is_first(
                    point.function, ir.Dereference(base, ir.VOID, base.span)
                )
                and order.dominates(start, at)
            )
    return False


def _counts_from_zero(
    study: ProgramQueries,
    index: ir.Expression,
    first: ir.Block,
    step: ir.Assign,
    loop: ProgramPoint,
) -> bool:
    starts = [each for each in first if isinstance(each, ir.Assign) and each.target == index]
    added = bare(step.value)
    inside = range(loop.position, study.order.body(loop.function).ends[loop.position])
    cells = study.points_to.storage(loop.function, step.target)
    writes = [
        w
        for w in study.accesses.writes_to(cells)
        if w.point.function == loop.function and w.point.position in inside
    ]
    return (
        [plain_number(bare(each.value)) for each in starts] == [0]
        and step.target == index
        and isinstance(added, ir.Binary)
        and (added.operator, bare(added.left), plain_number(bare(added.right)))
        == (ir.Operator.ADD, index, 1)
        and len(writes) == 2
    )
