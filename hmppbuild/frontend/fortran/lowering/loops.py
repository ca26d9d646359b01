"""DO, DO WHILE, DO CONCURRENT and FORALL."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from hmppbuild import ir
from hmppbuild.frontend.fortran import syntax
from hmppbuild.frontend.fortran.lowering import (
    arrays,
    constructors,
    designators,
    expressions,
    fallback,
    places,
    statements,
)
from hmppbuild.frontend.fortran.lowering.arithmetic import ONE, binary, convert
from hmppbuild.frontend.fortran.lowering.context import Enclosing, FortranContext
from hmppbuild.frontend.fortran.lowering.symbols import DataObject, Foreign, Symbol
from hmppbuild.frontend.fortran.lowering.values import Axis, Typing, Unsupported
from hmppbuild.frontend.fortran.syntax import Verb

TRUE = ir.Integer(1, ir.BOOLEAN)
KINDS = {
    Verb.DO: ir.LoopKind.DO,
    Verb.WHILE: ir.LoopKind.WHILE,
    Verb.CONCURRENT: ir.LoopKind.CONCURRENT,
    Verb.FORALL: ir.LoopKind.FORALL,
}


def span_of(context: FortranContext, construct: syntax.Construct) -> ir.Span:
    span = context.span
    if construct.end_line <= span.end_line:
        return span
    return replace(span, end_line=construct.end_line, end_column=0)


def _body(context: FortranContext, construct: syntax.Construct, number: int) -> None:
    clause = construct.clauses[0]
    end_labels, last_label = {construct.end_label}, ""
    for item in reversed(clause.body):
        head = item if isinstance(item, syntax.Statement) else item.clauses[0].head
        if head.verb is not Verb.CONTINUE:
            last_label = head.label if head.origin.last_line == construct.end_line else ""
            break
        end_labels.add(head.label)
    enclosing = Enclosing(clause.head.name, number, True, frozenset(end_labels), last_label)
    statements.enclosed(context, enclosing, clause.body)


def do(context: FortranContext, construct: syntax.Construct) -> None:
    head, number = construct.clauses[0].head, next(context.frame.numbers)
    node = head.controls[0] if head.controls else None
    kind = ir.LoopKind.DO
    control: ir.Counted | ir.Tested
    if isinstance(node, syntax.Iteration):
        control = _counted(context, _index(context, node.index), node.range)
    else:
        with context.nested() as before:
            condition = statements.condition(context, node) if node else TRUE
        kind, control = ir.LoopKind.WHILE, ir.Tested((), tuple(before), condition, ())
    with context.nested() as body:
        if isinstance(node, syntax.Iteration) and isinstance(control, ir.Counted):
            is_foreign = isinstance(context.lookup(node.index.name), Foreign)
            index = DataObject(control.index.variable, Typing(control.index.type))
            with context.naming({node.index.name: index} if is_foreign else {}):
                _body(context, construct, number)
        else:
            _body(context, construct, number)
    context.loop(number, kind, control, body, span_of(context, construct))


def _index(context: FortranContext, node: syntax.Identifier) -> ir.Name:
    """An index that an unseen module may own is static, and whatever else reads it is opaque."""
    symbol, span = designators.resolve(context, node.name), context.span_of(node)
    if isinstance(symbol, DataObject) and not symbol.rank and "pointer" not in symbol.attributes:
        place = expressions.variable(context, node).place
        if isinstance(place, ir.Name):
            return place
    hosts = symbol.fallback if isinstance(symbol, Foreign) else None
    if (
        isinstance(hosts, DataObject)
        and isinstance(hosts.variable.type, ir.IntegerType)
        and not hosts.hazard
    ):
        return ir.Name(hosts.variable, span)
    if not isinstance(symbol, Foreign) or symbol.places or symbol.fallback:
        raise Unsupported(f"the loop index `{node.name}`, which is not a plain variable")
    variable = ir.Variable(f"unseen::{node.name}", node.name, context.integer, ir.Storage.STATIC)
    return ir.Name(variable, span)


def _counted(context: FortranContext, index: ir.Name, bounds: syntax.RangeSubscript) -> ir.Counted:
    """Bounds that cannot be modelled cost the code around the loop, and not the loop."""
    ends = (
        convert(statements.tolerant(context, end, index.type), index.type) if end else None
        for end in (bounds.first, bounds.last, bounds.step)
    )
    first, last, step = ends
    if not first or not last:
        raise Unsupported("a loop without both of its bounds")
    return ir.Counted(index, first, last, step or convert(ONE, index.type))


class _Header:
    """The indices and the mask of a DO CONCURRENT or a FORALL."""

    def __init__(
        self, context: FortranContext, construct: syntax.Construct, is_repeated: bool
    ) -> None:
        self._context = context
        self._head = head = construct.clauses[0].head
        self._span = span_of(context, construct)
        self.names: dict[str, Symbol] = {}
        self.controls: list[ir.Counted] = []
        self.mask: syntax.Node | None = None
        for node in head.controls:
            if isinstance(node, syntax.Unread):
                raise Unsupported(node.what)
            if not isinstance(node, syntax.Iteration):
                self.mask = node
                continue
            index = constructors.own_index(context, node.index.name, ir.Storage.AUTOMATIC)
            self.names[node.index.name] = index
            self.controls.append(
                _counted(context, ir.Name(index.variable, context.span_of(node.index)), node.range)
            )
        # Every bound is evaluated before the first loop, and the body may change what they read.
        for number, each in enumerate(self.controls):
            if number or is_repeated:
                ends = (arrays.steady(context, end) for end in (each.first, each.last, each.step))
                self.controls[number] = ir.Counted(each.index, *ends)

    def condition(self) -> ir.Expression | None:
        return statements.condition(self._context, self.mask) if self.mask else None

    def nest(self, body: Callable[[int], None]) -> None:
        """Emit the loops. `body` is given the id of the innermost."""
        self._context.origin = self._head.origin
        with self._context.naming(self.names):
            self._nest(self.controls, body, 0)

    def _nest(
        self, controls: Sequence[ir.Counted], body: Callable[[int], None], outer: int
    ) -> None:
        if not controls:
            return body(outer)
        context, number = self._context, next(self._context.frame.numbers)
        context.emit(ir.Declare(controls[0].index.variable, context.span))
        with context.nested() as inner:
            self._nest(controls[1:], body, number)
        kind = KINDS[self._head.verb]
        return context.loop(number, kind, controls[0], inner, self._span)


def _guarded(
    context: FortranContext, condition: ir.Expression | None, body: Callable[[], None]
) -> None:
    with context.nested() as inner:
        body()
    context.block += [ir.If(condition, tuple(inner), (), context.span)] if condition else inner


def concurrent(context: FortranContext, construct: syntax.Construct) -> None:
    header = _Header(context, construct, is_repeated=False)

    def turn(number: int) -> None:
        condition = header.condition()
        with context.naming(_locals(context, construct.clauses[0].head)):
            _guarded(context, condition, lambda: _body(context, construct, number))

    header.nest(turn)


def _locals(context: FortranContext, head: syntax.Statement) -> dict[str, Symbol]:
    names: dict[str, Symbol] = {}
    for item in head.items:
        node = item.value if isinstance(item, syntax.Keyword) else item
        outer = (
            designators.resolve(context, node.name) if isinstance(node, syntax.Identifier) else None
        )
        if not isinstance(outer, DataObject) or not isinstance(node, syntax.Identifier):
            raise Unsupported("a locality list that was not understood")
        variable = context.variable(node.name, outer.variable.type, ir.Storage.AUTOMATIC)
        variable = replace(variable, addressable=outer.variable.addressable)
        names[node.name] = replace(outer, variable=variable)
        span = context.span_of(node)
        context.emit(ir.Declare(variable, span))
        if isinstance(item, syntax.Keyword) and item.name == "local_init":
            context.emit(ir.Assign(ir.Name(variable, span), ir.Name(outer.variable, span), span))
    return names


def _mask_type(controls: Sequence[ir.Counted]) -> ir.Type:
    """Return the type of an array that the indices can subscript, whichever way they run."""
    type_: ir.Type = ir.BOOLEAN
    for each in controls:
        low, high = (binary(op, each.first, each.last) for op in (ir.Operator.MIN, ir.Operator.MAX))
        type_ = ir.ArrayType(type_, low, Axis(low, high).count)
    return type_


def forall(context: FortranContext, construct: syntax.Construct) -> None:
    """Each statement runs over all the indices before the next, under a mask fixed first."""
    body = construct.clauses[0].body
    header = _Header(context, construct, is_repeated=len(body) > 1)
    fixed: ir.Place | None = None
    if (mask := header.mask) and len(body) > 1:
        array = context.temporary("mask", _mask_type(header.controls))
        fixed = place = places.subscripted(
            array, [each.index for each in header.controls], array.span
        )

        def fix(_: int) -> None:
            value = convert(statements.condition(context, mask), ir.BOOLEAN)
            context.emit(ir.Assign(place, value, context.span))

        header.nest(fix)

    def run(item: syntax.Statement | syntax.Construct) -> None:
        def turn(_: int) -> None:
            condition = fixed or header.condition()
            _guarded(context, condition, lambda: statements.lower_body(context, (item,)))

        header.nest(turn)

    for item in body:
        run(item)


def outline(context: FortranContext, body: syntax.Body, what: str | None = None) -> None:
    """Emit a loop for each in some text that is not modelled, so that none goes uncounted.

    Given `what`, each holds an opaque statement. Otherwise they are empty.
    """
    for item in body:
        if isinstance(item, syntax.Statement):
            continue
        head = item.clauses[0].head
        context.origin = head.origin
        with context.nested() as inner:
            if what and head.verb in KINDS:
                fallback.opaque(context, Unsupported(what), item)
            for clause in item.clauses:
                outline(context, clause.body, what)
        if head.verb in KINDS:
            number, control = next(context.frame.numbers), ir.Tested((), (), TRUE, ())
            if what:
                going = context.temporary("unknown", ir.BOOLEAN, is_declared=True)
                control = ir.Tested((), (ir.Opaque(what, (going,), context.span),), going, ())
            context.loop(number, KINDS[head.verb], control, inner, span_of(context, item))
        else:
            context.block += inner
