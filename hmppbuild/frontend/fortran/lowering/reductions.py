"""Intrinsic functions of whole arrays. A reduction to a scalar becomes loops."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hmppbuild import ir
from hmppbuild.frontend.fortran.lowering import arithmetic, arrays, expressions, intrinsics
from hmppbuild.frontend.fortran.lowering.arithmetic import binary, constant_of, convert
from hmppbuild.frontend.fortran.lowering.context import FortranContext
from hmppbuild.frontend.fortran.lowering.symbols import Actual
from hmppbuild.frontend.fortran.lowering.values import (
    CHARACTER,
    Positions,
    Typing,
    Unsupported,
    Value,
    scalar,
)
from hmppbuild.ir import Operator

_OPERATORS = {
    "sum": Operator.ADD,
    "product": Operator.MULTIPLY,
    "maxval": Operator.MAX,
    "minval": Operator.MIN,
    "iall": Operator.BIT_AND,
    "iany": Operator.BIT_OR,
    "iparity": Operator.BIT_XOR,
}
_LOGICAL_OPERATORS = {
    "count": Operator.ADD,
    "any": Operator.OR,
    "all": Operator.AND,
    "parity": Operator.NOT_EQUIVALENT,
}
KEYWORDS = {
    **dict.fromkeys(_OPERATORS, "array dim? mask?"),
    **dict.fromkeys(_LOGICAL_OPERATORS, "mask dim? kind?"),
    **dict.fromkeys(("maxloc", "minloc"), "array dim? mask? kind? back?"),
    "findloc": "array value dim? mask? kind? back?",
    "norm2": "x dim?",
    "dot_product": "vector_a vector_b",
    "matmul": "matrix_a matrix_b",
    "transpose": "matrix",
    "reshape": "source shape pad? order?",
    "cshift": "array shift dim?",
    "eoshift": "array shift boundary? dim?",
    "pack": "array mask vector?",
    "unpack": "vector mask field",
    "spread": "source dim ncopies",
    "transfer": "source mold size?",
    "trim": "string",
    "repeat": "string ncopies",
}
_OF_SCALARS = ("spread", "transfer", "trim", "repeat")


def transform(context: FortranContext, name: str, actuals: Sequence[Actual]) -> Value:
    given = intrinsics.bind(name, KEYWORDS[name], actuals)
    if "dim" in given and given["dim"].typing.is_logical:
        given["mask"] = given.pop("dim")
    integer = intrinsics.result_typing(context, "integer", given.pop("kind", None))
    first = next(iter(given.values()))
    if not first.rank and name not in _OF_SCALARS:
        raise Unsupported(f"`{name}` of what is not known to be an array")
    is_total = "dim" not in given or first.rank == 1
    if name in _OPERATORS and is_total and first.typing.is_numeric:
        return _accumulate(context, name, _OPERATORS[name], first, given.get("mask"))
    if name in _LOGICAL_OPERATORS and is_total:
        if name == "count":
            ends = ir.Integer(1, integer.type), ir.Integer(0, integer.type)
            first = arrays.elementwise(
                context, integer, [first], lambda x: arithmetic.select(x, *ends)
            )
        return _accumulate(context, name, _LOGICAL_OPERATORS[name], first, None)
    if name == "dot_product":
        return _dot_product(context, first, given["vector_b"])
    typing, rank = _result(name, given, integer)
    if name == "transfer":
        del given["mold"]
    return arrays.transformed(context, name, typing, rank, list(given.values()))


def _result(name: str, given: dict[str, Value], integer: Typing) -> tuple[Typing, int]:
    first = next(iter(given.values()))
    typing, reduced = first.typing, first.rank - 1 if "dim" in given else 0
    match name:
        case "maxloc" | "minloc" | "findloc":
            return integer, reduced if "dim" in given else 1
        case "count":
            return integer, reduced
        case "matmul":
            other = given["matrix_b"]
            return expressions.shared_typing(first, other), max(first.rank + other.rank - 2, 1)
        case "transpose" | "cshift" | "eoshift":
            return typing, first.rank
        case "reshape":
            axes = given["shape"].axes
            rank = constant_of(axes[0].count) if axes else None
            if rank is None or not 0 < rank <= 15:
                raise Unsupported("`reshape` to a rank that could not be worked out")
            return typing, rank
        case "pack":
            return typing, 1
        case "unpack":
            return typing, given["mask"].rank
        case "spread":
            return typing, first.rank + 1
        case "transfer":
            return given["mold"].typing, int(bool("size" in given or given["mold"].rank))
        case "trim" | "repeat":
            return CHARACTER, 0
    return typing, reduced


def _dot_product(context: FortranContext, left: Value, right: Value) -> Value:
    is_logical, type_ = left.typing.is_logical, left.typing.type

    def term(a: ir.Expression, b: ir.Expression) -> ir.Expression:
        if isinstance(type_, ir.FloatType) and type_.complex:
            a = ir.Intrinsic("conjg", (a,), type_)
        return binary(Operator.AND if is_logical else Operator.MULTIPLY, a, b)

    terms = arrays.elementwise(context, expressions.shared_typing(left, right), [left, right], term)
    operator = Operator.OR if is_logical else Operator.ADD
    return _accumulate(context, "dot_product", operator, terms, None)


def _identity(operator: Operator, type_: ir.Type) -> ir.Expression:
    if operator in (Operator.MIN, Operator.MAX):
        sign, kind = -1 if operator is Operator.MAX else 1, arithmetic.kind_of(type_)
        if isinstance(type_, ir.IntegerType):
            return ir.Integer(sign * 2 ** (8 * kind - 1) - (sign > 0), type_)
        return ir.Literal(f"{'-' * (sign < 0)}huge(0.0_{kind})", type_)
    value = {Operator.MULTIPLY: 1, Operator.AND: 1, Operator.BIT_AND: -1}.get(operator, 0)
    is_real = isinstance(type_, ir.FloatType)
    return ir.Literal(f"{value}.0", type_) if is_real else ir.Integer(value, type_)


def _accumulate(
    context: FortranContext, name: str, operator: Operator, array: Value, mask: Value | None
) -> Value:
    typing = replace(array.typing, polymorphic=False)
    total = context.keep(_identity(operator, typing.type), name)

    def step(positions: Positions) -> None:
        condition = mask and mask.at(positions)
        with context.nested() as update:
            value = binary(operator, total, convert(array.at(positions), typing.type))
            context.emit(ir.Assign(total, value, context.span))
        context.block += (
            [ir.If(condition, tuple(update), (), context.span)] if condition else update
        )

    arrays.sweep(context, arrays.shared_axes([array, mask or array]), step)
    return scalar(total, typing)
