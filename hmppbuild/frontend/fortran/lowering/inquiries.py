"""Intrinsic functions that ask about a variable's type, shape or address, and not its value."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from hmppbuild import ir
from hmppbuild.frontend.fortran.lowering import arrays, calls, intrinsics, libraries, places
from hmppbuild.frontend.fortran.lowering.arithmetic import (
    NULL,
    ONE,
    constant_of,
    convert,
    is_set,
    kind_of,
    multiply,
)
from hmppbuild.frontend.fortran.lowering.context import FortranContext
from hmppbuild.frontend.fortran.lowering.symbols import Actual, ProcedureSymbol
from hmppbuild.frontend.fortran.lowering.values import (
    CHARACTER,
    Axis,
    Computed,
    StoredValue,
    Typing,
    Unsupported,
    Value,
    scalar,
    scalar_of,
)

_MODEL = ("digits", "minexponent", "maxexponent", "precision", "range")
_REAL_MODELS = {
    4: (24, -125, 128, 6, 37),
    8: (53, -1021, 1024, 15, 307),
    16: (113, -16381, 16384, 33, 4931),
}
_INTEGER_RANGES = {1: 2, 2: 4, 4: 9, 8: 18, 16: 38}
KEYWORDS = {
    **dict.fromkeys(("size", "lbound", "ubound"), "array dim? kind?"),
    **dict.fromkeys((*_MODEL, "kind", "radix", "huge", "tiny", "epsilon"), "x"),
    **dict.fromkeys(("loc", "c_loc", "c_funloc", "sizeof", "c_sizeof"), "x"),
    **dict.fromkeys(("present", "rank", "new_line"), "a"),
    "shape": "source kind?",
    "len": "string kind?",
    "bit_size": "i",
    "storage_size": "a kind?",
    "allocated": "array",
    "is_contiguous": "array",
    "associated": "pointer target?",
    "c_associated": "c_ptr_1 c_ptr_2?",
    "same_type_as": "a b",
    "extends_type_of": "a mold",
    "null": "mold?",
    "command_argument_count": "",
    "iargc": "",
    "selected_int_kind": "r",
    "selected_real_kind": "p? r? radix?",
}


def inquire(context: FortranContext, name: str, actuals: Sequence[Actual]) -> Value:
    if name == "c_funloc" and actuals and isinstance(actuals[0].value, ProcedureSymbol):
        address = calls.function_address(context, actuals[0].value)
        return scalar(convert(address, libraries.ADDRESS.type))
    given = intrinsics.bind(name, KEYWORDS[name], actuals)
    integer = intrinsics.result_typing(context, "integer", given.pop("kind", None))
    if name == "null":
        return scalar(NULL)
    if name.startswith("selected_"):
        return _selected_kind(name, given, integer.type)
    if not given:
        return scalar(ir.Intrinsic(name, (), integer.type))
    subject, *others = given.values()
    if name in ("size", "lbound", "ubound", "shape"):
        return _shape(context, name, subject, given.get("dim"), integer)
    if name == "len":
        return scalar(_length(context, subject, integer.type), integer)
    if name == "new_line":
        return scalar(ir.Literal(name, CHARACTER.type))
    if name == "rank":
        return scalar(ir.Intrinsic(name, (_address(context, subject),), integer.type))
    if name in (*_MODEL, "kind", "radix", "huge", "tiny", "epsilon", "bit_size"):
        return _model(name, subject.typing, integer.type)
    return scalar(_location(context, name, subject, others))


def _address(context: FortranContext, value: Value) -> ir.Expression:
    return places.address_of(arrays.stored(context, value).place)


def _location(
    context: FortranContext, name: str, subject: Value, others: list[Value]
) -> ir.Expression:
    if name == "c_associated":
        return ir.Intrinsic(name, tuple(map(scalar_of, (subject, *others))), ir.BOOLEAN)
    variable = arrays.stored(context, subject)
    address = places.address_of(variable.place)
    addresses = tuple(_address(context, other) for other in others)
    match name:
        case "present":
            whole = variable.pointer or variable.place
            if isinstance(whole, ir.Name) and whole.variable.storage is ir.Storage.REFERENCE:
                return is_set(places.address_of(whole))
        case "associated" if variable.pointer and not others:
            return is_set(variable.pointer)
        case "allocated" if variable.is_whole:
            return ir.Intrinsic(name, (ir.Bound(variable.place, 0, False, ir.INT),), ir.BOOLEAN)
        case "allocated":
            return ir.Intrinsic(name, (variable.place,), ir.BOOLEAN)
        case "loc":
            return convert(address, ir.LONG)
        case "c_loc" | "c_funloc":
            return convert(address, libraries.ADDRESS.type)
        case "sizeof" | "c_sizeof" | "storage_size":
            sizes = (axis.size for axis in variable.axes if name != "storage_size")
            return ir.Intrinsic(
                name, (address, *sizes), ir.INT if name == "storage_size" else ir.LONG
            )
    return ir.Intrinsic(name, (address, *addresses), ir.BOOLEAN)


def _length(context: FortranContext, string: Value, type_: ir.Type) -> ir.Expression:
    declared = string.typing.type
    if isinstance(declared, ir.OpaqueType) and declared.size is not None:
        return ir.Integer(declared.size, type_)
    return ir.Intrinsic("len", tuple(arrays.read_whole(context, string)), type_)


def _shape(
    context: FortranContext, name: str, array: Value, dim: Value | None, typing: Typing
) -> Value:
    if not array.rank:
        raise Unsupported(f"`{name}` of what is not known to be an array")
    is_whole = isinstance(array, StoredValue) and array.is_whole
    each: list[ir.Expression] = []
    for axis in array.axes:
        if name == "lbound":
            each.append(axis.first if is_whole else ONE)
        else:
            each.append(axis.last if is_whole and name == "ubound" else axis.size)
    each = [convert(item, typing.type) for item in each]
    if dim:
        number = constant_of(scalar_of(dim))
        if number is not None and 1 <= number <= len(each):
            return scalar(each[number - 1], typing)
        return scalar(ir.Intrinsic(name, (scalar_of(dim), *each), typing.type), typing)
    if name == "size":
        return scalar(reduce(multiply, each), typing)
    return Computed(
        typing,
        (Axis(ONE, ir.Integer(len(each), ir.INT)),),
        lambda at: ir.Intrinsic(name, (Axis(ONE, ONE).at(at[0]), *each), typing.type),
    )


def _model(name: str, typing: Typing, integer: ir.Type) -> Value:
    type_, kind = typing.type, kind_of(typing.type)
    is_real = isinstance(type_, ir.FloatType)
    if name in ("huge", "tiny", "epsilon") and is_real:
        return scalar(ir.Literal(f"{name}(0.0_{kind})", type_), typing)
    is_known = not typing.guessed and not typing.is_unknown and not typing.derived
    answers = {"kind": kind, "radix": 2}
    if is_real:
        # Kinds 10 and 16 have one size, so little is known of either.
        answers.update(zip(_MODEL, _REAL_MODELS.get(kind, ()) if kind < 16 else (), strict=False))
    elif kind in _INTEGER_RANGES:
        bits = 8 * kind
        answers.update(huge=2 ** (bits - 1) - 1, bit_size=bits, digits=bits - 1)
        answers["range"] = _INTEGER_RANGES[kind]
    if not is_known or name not in answers:
        raise Unsupported(f"`{name}` of a type whose kind is not known")
    return scalar(ir.Integer(answers[name], type_ if name in ("huge", "bit_size") else integer))


def _selected_kind(name: str, given: dict[str, Value], integer: ir.Type) -> Value:
    asked = {keyword: constant_of(scalar_of(value)) for keyword, value in given.items()}
    if None in asked.values():
        return scalar(ir.Intrinsic(name, tuple(map(scalar_of, given.values())), integer))
    digits, reach = asked.get("p") or 0, asked.get("r") or 0
    offers = {kind: (0, most) for kind, most in _INTEGER_RANGES.items()}
    if name == "selected_real_kind":
        offers = {4: (6, 37), 8: (15, 307), 10: (18, 4931), 16: (33, 4931)}
    fitting = (kind for kind, offer in offers.items() if digits <= offer[0] and reach <= offer[1])
    return scalar(ir.Integer(next(fitting, -1), integer))
