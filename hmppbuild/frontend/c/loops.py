"""`for`, `while` and `do`."""

from dataclasses import replace

from pycparser import c_ast

from hmppbuild import ir
from hmppbuild.frontend import annotations
from hmppbuild.frontend.c import places
from hmppbuild.frontend.c.context import CContext, JumpTarget
from hmppbuild.frontend.c.expressions import discard
from hmppbuild.frontend.c.nodes import Extent, Node
from hmppbuild.ir.walk import statements_in

ALWAYS = ir.Integer(1, ir.BOOLEAN)
_KINDS = {"for": ir.LoopKind.FOR, "while": ir.LoopKind.WHILE, "do": ir.LoopKind.DO_WHILE}


def loop(cx: CContext, node: Node) -> None:
    with cx.scoped(node.coord):
        with cx.collecting() as start:
            cx.statement(getattr(node, "init", None))
        with cx.collecting() as before:
            condition = places.value(cx, node.cond).expression if node.cond else ALWAYS
        is_false = isinstance(condition, ir.Integer) and not condition.value and not before
        if is_false and isinstance(node, c_ast.DoWhile):
            _once(cx, node)
            return
        with cx.collecting() as after:
            if getattr(node, "next", None):
                discard(cx, node.next)
        number = cx.frame.new_id()
        with cx.collecting() as body:
            _body(cx, node, JumpTarget(number, len(cx.frame.cleanups)))
        control = ir.Tested(tuple(start), tuple(before), condition, tuple(after))
        if cx.options.wraps and not isinstance(node, c_ast.DoWhile):
            control = _without_wrapping(cx, control, tuple(body))
        cx.emit(located_loop(cx, number, node.coord, control, tuple(body)))


def located_loop(
    cx: CContext, number: int, extent: Extent, control: ir.Tested, body: ir.Block
) -> ir.Loop:
    keyword = cx.tokens[extent[0]]
    kind = _KINDS[keyword.value]
    span, header = cx.span(extent), cx.span(_header(cx, extent, kind), spelt=True)
    # No directive can be put before a loop that starts in a macro's body or argument.
    if keyword.origin and (keyword.origin.macro or keyword.origin.argument):
        span, header = replace(span, macro=True), replace(header, macro=True)
    lines = cx.spans.saved(span.file).lines
    silenced = annotations.silenced_rules(lines, span.line, ir.Language.C)
    return ir.Loop(number, kind, control, body, span, header, silenced)


def _header(cx: CContext, extent: Extent, kind: ir.LoopKind) -> Extent:
    """Return `for (...)`, `while (...)`, or the `do` alone."""
    first, last = extent
    depth = 0
    for index in range(first + 1, last + 1) if kind is not ir.LoopKind.DO_WHILE else ():
        depth += (cx.tokens[index].value == "(") - (cx.tokens[index].value == ")")
        if depth <= 0:
            return first, index
    return first, first


def _body(cx: CContext, node: Node, exit_: JumpTarget) -> None:
    cx.frame.breaks.append(exit_)
    cx.frame.continues.append(exit_)
    with cx.scoped():
        cx.statement(node.stmt)
    cx.frame.breaks.pop()
    cx.frame.continues.pop()


def _once(cx: CContext, node: Node) -> None:
    """Lower `do ... while (0)`, which is a block that can be left."""
    label = f"<end {cx.frame.new_id()}>"
    _body(cx, node, exit_ := JumpTarget(label, len(cx.frame.cleanups)))
    if exit_.is_used:
        cx.emit(ir.Label(label, cx.span((node.coord[1], node.coord[1]))))


def _without_wrapping(cx: CContext, control: ir.Tested, body: ir.Block) -> ir.Tested:
    """Under -fwrapv, make the `i++` after `i < n` signed again: it cannot overflow."""
    match control:
        case ir.Tested(
            condition=ir.Binary(test, ir.Name() as index, _),
            after=(
                ir.Assign(
                    target, ir.Convert(ir.Binary(step, ir.Convert(old), ir.Integer(1)))
                ) as assign,
            ),
        ) if target == index == old and test.value + step.value in ("<+", ">-"):
            is_set_elsewhere = any(
                isinstance(item, ir.Label | ir.Case | ir.Opaque)
                or getattr(item, "target", None) == index
                for item in statements_in(body)
            )
            values = (token.value for token in cx.tokens if token.value != "(")
            is_exposed = f" & {index.variable.name} " in " ".join(values)
            is_exposed |= cx.symbols.object_of(index.variable).is_addressable
            is_local = index.variable.storage is ir.Storage.AUTOMATIC
            if is_local and not (is_set_elsewhere or is_exposed):
                value = ir.Binary(step, index, ir.Integer(1, index.type), index.type)
                return replace(control, after=(replace(assign, value=value),))
    return control
