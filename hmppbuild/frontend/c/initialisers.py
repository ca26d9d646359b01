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
    values = [
        None if getattr(leaf, "type", None) == "number" else places.value(cx, leaf)
        for leaf in _leaves(initialiser)
    ]
    operands = tuple(value.expression for value in values if value)
    parts: tuple[ir.Initialised, ...] | None = ()
    if isinstance(initialiser, c_ast.InitList) and any(map(may_hold_address, operands)):
        try:
            parts = tuple(_parts(cx, type_, initialiser, iter(values), ()))
        except LookupError:
            parts = None
    return Operand(ir.Arbitrary(operands, c.lowered(type_), parts), type_)


def may_hold_address(value: ir.Expression) -> bool:
    return not (isinstance(value, ir.Integer) or isinstance(value.type, ir.FloatType))


_Path = tuple[str | int | None, ...]
_Cursor = list[tuple[c.Type, int]]
"""The aggregates that one pair of braces has entered, each with the position reached in it."""


def _parts(
    cx: CContext, type_: c.Type, braces: Node, values: Iterator[Operand | None], path: _Path
) -> Iterator[ir.Initialised]:
    """Pair values with parts, as C99's 6.7.8 says. Raises `LookupError` if that is in doubt."""
    cursor: _Cursor = [(type_, 0)]
    for item in braces.exprs:
        if isinstance(item, c_ast.NamedInitializer):
            cursor, item = _designated(cx, type_, item.name), item.expr
        if isinstance(item, c_ast.InitList):
            inner = (*path, *(_part(*step)[0] for step in cursor))
            yield from _parts(cx, _part(*cursor[-1])[1], item, values, inner)
        else:
            value = next(values)
            while not _fills(part := _part(*cursor[-1])[1], item, value):
                cursor.append((part, 0))
            if value and may_hold_address(value.expression):
                inner = (*path, *(_part(*step)[0] for step in cursor))
                yield ir.Initialised(inner, value.expression)
        while len(cursor) > 1 and _is_last(*cursor[-1]):
            cursor.pop()
        cursor[-1] = cursor[-1][0], cursor[-1][1] + 1


def _fields(record: c.Record) -> list[c.CField]:
    """The members that take a value, which a bit-field without a name does not."""
    fields = (record.definition.fields or {}).values()
    return [field for field in fields if field.bits is None or not field.name.isdigit()]


def _part(aggregate: c.Type, position: int) -> tuple[str | int, c.Type]:
    if isinstance(aggregate, c.CArray):
        return position, aggregate.element
    if not isinstance(aggregate, c.Record):
        raise LookupError
    field = _fields(aggregate)[position]
    return field.name, field.type


def _is_last(aggregate: c.Type, position: int) -> bool:
    if isinstance(aggregate, c.Record):
        return aggregate.definition.is_union or position + 1 == len(_fields(aggregate))
    return isinstance(aggregate, c.CArray) and position + 1 == aggregate.length


def _fills(part: c.Type, item: Node, value: Operand | None) -> bool:
    """Tell whether a value is for all of a part, and not for its first member or element."""
    return _fills_one(part, item) or (value is not None and value.type == c.unqualified(part))


def _designated(cx: CContext, type_: c.Type, designators: list[Node]) -> _Cursor:
    cursor: _Cursor = []
    for designator in designators:
        index = getattr(designator, "expr", None)
        if index is None and isinstance(type_, c.Record):
            for field in c.path_to(type_.definition, designator.name):
                assert isinstance(type_, c.Record)
                cursor.append((type_, _fields(type_).index(field)))
                type_ = field.type
            continue
        if index is None or isinstance(index, CaseRange):
            raise LookupError
        if not isinstance(position := places.value(cx, index).expression, ir.Integer):
            raise LookupError
        cursor.append((type_, position.value))
        type_ = _part(*cursor[-1])[1]
    return cursor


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
