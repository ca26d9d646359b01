"""Expressions. Whatever has an effect is emitted as statements, before the value is used."""

from __future__ import annotations

from hmppbuild import ir
from hmppbuild.frontend.fortran import syntax
from hmppbuild.frontend.fortran.lowering import (
    arithmetic,
    arrays,
    constructors,
    designators,
    references,
    typings,
    values,
)
from hmppbuild.frontend.fortran.lowering.context import FortranContext
from hmppbuild.frontend.fortran.lowering.values import (
    CHARACTER,
    StoredValue,
    Typing,
    Unsupported,
    Value,
)
from hmppbuild.frontend.fortran.syntax import LiteralKind
from hmppbuild.ir import Operator

_ARITHMETIC = {text: Operator(text) for text in ("+", "-", "*", "/", "**")}
_COMPARISONS = {
    text: Operator(text.replace("/", "!")) for text in ("==", "/=", "<", "<=", ">", ">=")
}
_LOGICAL = {
    ".and.": Operator.AND,
    ".or.": Operator.OR,
    ".eqv.": Operator.EQUIVALENT,
    ".neqv.": Operator.NOT_EQUIVALENT,
}
_RADICES = {"b": 2, "o": 8, "z": 16, "x": 16}


def lower(context: FortranContext, node: syntax.Node) -> Value:
    match node:
        case syntax.Identifier():
            return designators.identifier(context, node)
        case syntax.Apply():
            return references.apply(context, node)
        case syntax.Operation():
            return _operation(context, node)
        case syntax.Constant():
            return _constant(context, node)
        case syntax.Component():
            return designators.component(context, lower(context, node.base), node)
        case syntax.Unread():
            raise Unsupported(node.what)
    raise Unsupported("an expression that was not understood")


def scalar(context: FortranContext, node: syntax.Node) -> ir.Expression:
    return values.scalar_of(lower(context, node))


def variable(context: FortranContext, node: syntax.Node) -> StoredValue:
    value = lower(context, node)
    if not isinstance(value, StoredValue):
        raise Unsupported("a value where a variable is expected")
    return value


def _constant(context: FortranContext, node: syntax.Constant) -> Value:
    if node.form is LiteralKind.STRING:
        return values.scalar(ir.Literal(node.text, CHARACTER.type))
    if node.form is LiteralKind.STAR:
        raise Unsupported("a `*` where a value is expected")
    text, _, suffix = node.text.lower().partition("_")
    kind = None
    if suffix:
        named = (
            syntax.Constant(LiteralKind.NUMBER, suffix)
            if suffix.isdecimal()
            else syntax.Identifier(suffix)
        )
        kind = typings.constant(context, named) or -1
    try:
        if node.form is LiteralKind.LOGICAL:
            base, number = "logical", int(text == ".true.")
        elif "'" in text or '"' in text:
            letter = text[0] if text[0] in _RADICES else text[-1]
            digits = text.replace('"', "'").split("'")[1]
            base, number = "integer", int(digits, _RADICES[letter])
            kind = 4 if number < 2**31 else 8 if number < 2**63 else 16
        elif text.isdecimal():
            base, number = "integer", int(text)
        else:
            base = "doubleprecision" if "d" in text else "real"
            typing = typings.intrinsic_typing(base, 16 if "q" in text else kind, context.options)
            text = text.replace("d", "e").replace("q", "e")
            return values.scalar(ir.Literal(text, typing.type), typing)
    except ValueError:
        raise Unsupported(f"the constant `{node.text[:40]}`, which was not understood") from None
    typing = typings.intrinsic_typing(base, kind, context.options)
    return values.scalar(ir.Integer(number, typing.type), typing)


def shared_typing(*operands: Value) -> Typing:
    type_ = operands[0].typing.type
    for operand in operands[1:]:
        type_ = arithmetic.shared_type(type_, operand.typing.type)
    return Typing(type_, guessed=any(operand.typing.guessed for operand in operands))


def _operation(context: FortranContext, node: syntax.Operation) -> Value:
    name = node.operator
    if name in ("[]", "[::]"):
        return constructors.array(context, node)
    if name == "@":
        raise Unsupported("a reference to another image's coarray")
    operands = [lower(context, operand) for operand in node.operands]
    if name == "()":
        return arrays.elementwise(context, operands[0].typing, operands, lambda each: each)
    if name == "(,)":
        return constructors.complex_number(context, operands)
    ranks = {operand.rank for operand in operands} - {0}
    result = _intrinsic_operation(context, name, operands) if len(ranks) <= 1 else None
    return result or references.defined_operation(context, name, operands)


def _intrinsic_operation(context: FortranContext, name: str, operands: list[Value]) -> Value | None:
    numeric = all(operand.typing.is_numeric for operand in operands)
    logical = all(operand.typing.is_logical for operand in operands)
    if len(operands) == 1:
        typing = operands[0].typing
        if numeric and name in ("+", "-"):
            sign = arithmetic.negate if name == "-" else lambda each: each
            return arrays.elementwise(context, typing, operands, sign)
        if logical and name == ".not.":
            return arrays.elementwise(context, typing, operands, arithmetic.logical_not)
        return None
    operator = _LOGICAL.get(name) if logical else None
    if numeric:
        operator = _ARITHMETIC.get(name) or _COMPARISONS.get(name)
    truth = Typing(ir.BOOLEAN, guessed=True)
    if operator:
        typing = truth if name in _COMPARISONS else shared_typing(*operands)
        return arrays.elementwise(
            context, typing, operands, lambda left, right: arithmetic.binary(operator, left, right)
        )
    if all(operand.typing.is_character for operand in operands) and name in ("//", *_COMPARISONS):
        typing = CHARACTER if name == "//" else truth
        return arrays.elementwise(
            context, typing, operands, lambda *each: ir.Intrinsic(name, each, typing.type)
        )
    return None
