"""Array expressions to loops over their elements."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from hmppbuild import ir
from hmppbuild.frontend.fortran.lowering import places
from hmppbuild.frontend.fortran.lowering.arithmetic import ONE, constant_of, convert
from hmppbuild.frontend.fortran.lowering.context import FortranContext
from hmppbuild.frontend.fortran.lowering.values import (
    Axis,
    Computed,
    Position,
    Positions,
    StoredValue,
    Typing,
    Unsupported,
    Value,
    array_type,
    scalar,
)


def steady(context: FortranContext, expression: ir.Expression) -> ir.Expression:
    """Evaluate a scalar now, unless no assignment to an array's elements can change it."""
    is_exposed = any(
        places.is_indirect(place)
        or isinstance(place.type, ir.ArrayType)
        or any(isinstance(link, ir.Index) for link in places.chain_of(place))
        for place in places.places_in(expression)
    )
    return context.keep(expression) if is_exposed else expression


def settled(context: FortranContext, value: Value) -> Value:
    """Evaluate now whatever in an operand an array assignment could change while it runs."""
    if not value.rank:
        return scalar(steady(context, value.at(())), value.typing)
    if isinstance(value, StoredValue):
        return replace(value, place=places.with_operands(value.place, partial(steady, context)))
    return value


def elementwise(
    context: FortranContext,
    typing: Typing,
    operands: Sequence[Value],
    combine: Callable[..., ir.Expression],
) -> Computed:
    if not any(operand.rank for operand in operands):
        return scalar(combine(*[operand.at(()) for operand in operands]), typing)
    ready = [settled(context, operand) for operand in operands]
    return Computed(
        typing, shared_axes(ready), lambda at: combine(*[each.at(at) for each in ready])
    )


def shared_axes(operands: Sequence[Value]) -> tuple[Axis, ...]:
    arrays = [operand for operand in operands if operand.rank]
    if any(array.rank != arrays[0].rank for array in arrays):
        raise Unsupported("an operation on arrays of different ranks")
    return arrays[0].axes if arrays else ()


def sweep(
    context: FortranContext, axes: Sequence[Axis], body: Callable[[Positions], object]
) -> None:
    """Emit a nest of loops over some axes, with the slowest outermost."""
    if not axes:
        body(())
        return
    axis = axes[-1] if constant_of(axes[-1].step) == 1 else Axis(ONE, axes[-1].count)
    type_ = ir.LONG if ir.LONG in (axis.first.type, axis.last.type) else ir.INT
    index = context.temporary(f"i{len(axes)}", type_)
    position, number = Position(index, axis.first), next(context.frame.numbers)
    with context.nested() as inner:
        sweep(context, axes[:-1], lambda faster: body((*faster, position)))
    control = ir.Counted(index, *(convert(end, type_) for end in (axis.first, axis.last, ONE)))
    context.loop(number, ir.LoopKind.ARRAY, control, inner, context.span)


def temporary(
    context: FortranContext, name: str, typing: Typing, axes: Sequence[Axis]
) -> StoredValue:
    type_ = typing.type
    for axis in axes:
        type_ = ir.ArrayType(type_, ONE, axis.count)
    return StoredValue(typing, context.temporary(name, type_))


def stored(context: FortranContext, value: Value, name: str = "value") -> StoredValue:
    """Return a value as a variable, which is a temporary unless it is a plain one already."""
    if isinstance(value, StoredValue) and not value.vectors:
        return value
    copy = temporary(context, name, value.typing, value.axes)

    def assign(positions: Positions) -> None:
        element = convert(value.at(positions), value.typing.type)
        context.emit(ir.Assign(copy.element(positions), element, context.span))

    sweep(context, copy.axes, assign)
    return copy


def read_whole(context: FortranContext, value: Value) -> list[ir.Expression]:
    """Return expressions that read all of a value, and that may be sections."""
    if not value.rank:
        return [value.at(())]
    if not isinstance(value, StoredValue):
        return [stored(context, value).place]
    subscripts = [each for vector in value.vectors.values() for each in read_whole(context, vector)]
    return [value.place, *subscripts, *(value.part or ())]


def transformed(
    context: FortranContext, name: str, typing: Typing, rank: int, operands: Sequence[Value]
) -> Value:
    """Return the result of an intrinsic function that reads its arguments whole."""
    arguments = tuple(each for operand in operands for each in read_whole(context, operand))
    result = ir.Intrinsic(name, arguments, array_type(typing.type, rank, ONE))
    return StoredValue(typing, context.keep(result, name)) if rank else scalar(result, typing)
