"""Operators. Side effects become statements, in an order that C allows."""

from pycparser import c_ast

from hmppbuild import ir
from hmppbuild.frontend.c import arithmetic, literals, places
from hmppbuild.frontend.c import types as c
from hmppbuild.frontend.c.arithmetic import constant, converted
from hmppbuild.frontend.c.context import NOTHING, CContext, Operand
from hmppbuild.frontend.c.failure import UnreadableError
from hmppbuild.frontend.c.nodes import EXPRESSIONS, LabelAddress, Node, StatementExpression
from hmppbuild.frontend.c.places import read, value


def discard(cx: CContext, node: Node) -> None:
    """Lower an expression whose value is not used."""
    operand = cx.operand(node, is_used=False)
    if operand is not NOTHING and not isinstance(operand.type, c.CArray | c.CFunction):
        _drop(cx, read(cx, operand), node)


def _drop(cx: CContext, operand: Operand, node: Node) -> None:
    if operand is not NOTHING and not isinstance(operand.expression, ir.Integer | ir.Literal):
        cx.emit(ir.Evaluate(operand.expression, cx.span(node.coord)))


def literal(cx: CContext, node: Node) -> Operand:
    if node.type == "string":
        return literals.string(cx.target, node.value)
    return literals.number(cx.target, node.value)


def assignment(cx: CContext, node: Node, is_used: bool) -> Operand:
    # The value comes first: a call in it may change what the target's subscripts read.
    new = value(cx, node.rvalue)
    target = _lvalue(cx, node.lvalue)
    if node.op != "=":
        new = arithmetic.binary(cx, node.op[:-1], read(cx, target), new)
    stored = places.store(cx, target, new, cx.span(node.coord), is_used)
    return stored if is_used else NOTHING


def _lvalue(cx: CContext, node: Node) -> Operand:
    if isinstance(node, c_ast.UnaryOp) and node.op in ("real", "imag"):
        whole = cx.operand(node.expr)
        if isinstance(whole.type, c.Arithmetic):
            half, span = constant(node.op == "imag", cx.target.int), cx.span(node.coord, spelt=True)
            return places.part(cx, whole, cx.target.real(whole.type), half, span)
    return cx.operand(node)


def unary(cx: CContext, node: Node, is_used: bool) -> Operand:
    match node.op:
        case "*":
            return places.pointee(cx, cx.operand(node.expr), cx.span(node.coord, spelt=True))
        case "&":
            return places.address(cx, _lvalue(cx, node.expr))
        case "++" | "--" | "p++" | "p--":
            return _step(cx, node, is_used)
        case "sizeof" | "alignof":
            return _measure(cx, node)
        case "real" | "imag":
            whole = value(cx, node.expr)
            if not isinstance(whole.type, c.Arithmetic):
                raise UnreadableError(f"the operand of `__{node.op}__` is not a number")
            half = cx.target.real(whole.type)
            return Operand(ir.Intrinsic(f"c{node.op}", (whole.expression,), half.lowered), half)
    return arithmetic.unary(cx, node.op, value(cx, node.expr))


def _step(cx: CContext, node: Node, is_used: bool) -> Operand:
    target = _lvalue(cx, node.expr)
    old = read(cx, target)
    wants_old = is_used and node.op[0] == "p"
    if wants_old:
        old = places.held(cx, old, places.place_of(target).span)
    new = arithmetic.binary(cx, node.op[-1], old, constant(1, cx.target.int))
    stored = places.store(cx, target, new, cx.span(node.coord), is_used and not wants_old)
    return old if wants_old else stored if is_used else NOTHING


def type_of_either(cx: CContext, node: Node) -> c.Type:
    """Return the type of the operand of `sizeof` or `typeof`, which runs only if it is variable."""
    if isinstance(node, c_ast.Typename):
        return cx.type_of(node)
    was_evaluated, cx.is_evaluated = cx.is_evaluated, False
    with cx.collecting() as effects:
        type_ = cx.operand(node).type
    cx.is_evaluated = was_evaluated
    if effects and variable_extents(type_):
        raise UnreadableError("a variable-length operand of `sizeof` or `typeof` has side effects")
    return type_


def variable_extents(type_: c.Type) -> list[ir.Expression]:
    extents = []
    while isinstance(type_, c.CArray | c.Pointer):
        if isinstance(type_, c.CArray) and type_.extent and type_.length is None:
            extents.append(type_.extent)
        type_ = type_.element if isinstance(type_, c.CArray) else type_.target
    return extents


def _evaluate_extents(cx: CContext, type_: c.Type, node: Node) -> None:
    """Make the reads in a type name show, since no `Declare` stands for them."""
    for extent in variable_extents(type_):
        cx.emit(ir.Evaluate(extent, cx.span(node.coord)))


def _measure(cx: CContext, node: Node) -> Operand:
    type_, size_t = type_of_either(cx, node.expr), cx.target.size_t
    is_type = isinstance(node.expr, c_ast.Typename)
    if node.op == "alignof":
        alignment = cx.target.alignment_of(type_) if is_type else None
        unknown = Operand(ir.Arbitrary((), size_t.lowered), size_t)
        return constant(alignment, size_t) if alignment else unknown
    if (size := cx.target.size_of(type_)) is not None:
        return constant(size, size_t)
    if is_type:
        _evaluate_extents(cx, type_, node)
    return Operand(ir.SizeOf(c.lowered(type_), size_t.lowered), size_t)


def cast(cx: CContext, node: Node) -> Operand:
    type_ = c.unqualified(cx.type_of(node.to_type))
    if c.is_void(type_):
        discard(cx, node.expr)
        return NOTHING
    _evaluate_extents(cx, type_, node)
    operand = value(cx, node.expr)
    if isinstance(type_, c.Arithmetic) and c.is_integer(type_) and type_ != cx.target.bool:
        text = operand.expression.text if isinstance(operand.expression, ir.Literal) else ""
        if text.replace(".", "", 1).lower().replace("e", "", 1).isdigit() and float(text) < 2**31:
            return constant(int(float(text)), type_)
    return converted(operand, type_)


def binary(cx: CContext, node: Node, is_used: bool) -> Operand:
    left = value(cx, node.left)
    if node.op in ("&&", "||"):
        return _logical(cx, node, arithmetic.truth(left), is_used)
    return arithmetic.binary(cx, node.op, left, value(cx, node.right))


def _logical(cx: CContext, node: Node, left: ir.Expression, is_used: bool) -> Operand:
    deciding = node.op == "||"
    with cx.collecting() as effects:
        if is_used:
            right = arithmetic.truth(value(cx, node.right))
        else:
            discard(cx, node.right)
    if is_used and isinstance(left, ir.Integer) and not effects:
        if left.value == deciding:
            return constant(deciding, cx.target.int)
        is_constant = isinstance(right, ir.Integer)
        return Operand(arithmetic.retyped(right, ir.INT) if is_constant else right, cx.target.int)
    if is_used and not effects:
        return Operand(ir.Binary(ir.Operator(node.op), left, right, ir.BOOLEAN), cx.target.int)
    span = cx.span(node.coord)
    decided: ir.Block = ()
    result = NOTHING
    if is_used:
        temporary = cx.temporary(cx.target.bool, span)
        effects.append(ir.Assign(temporary, right, span))
        decided = (ir.Assign(temporary, ir.Integer(int(deciding), ir.BOOLEAN), span),)
        result = Operand(temporary, cx.target.int)
    then, otherwise = (decided, tuple(effects)) if deciding else (tuple(effects), decided)
    cx.emit(ir.If(left, then, otherwise, span))
    return result


def conditional(cx: CContext, node: Node, is_used: bool) -> Operand:
    span = cx.span(node.coord)
    test = value(cx, node.cond)
    if node.iftrue is None:
        test = places.held(cx, test, span)
    arms, blocks = [], []
    for arm in (node.iftrue, node.iffalse):
        with cx.collecting() as block:
            if arm is not None and not is_used:
                discard(cx, arm)
            arms.append(NOTHING if not is_used else test if arm is None else value(cx, arm))
        blocks.append(block)

    type_ = _merged_type(cx, *arms)
    condition = test.expression
    result = NOTHING
    if c.is_void(type_):
        for arm, block in zip(arms, blocks, strict=True):
            block += [] if arm is NOTHING else [ir.Evaluate(arm.expression, span)]
    else:
        values = [converted(arm, type_).expression for arm in arms]
        if isinstance(condition, ir.Integer) and not blocks[not condition.value]:
            return Operand(values[not condition.value], type_)
        if not any(blocks):
            return Operand(ir.Select(condition, values[0], values[1], values[0].type), type_)
        temporary = cx.temporary(type_, span)
        for chosen, block in zip(values, blocks, strict=True):
            block.append(ir.Assign(temporary, chosen, span))
        result = Operand(temporary, type_)
    cx.emit(ir.If(condition, tuple(blocks[0]), tuple(blocks[1]), span))
    return result


def _merged_type(cx: CContext, one: Operand, other: Operand) -> c.Type:
    if c.is_void(one.type) or c.is_void(other.type):
        return c.VOID
    if isinstance(one.type, c.Arithmetic) and isinstance(other.type, c.Arithmetic):
        return arithmetic.common_type(cx, one.type, other.type)
    if not (isinstance(one.type, c.Pointer) and isinstance(other.type, c.Pointer)):
        return other.type if isinstance(one.type, c.Arithmetic) else one.type
    for null, kept in ((one, other), (other, one)):
        if isinstance(null.expression, ir.Integer) and null.type == c.Pointer(c.VOID):
            return kept.type
    targets = one.type.target, other.type.target
    target = targets[0] if c.compatible(*map(c.unqualified, targets)) else c.VOID
    return c.Pointer(c.qualified(target, targets[0].qualifiers | targets[1].qualifiers))


def comma(cx: CContext, node: Node, is_used: bool) -> Operand:
    for item in node.exprs[:-1]:
        discard(cx, item)
    if is_used:
        return value(cx, node.exprs[-1])
    discard(cx, node.exprs[-1])
    return NOTHING


def generic_selection(cx: CContext, node: Node, is_used: bool) -> Operand:
    type_ = c.unqualified(c.decayed(cx.unevaluated(node.expr).type))
    if type_ == c.UNKNOWN:
        raise UnreadableError("`_Generic` selects on a type that is not known")
    for association in sorted(node.associations, key=lambda item: item.type is None):
        if association.type is None or c.compatible(type_, cx.type_of(association.type)):
            return cx.operand(association.expr, is_used)
    raise UnreadableError("no association of a `_Generic` matches")


def statement_expression(cx: CContext, node: StatementExpression, is_used: bool) -> Operand:
    *items, last = node.items or [None]
    result = NOTHING
    with cx.scoped(node.coord):
        for item in items:
            cx.statement(item)
        while isinstance(last, c_ast.Label):
            cx.statement(c_ast.Label(last.name, None, last.coord))
            last = last.stmt
        if is_used and isinstance(last, EXPRESSIONS):
            result = value(cx, last)
            if not c.is_void(result.type):
                result = places.held(cx, result, cx.span(last.coord))
        else:
            cx.statement(last)
    return result


def label_address(cx: CContext, node: LabelAddress) -> Operand:
    label = cx.scope.find_label(node.name)
    cx.frame.taken_labels.append(label)
    cx.frame.jumps.add(label)
    pointer = c.Pointer(c.VOID)
    return Operand(ir.Literal(f"&&{label}", c.lowered(pointer)), pointer)
