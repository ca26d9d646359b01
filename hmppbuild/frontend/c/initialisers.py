"""Initialisers, and the compound literals that hold one."""

from collections.abc import Iterator

from pycparser import c_ast

from hmppbuild import ir
from hmppbuild.frontend.c import arithmetic, literals, places
from hmppbuild.frontend.c import types as c
from hmppbuild.frontend.c.context import CContext, Operand
from hmppbuild.frontend.c.nodes import CaseRange, Node


def completed(cx: CContext, type_: c.Type, initialiser: Node) -> c.Type:
    """Give `a[]` the length of its initialiser, unless left-out braces put that in doubt."""
    if not isinstance(type_, c.CArray) or type_.extent is not None or initialiser is None:
        return type_
    items = initialiser.exprs if isinstance(initialiser, c_ast.InitList) else [initialiser]
    if len(items) == 1 and _is_string(items[0]) and c.is_integer(type_.element):
        text = literals.string(cx.target, items[0].value).type
        return c.CArray(type_.element, text.extent if isinstance(text, c.CArray) else None)
    length = position = 0
    for item in items:
        if isinstance(item, c_ast.NamedInitializer):
            index = getattr(item.name[0], "expr", None)
            last = places.value(
                cx, index.last if isinstance(index, CaseRange) else index
            ).expression
            if not isinstance(last, ir.Integer) or len(item.name) > 1:
                return type_
            position, item = last.value, item.expr
        if not _fills_one(type_.element, item):
            return type_
        position += 1
        length = max(length, position)
    return c.CArray(type_.element, ir.Integer(length, ir.INT))


def _is_string(node: Node) -> bool:
    return isinstance(node, c_ast.Constant) and node.type == "string"


def _fills_one(element: c.Type, item: Node) -> bool:
    if isinstance(item, c_ast.InitList) or isinstance(element, c.Arithmetic | c.Pointer):
        return True
    return isinstance(element, c.CArray) and c.is_integer(element.element) and _is_string(item)


def initial_value(cx: CContext, type_: c.Type, initialiser: Node) -> Operand:
    type_ = c.unqualified(type_)
    if isinstance(type_, c.Arithmetic | c.Pointer):
        leaf = next(_leaves(initialiser), None)
        operand = places.value(cx, leaf) if leaf else arithmetic.constant(0, cx.target.int)
        return arithmetic.converted(operand, type_)
    if not isinstance(initialiser, c_ast.InitList) and not isinstance(type_, c.CArray):
        return arithmetic.converted(places.value(cx, initialiser), type_)
    # Tables can be long, and their numbers say nothing about what is read.
    leaves = (leaf for leaf in _leaves(initialiser) if getattr(leaf, "type", None) != "number")
    operands = tuple(places.value(cx, leaf).expression for leaf in leaves)
    return Operand(ir.Arbitrary(operands, c.lowered(type_)), type_)


def _leaves(initialiser: Node) -> Iterator[Node]:
    pending = [initialiser]
    while pending:
        node = pending.pop()
        if isinstance(node, c_ast.InitList):
            pending += reversed(node.exprs)
        elif isinstance(node, c_ast.NamedInitializer):
            pending.append(node.expr)
        else:
            yield node


def compound_literal(cx: CContext, node: Node) -> Operand:
    span = cx.span(node.coord, spelt=True)
    type_ = completed(cx, cx.type_of(node.type), node.init)
    item = cx.local("<literal>", type_, ir.Storage.TEMPORARY)
    item.is_addressable = True
    literal = places.named(cx, item, span)
    cx.emit(ir.Declare(cx.symbols.variable(item), span))
    places.store(cx, literal, initial_value(cx, type_, node.init), span, is_used=False)
    return literal
