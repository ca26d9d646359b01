"""Intrinsic subroutines."""

from __future__ import annotations

from collections.abc import Sequence

from hmppbuild import ir
from hmppbuild.frontend.fortran.lowering import (
    arguments,
    arrays,
    calls,
    intrinsics,
    places,
    typings,
)
from hmppbuild.frontend.fortran.lowering.arithmetic import NULL, convert
from hmppbuild.frontend.fortran.lowering.context import FortranContext
from hmppbuild.frontend.fortran.lowering.symbols import Actual
from hmppbuild.frontend.fortran.lowering.values import StoredValue, Unsupported, scalar_of

_KEYWORDS = {
    "random_number": "harvest",
    "random_seed": "size put get",
    "random_init": "repeatable image_distinct",
    "cpu_time": "time",
    "system_clock": "count count_rate count_max",
    "date_and_time": "date time zone values",
    "get_command": "command length status",
    "get_command_argument": "number value length status",
    "get_environment_variable": "name value length status trim_name",
    "execute_command_line": "command wait exitstat cmdstat cmdmsg",
    "mvbits": "from frompos len to topos",
    "getarg": "pos value",
    "getenv": "name value",
    "flush": "unit",
    "exit": "status",
    "abort": "",
}


def is_subroutine(name: str) -> bool:
    return name in _KEYWORDS or name == "move_alloc"


def subroutine(
    context: FortranContext, name: str, actuals: Sequence[Actual], span: ir.Span
) -> None:
    if name == "move_alloc":
        return _move_alloc(context, actuals)
    if name == "c_f_pointer":
        return _c_f_pointer(context, actuals)
    ordered = arguments.in_order(_KEYWORDS[name].split(), actuals) if name in _KEYWORDS else None
    if ordered is None:
        raise Unsupported(f"the intrinsic subroutine `{name}`")
    passed = tuple(calls.pass_argument(context, each, None) if each else NULL for each in ordered)
    return context.emit(ir.Call(name, name, passed, None, span))


def _move_alloc(context: FortranContext, actuals: Sequence[Actual]) -> None:
    source, target = intrinsics.bind("move_alloc", "from to", actuals).values()
    if not (isinstance(source, StoredValue) and isinstance(target, StoredValue)):
        raise Unsupported("`move_alloc` of what is not a variable")
    if typings.runs_hidden_code(target.typing):
        raise Unsupported("`move_alloc`, which may call a finaliser")
    span = context.span
    context.emit(ir.Reshape(target.place, span, ir.ReshapeKind.MOVE_TO, other=source.place))
    moved = ir.Intrinsic("move_alloc", (source.place,), target.place.type)
    context.emit(ir.Assign(target.place, ir.Arbitrary((moved,), moved.type), span))
    context.emit(ir.Reshape(source.place, span, ir.ReshapeKind.MOVE_FROM, other=target.place))


def _c_f_pointer(context: FortranContext, actuals: Sequence[Actual]) -> None:
    given = intrinsics.bind("c_f_pointer", "cptr fptr shape?", actuals)
    pointer = given["fptr"]
    if not (isinstance(pointer, StoredValue) and pointer.pointer):
        raise Unsupported("`c_f_pointer` on what is not a pointer")
    span = context.span
    if "shape" in given:
        shape = tuple(arrays.read_whole(context, given["shape"]))
        context.emit(ir.Evaluate(ir.Intrinsic("items", shape, ir.VOID), span))
    context.scope.program.are_types_exact = False
    address = convert(scalar_of(given["cptr"]), places.address_of(pointer.place).type)
    target = ir.Dereference(address, pointer.place.type, span)
    context.emit(ir.Associate(pointer.pointer, target, span))
