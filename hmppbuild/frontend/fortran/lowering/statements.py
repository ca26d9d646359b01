"""Statements in sequence, and jumps. What cannot be modelled costs the one statement."""

from __future__ import annotations

from collections.abc import Callable

from hmppbuild import ir
from hmppbuild.frontend.fortran import syntax
from hmppbuild.frontend.fortran.lowering import (
    allocations,
    assignments,
    expressions,
    fallback,
    libraries,
    lifetimes,
    loops,
    mentions,
    references,
    selections,
    transfers,
)
from hmppbuild.frontend.fortran.lowering.arithmetic import ZERO, binary
from hmppbuild.frontend.fortran.lowering.context import Enclosing, FortranContext
from hmppbuild.frontend.fortran.lowering.values import Unsupported
from hmppbuild.frontend.fortran.syntax import Verb
from hmppbuild.ir import Operator


def lower_body(context: FortranContext, body: syntax.Body) -> None:
    for item in body:
        head = item if isinstance(item, syntax.Statement) else item.clauses[0].head
        context.origin = head.origin
        label(context, head.label)
        start, depth = len(context.block), len(context.frame.enclosing)
        try:
            if isinstance(item, syntax.Statement):
                _statement(context, item)
            else:
                _construct(context, item)
        except Unsupported as error:
            del context.block[start:], context.frame.enclosing[depth:]
            context.origin = head.origin
            fallback.opaque(context, error, item)
            if isinstance(item, syntax.Construct):
                _leave_anyhow(context, item)
                loops.outline(context, (item,), str(error))


def _leave_anyhow(context: FortranContext, construct: syntax.Construct) -> None:
    """Keep the ways out of a construct that is not modelled, and the labels in it."""
    for piece in mentions.pieces_in(construct):
        if isinstance(piece, syntax.Construct):
            label(context, piece.end_label)
        elif isinstance(piece, syntax.Statement):
            if piece is not construct.clauses[0].head:
                label(context, piece.label)
            is_local = piece.verb in (Verb.EXIT, Verb.CYCLE) and not _target(context, piece)
            if piece.verb in (Verb.EXIT, Verb.CYCLE, Verb.RETURN, Verb.STOP) and not is_local:
                taken = context.temporary("unknown", ir.BOOLEAN, is_declared=True)
                with context.nested() as way_out:
                    _statement(context, syntax.Statement(piece.verb, piece.origin, name=piece.name))
                context.emit(ir.If(taken, tuple(way_out), (), context.span))


def label(context: FortranContext, name: str) -> None:
    """Every label is emitted. Those that nothing jumps to are taken out afterwards."""
    if name:
        context.emit(ir.Label(name, context.span))


def enclosed(context: FortranContext, enclosing: Enclosing, body: syntax.Body) -> None:
    context.frame.enclosing.append(enclosing)
    lower_body(context, body)
    context.frame.enclosing.pop()


def tolerant(context: FortranContext, node: syntax.Node, type_: ir.Type) -> ir.Expression:
    """Lower a scalar in a construct's head, which is kept even if the scalar cannot be."""
    start = len(context.block)
    try:
        return expressions.scalar(context, node)
    except Unsupported as error:
        del context.block[start:]
        return fallback.unknown(context, error, node, type_)


def condition(context: FortranContext, node: syntax.Node) -> ir.Expression:
    return tolerant(context, node, ir.BOOLEAN)


def _construct(context: FortranContext, construct: syntax.Construct) -> None:
    head = construct.clauses[0].head
    whole: dict[Verb, Callable[[FortranContext, syntax.Construct], None]] = {
        Verb.DO: loops.do,
        Verb.WHILE: loops.do,
        Verb.CONCURRENT: loops.concurrent,
        Verb.FORALL: loops.forall,
        Verb.WHERE: assignments.where,
        Verb.IF: selections.if_,
        Verb.SELECT_CASE: selections.select_case,
        Verb.SELECT_TYPE: selections.select_type,
        Verb.ASSOCIATE: selections.associate,
        Verb.BLOCK: lifetimes.block,
    }
    if head.verb in (Verb.ASSOCIATE, Verb.SELECT_TYPE, Verb.CONCURRENT, Verb.FORALL):
        names = [each.index.name for each in head.controls if isinstance(each, syntax.Iteration)]
        names += (each.name for each in head.controls if isinstance(each, syntax.Keyword))
        local = mentions.pieces_in(*head.items)
        names += (each.name for each in local if isinstance(each, syntax.Identifier))
        context.note_names(construct, tuple(names))
    if head.verb in loops.KINDS or not (head.name or construct.end_label):
        return whole[head.verb](context, construct)
    number = next(context.frame.numbers)
    context.frame.enclosing.append(
        Enclosing(head.name, number, False, frozenset({construct.end_label}))
    )
    whole[head.verb](context, construct)
    context.frame.enclosing.pop()
    label(context, construct.end_label)
    return label(context, f"end of {head.name} {number}")


def _statement(context: FortranContext, statement: syntax.Statement) -> None:
    match statement.verb:
        case Verb.ASSIGN:
            assignments.assignment(context, statement)
        case Verb.CALL:
            references.call(context, statement.items[0])
        case Verb.POINT:
            allocations.point(context, statement)
        case Verb.ALLOCATE:
            allocations.allocate(context, statement)
        case Verb.DEALLOCATE:
            allocations.deallocate(context, statement)
        case Verb.NULLIFY:
            allocations.nullify(context, statement)
        case Verb.TRANSFER:
            transfers.transfer(context, statement)
        case Verb.GOTO | Verb.ASSIGNED_GOTO | Verb.ARITHMETIC_IF:
            _branch(context, statement)
        case Verb.EXIT | Verb.CYCLE:
            _leave(context, statement)
        case Verb.RETURN | Verb.STOP:
            for item in statement.items:
                node = item.value if isinstance(item, syntax.Keyword) else item
                context.emit(ir.Evaluate(tolerant(context, node, ir.INT), context.span))
            context.emit((ir.Stop if statement.verb is Verb.STOP else ir.Return)(context.span))
        case Verb.ENTRY:
            label(context, f"entry {statement.name}")
        case Verb.UNREAD if not libraries.is_library(statement.name):
            expressions.lower(context, statement.items[0])


def _target(context: FortranContext, statement: syntax.Statement) -> Enclosing | None:
    outwards = reversed(context.frame.enclosing)
    name = statement.name
    return next((each for each in outwards if (each.name == name if name else each.is_loop)), None)


def _leave(context: FortranContext, statement: syntax.Statement) -> None:
    target = _target(context, statement)
    if not target:
        raise Unsupported(f"`{statement.verb.value}` outside the construct that it names")
    if not target.is_loop:
        context.emit(context.goto(f"end of {target.name} {target.id}", written=False))
    else:
        context.emit(
            (ir.Break if statement.verb is Verb.EXIT else ir.Continue)(target.id, context.span)
        )


def _branch(context: FortranContext, statement: syntax.Statement) -> None:
    labels = [item.text for item in statement.items if isinstance(item, syntax.Constant)]
    if not statement.controls:
        context.emit(context.jump(labels[0]))
        return
    value = tolerant(context, statement.controls[0], ir.INT)
    if statement.verb is Verb.ARITHMETIC_IF:
        context.jump_if(binary(Operator.LESS, value, ZERO), labels[0])
        context.jump_if(binary(Operator.EQUAL, value, ZERO), labels[1])
        context.emit(context.jump(labels[2]))
        return
    choices = list(enumerate(labels, 1))
    if statement.verb is Verb.ASSIGNED_GOTO:
        choices = [(int(each), each) for each in labels or sorted(context.frame.assigned)]
    for number, name in choices:
        context.jump_if(binary(Operator.EQUAL, value, ir.Integer(number, ir.INT)), name)
