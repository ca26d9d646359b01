"""Intrinsic functions: which there are, and the elemental ones."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce

from hmppbuild import ir
from hmppbuild.frontend.fortran import syntax
from hmppbuild.frontend.fortran.lowering import (
    arguments,
    arithmetic,
    arrays,
    expressions,
    inquiries,
    libraries,
    reductions,
    typings,
)
from hmppbuild.frontend.fortran.lowering.arithmetic import binary, constant_of, convert, kind_of
from hmppbuild.frontend.fortran.lowering.context import FortranContext
from hmppbuild.frontend.fortran.lowering.symbols import Actual
from hmppbuild.frontend.fortran.lowering.values import CHARACTER, Typing, Unsupported, Value
from hmppbuild.ir import Operator

# Each row gives the type of the result, the keywords (`?` marks the optional), and the functions.
# After a function come its specific names from before Fortran had generics.
_ELEMENTAL_TABLE = (
    ("first", "x", "sqrt:dsqrt:csqrt:zsqrt:cdsqrt exp:dexp:cexp:zexp:cdexp log10:alog10:dlog10"),
    ("first", "x", "log:alog:dlog:clog:zlog:cdlog sin:dsin:csin:zsin cos:dcos:ccos:zcos tan:dtan"),
    ("first", "x", "asin:dasin acos:dacos sinh:dsinh cosh:dcosh tanh:dtanh asinh acosh atanh"),
    ("first", "x", "erf:derf erfc:derfc erfc_scaled gamma:dgamma log_gamma:lgamma:algama:dlgama"),
    ("first", "x", "bessel_j0:besj0 bessel_j1:besj1 bessel_y0:besy0 bessel_y1:besy1"),
    ("first", "x", "fraction spacing rrspacing sind cosd tand asind acosd atand"),
    ("first", "y x?", "atan:datan"),
    ("first", "y x", "atan2:datan2 atan2d"),
    ("first", "x y", "hypot dim:idim:ddim"),
    ("first", "z", "conjg:dconjg"),
    ("first", "a b", "sign:isign:dsign"),
    ("first", "x i", "scale set_exponent"),
    ("first", "x s", "nearest"),
    ("first", "a kind?", "aint:dint anint:dnint"),
    ("first", "i", "not"),
    ("first", "i pos", "ibset ibclr"),
    ("first", "i pos len", "ibits"),
    ("first", "i shift", "ishft shiftl:lshift shiftr shifta:rshift"),
    ("first", "i shift size?", "ishftc"),
    ("first", "string", "adjustl adjustr"),
    ("first", "tsource fsource mask", "merge"),
    ("last", "n x", "bessel_jn bessel_yn"),
    ("shared", "a p", "mod:amod:dmod modulo"),
    ("shared", "i j", "iand:and ior:or ieor:xor"),
    ("magnitude", "a", "abs:iabs:dabs:cabs:zabs:cdabs"),
    ("magnitude", "z", "aimag:dimag:imag"),
    ("integer", "a kind?", "int:ifix:idint nint:idnint floor ceiling"),
    ("integer", "c kind?", "ichar iachar"),
    ("integer", "string kind?", "len_trim:lnblnk"),
    ("integer", "string substring back? kind?", "index"),
    ("integer", "string set back? kind?", "scan verify"),
    ("integer", "x", "exponent"),
    ("integer", "i", "popcnt poppar leadz trailz"),
    ("real", "a kind?", "real:float:sngl"),
    ("doubleprecision", "a", "dble:dfloat:dreal"),
    ("doubleprecision", "x y", "dprod"),
    ("complex", "x y? kind?", "cmplx"),
    ("doublecomplex", "x y?", "dcmplx"),
    ("logical", "l kind?", "logical"),
    ("logical", "x", " ".join(("isnan", *libraries.IEEE_TESTS))),
    ("logical", "i", "is_iostat_end is_iostat_eor"),
    ("logical", "i pos", "btest"),
    ("logical", "string_a string_b", "lge lgt lle llt"),
    ("character", "i kind?", "char achar"),
)
_ELEMENTALS = {
    name: (family.partition(":")[0], result, keywords)
    for result, keywords, families in _ELEMENTAL_TABLE
    for family in families.split()
    for name in family.split(":")
}
_EXTREMES = {
    f"{prefix}{operator.value}{suffix}": (operator, base)
    for operator in (Operator.MIN, Operator.MAX)
    for prefix, suffix, base in (
        *(("", "", ""), ("", "0", ""), ("a", "1", ""), ("d", "1", "")),
        *(("a", "0", "real"), ("", "1", "integer")),
    )
}
_OPERATORS = {
    "mod": Operator.REMAINDER,
    "iand": Operator.BIT_AND,
    "ior": Operator.BIT_OR,
    "ieor": Operator.BIT_XOR,
}
_CONVERSIONS = ("int", "real", "dble", "logical", "cmplx", "dcmplx")
_MODULE_FUNCTIONS = ("c_", "ieee_")


def is_function(name: str) -> bool:
    """Tell whether a name is that of an intrinsic function which needs no USE."""
    tables = _ELEMENTALS, _EXTREMES, inquiries.KEYWORDS, reductions.KEYWORDS
    return any(name in table for table in tables) and not name.startswith(_MODULE_FUNCTIONS)


def with_known_kind(
    context: FortranContext, name: str, nodes: Sequence[syntax.Node]
) -> list[syntax.Node]:
    """Replace a `kind` argument that cannot be worked out with one that stands for any kind."""
    keywords = _ELEMENTALS[name][2] if name in _ELEMENTALS else ""
    words = (inquiries.KEYWORDS.get(name) or reductions.KEYWORDS.get(name) or keywords).split()
    known = list(nodes)
    for position, node in enumerate(nodes):
        is_kind = words[position : position + 1] == ["kind?"]
        if isinstance(node, syntax.Keyword):
            is_kind, node = node.name == "kind", node.value
        if is_kind and typings.constant(context, node) is None:
            known[position] = syntax.Keyword(
                "kind", syntax.Constant(syntax.LiteralKind.NUMBER, "0")
            )
    return known


def bind(name: str, keywords: str, actuals: Sequence[Actual]) -> dict[str, Value]:
    """Return an intrinsic's arguments by keyword, in its own order."""
    words = keywords.split()
    ordered = arguments.in_order([word.rstrip("?") for word in words], actuals)
    bound = {}
    for word, actual in zip(words, ordered or (), strict=False):
        if actual and isinstance(actual.value, Value):
            bound[word.rstrip("?")] = actual.value
        elif actual or not word.endswith("?"):
            ordered = None
    if ordered is None:
        raise Unsupported(f"`{name}`, with arguments that the intrinsic does not take")
    return bound


def result_typing(context: FortranContext, base: str, kind: Value | None) -> Typing:
    number = None if kind is None else (not kind.rank and constant_of(kind.at(()))) or -1
    return typings.intrinsic_typing(base, number, context.options)


def function(context: FortranContext, name: str, actuals: Sequence[Actual]) -> Value:
    if name in inquiries.KEYWORDS:
        return inquiries.inquire(context, name, actuals)
    if name in reductions.KEYWORDS:
        return reductions.transform(context, name, actuals)
    if name in _EXTREMES:
        return _extreme(context, name, actuals)
    if name not in _ELEMENTALS:
        raise Unsupported(f"the intrinsic function `{name}`")
    name, result, keywords = _ELEMENTALS[name]
    given = bind(name, keywords, actuals)
    kind = given.pop("kind", None)
    operands = list(given.values())
    if any(each.typing.is_unknown or each.typing.derived for each in operands) and name != "merge":
        raise Unsupported(f"`{name}` of a type that the intrinsic does not take")
    typing = _typing(context, result, operands, kind)
    return arrays.elementwise(context, typing, operands, _builder(name, typing.type))


def _extreme(context: FortranContext, name: str, actuals: Sequence[Actual]) -> Value:
    operator, base = _EXTREMES[name]
    operands = [actual.value for actual in actuals if isinstance(actual.value, Value)]
    if len(operands) < 2 or not all(operand.typing.is_numeric for operand in operands):
        raise Unsupported(f"`{name}` of other things than numbers")
    typing = result_typing(context, base, None) if base else expressions.shared_typing(*operands)

    def combine(*each: ir.Expression) -> ir.Expression:
        return convert(reduce(lambda left, right: binary(operator, left, right), each), typing.type)

    return arrays.elementwise(context, typing, operands, combine)


def _typing(
    context: FortranContext, result: str, operands: list[Value], kind: Value | None
) -> Typing:
    first = operands[0].typing
    is_complex = isinstance(first.type, ir.FloatType) and first.type.complex
    if result == "character":
        return CHARACTER
    if result == "first":
        return result_typing(context, "real", kind) if kind else first
    if result == "last":
        return operands[-1].typing
    if result == "shared":
        return expressions.shared_typing(*operands)
    if result == "magnitude" or (result == "real" and is_complex and not kind):
        return replace(first, type=ir.FloatType(kind_of(first.type))) if is_complex else first
    return result_typing(context, result, kind)


def _builder(name: str, type_: ir.Type) -> Callable[..., ir.Expression]:
    def build(*operands: ir.Expression) -> ir.Expression:
        first = operands[0]
        if name in _OPERATORS:
            return binary(_OPERATORS[name], first, operands[1])
        if name in _CONVERSIONS and len(operands) == 1:
            return convert(first, type_)
        if name == "merge":
            return arithmetic.select(operands[2], first, operands[1])
        if name == "not":
            return ir.Unary(ir.UnaryOperator.BIT_NOT, first, type_)
        if name == "dprod":
            return binary(Operator.MULTIPLY, convert(first, type_), convert(operands[1], type_))
        numbers = [each.value for each in operands if isinstance(each, ir.Integer)]
        folded = _folded(name, numbers) if len(numbers) == len(operands) else None
        return ir.Intrinsic(name, operands, type_) if folded is None else ir.Integer(folded, type_)

    return build


def _folded(name: str, numbers: list[int]) -> int | None:
    match name, numbers:
        case "abs", [value]:
            return abs(value)
        case "sign", [value, sign]:
            return -abs(value) if sign < 0 else abs(value)
        case "modulo", [value, divisor] if divisor:
            return value % divisor
        case "ishft" | "shiftl", [value, shift] if value >= 0 and abs(shift) < 31:
            shifted = value << shift if shift >= 0 else value >> -shift
            return shifted if shifted < 2**31 else None
    return None
