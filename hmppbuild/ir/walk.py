"""Traversals, in source order."""

from collections.abc import Iterator

from hmppbuild.ir import expressions as e
from hmppbuild.ir import statements as s
from hmppbuild.ir.variables import Storage, Variable


def blocks_of(statement: s.Statement) -> tuple[s.Block, ...]:
    match statement:
        case s.If():
            return statement.then, statement.otherwise
        case s.Loop(control=s.Tested() as control):
            return control.start, control.before, statement.body, control.after
        case s.Loop() | s.Switch():
            return (statement.body,)
    return ()


def statements_in(block: s.Block) -> Iterator[s.Statement]:
    """Yield the statements of a block at every depth, each before those inside it."""
    pending = list(reversed(block))
    while pending:
        statement = pending.pop()
        yield statement
        if type(statement) is not s.Assign:
            for inner in reversed(blocks_of(statement)):
                pending.extend(reversed(inner))


def calls_in(block: s.Block) -> list[s.Call]:
    return [statement for statement in statements_in(block) if isinstance(statement, s.Call)]


def expressions_of(statement: s.Statement) -> tuple[e.Expression, ...]:
    """Return the statement's own expressions, its targets included."""
    found: tuple[e.Expression | str | None, ...] = ()
    match statement:
        case s.Assign():
            found = statement.target, statement.value
        case s.Evaluate() | s.Switch():
            found = (statement.value,)
        case s.Call():
            found = statement.callee, *statement.arguments, statement.result
        case s.If():
            found = (statement.condition,)
        case s.Loop(control=s.Tested() as test):
            found = (test.condition,)
        case s.Loop(control=s.Counted() as count):
            found = count.index, count.first, count.last, count.step
        case s.InputOutput():
            found = *statement.reads, *statement.writes
        case s.Reshape():
            found = (statement.target,)
        case s.Associate():
            found = statement.pointer, statement.target
        case s.Opaque():
            found = statement.places
    return tuple(item for item in found if item is not None and not isinstance(item, str))


def operands_of(expression: e.Expression) -> tuple[e.Expression, ...]:
    match expression:
        case e.Binary():
            return expression.left, expression.right
        case e.Index(subscript=e.Triplet() as section):
            ends = section.first, section.last, section.step
            return expression.array, *(end for end in ends if end is not None)
        case e.Index(subscript=subscript) if not isinstance(subscript, e.Triplet):
            return expression.array, subscript
        case e.Member():
            return (expression.record,)
        case e.Dereference():
            return (expression.pointer,)
        case e.AddressOf():
            return (expression.place,)
        case e.Unary() | e.Convert():
            return (expression.operand,)
        case e.Select():
            return expression.condition, expression.then, expression.otherwise
        case e.Intrinsic():
            return expression.arguments
        case e.Bound():
            return (expression.array,)
        case e.Arbitrary():
            return expression.operands
    return ()


def subexpressions(expression: e.Expression) -> Iterator[e.Expression]:
    """Yield an expression and all that it is made of."""
    pending = [expression]
    while pending:
        current = pending.pop()
        yield current
        if type(current) is not e.Name and type(current) is not e.Integer:
            pending.extend(reversed(operands_of(current)))


def parts_of(block: s.Block) -> Iterator[e.Expression]:
    """Yield every expression at every depth, each before those that it is made of."""
    for statement in statements_in(block):
        for expression in expressions_of(statement):
            yield from subexpressions(expression)


def variables_in(*expressions: e.Expression) -> set[Variable]:
    parts = (part for expression in expressions for part in subexpressions(expression))
    return {part.variable for part in parts if isinstance(part, e.Name)}


def is_temporary(place: e.Place) -> bool:
    return isinstance(place, e.Name) and place.variable.storage is Storage.TEMPORARY


def live_statements(block: s.Block) -> Iterator[s.Statement]:
    """As `statements_in`, without the branches that a constant rules out and no label is in."""
    for statement in block:
        yield statement
        blocks = blocks_of(statement)
        if isinstance(statement, s.If) and isinstance(statement.condition, e.Integer):
            taken, dead = blocks if statement.condition.value else reversed(blocks)
            is_entered = any(isinstance(each, s.Label | s.Case) for each in statements_in(dead))
            blocks = blocks if is_entered else (taken,)
        for inner in blocks:
            yield from live_statements(inner)
