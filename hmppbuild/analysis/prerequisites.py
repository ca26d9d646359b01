"""The pointers, allocatables and optional arguments that have to exist for code to run."""

from collections.abc import Iterator

from hmppbuild import ir
from hmppbuild.ir.arithmetic import bare
from hmppbuild.ir.walk import (
    expressions_of,
    operands_of,
    statements_in,
    subexpressions,
    variables_in,
)

_JUMPS = ir.Goto | ir.Break | ir.Continue | ir.Return | ir.Stop
_INQUIRIES = "allocated", "associated"


def is_allocatable(place: ir.Expression) -> bool:
    if isinstance(place, ir.Name):
        return place.variable.allocatable
    return isinstance(place, ir.Member) and getattr(place.type, "descriptor", False)


def is_chosen_record(place: ir.Expression) -> bool:
    """Whether it is one of an array of records, by a subscript that may be out of bounds."""
    if not (isinstance(place, ir.Index) and isinstance(place.type, ir.RecordType)):
        return False
    subscripts = (part.subscript for part in subexpressions(place) if isinstance(part, ir.Index))
    return any(not isinstance(each, ir.Triplet) and variables_in(each) for each in subscripts)


def prerequisites(expression: ir.Expression) -> Iterator[ir.Place]:
    """All that it may need. Only its type's definition tells whether a scalar member counts."""
    return (place for part in subexpressions(expression) for place in _needed_by(part))


def used_at_start(block: ir.Block) -> set[ir.Place]:
    """What a valid program certainly has if it gets to a block, as that goes on to use it."""
    found: set[ir.Place] = set()
    for statement in block:
        found |= _used_by(statement)
        inner = list(statements_in((statement,)))
        is_made = any(isinstance(each, ir.Reshape | ir.Associate) for each in inner)
        if is_made or any(isinstance(each, _JUMPS) for each in inner):
            break
    return found


def shown_by(statement: ir.Statement, block: int | None) -> set[ir.Place]:
    """What exists once a statement has run, or with `block` inside that one of its blocks."""
    found = _used_by(statement)
    match statement:
        case ir.Reshape(kind=ir.ReshapeKind.ALLOCATE | ir.ReshapeKind.ASSIGNMENT):
            found.add(statement.target)
        case ir.Reshape() | ir.Associate():
            return set()
        case ir.Assign(target=target):
            found.discard(target)
        case ir.If(condition=condition) if block is not None:
            found.update(_tested(condition, holds=block == 0))
        case ir.If(condition=condition, then=(*_, last)) if isinstance(last, _JUMPS):
            found.update(() if statement.otherwise else _tested(condition, holds=False))
    return found


def _needed_by(part: ir.Expression) -> Iterator[ir.Place]:
    match part:
        case ir.Dereference(pointer=pointer):
            while isinstance(pointer, ir.Convert | ir.Binary):
                pointer = operands_of(pointer)[0]
            if isinstance(pointer, ir.Place) and isinstance(pointer.type, ir.PointerType):
                yield pointer
        case ir.Index(array=base) | ir.Member(record=base) | ir.Bound(array=base):
            yield from [base] * is_allocatable(base)
            is_scalar = isinstance(part, ir.Member) and not isinstance(
                part.type, ir.ArrayType | ir.PointerType
            )
            if isinstance(part, ir.Place) and (is_scalar or is_chosen_record(part)):
                yield part
        case ir.Name(variable=variable):
            yield from [part] * (
                variable.optional or (variable.allocatable and not ir.rank_of(part.type))
            )


def _used_by(statement: ir.Statement) -> set[ir.Place]:
    """An array statement's operands exist even if it has no element."""
    own = [statement]
    if isinstance(statement, ir.Loop) and statement.kind is ir.LoopKind.ARRAY:
        own += (s for s in statements_in(statement.body) if isinstance(s, ir.Assign))
    elif isinstance(statement, ir.Loop) and isinstance(statement.control, ir.Tested):
        is_first = statement.kind is not ir.LoopKind.DO_WHILE
        own = [*statement.control.start, *statement.control.before, *own] * is_first
    elif isinstance(statement, ir.Opaque | ir.Reshape | ir.Associate):
        own = []
    return {place for each in own for part in expressions_of(each) for place in _surely(part)}


def _surely(expression: ir.Expression) -> Iterator[ir.Place]:
    """Leave out what may be skipped, and what may be passed on or asked about while absent."""
    operands = operands_of(expression)
    match expression:
        case ir.Intrinsic(name=name) if name in _INQUIRIES:
            return
        case ir.AddressOf(place=ir.Name() | ir.Dereference(pointer=ir.Name())):
            return
        case ir.AddressOf(place=ir.Dereference(pointer=ir.Member() as pointer)):
            operands = (pointer,)
        case ir.Select(condition=first) | ir.Binary(ir.Operator.AND | ir.Operator.OR, first):
            operands = (first,)
    yield from _needed_by(expression)
    for operand in operands:
        yield from _surely(operand)


def _tested(condition: ir.Expression, *, holds: bool) -> Iterator[ir.Place]:
    """What exists if a condition has that value."""
    match condition:
        case ir.Convert(operand=operand):
            yield from _tested(operand, holds=holds)
        case ir.Unary(operator=ir.UnaryOperator.NOT, operand=operand):
            yield from _tested(operand, holds=not holds)
        case ir.Binary(operator=operator, left=left, right=right):
            if operator is (ir.Operator.AND if holds else ir.Operator.OR):
                yield from (*_tested(left, holds=holds), *_tested(right, holds=holds))
            elif operator in (ir.Operator.EQUAL, ir.Operator.NOT_EQUAL) and _is_zero(right):
                yield from _tested(left, holds=holds == (operator is ir.Operator.NOT_EQUAL))
        case ir.Intrinsic(name="allocated", arguments=(argument,)) if holds:
            array = argument.array if isinstance(argument, ir.Bound) else argument
            yield from [array] if isinstance(array, ir.Place) else ()
        case ir.AddressOf(place=ir.Name() as name) if holds and not name.variable.allocatable:
            yield name
        case ir.Name() | ir.Member() | ir.Index() if holds:
            yield from [condition] * isinstance(condition.type, ir.PointerType)


def _is_zero(value: ir.Expression) -> bool:
    value = bare(value)
    return isinstance(value, ir.Integer) and value.value == 0
