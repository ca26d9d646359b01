"""Access paths: storage named by the way to it from a variable, with the subscripts left out."""

from enum import Enum

from hmppbuild.ir import expressions as e
from hmppbuild.ir.records import record
from hmppbuild.ir.types import ArrayType, IntegerType, PointerType, RecordType, Type, scalar_of
from hmppbuild.ir.variables import Variable
from hmppbuild.ir.walk import operands_of, subexpressions


class Move(Enum):
    """A step of an access path that names no member."""

    TARGET = "*"
    """From a pointer to what it designates."""
    ELEMENT = "[]"
    """From an array's start to any of its elements. It is left out for the first one."""

    __hash__ = object.__hash__  # An enum's own is written in Python.


@record
class MemberStep:
    """The step from a record to one of its members."""

    record: str
    name: str
    type: Type
    cell: str | None = None
    """As in `Member`."""

    def __hash__(self) -> int:
        return hash(self.name)


class Source(Enum):
    """Where a pointer that starts at no variable or function comes from."""

    INTEGER = "integer"
    """It is converted from an integer."""
    UNKNOWN = "unknown"


@record
class AccessPath:
    """`s->rows[i][j]` is `s`, TARGET, `rows`, TARGET, ELEMENT, TARGET, ELEMENT."""

    root: Variable | e.FunctionAddress | Source | int
    """A number occurs only in a function's summary, for the value of its argument there."""
    steps: tuple[Move | MemberStep, ...] = ()

    def __hash__(self) -> int:
        return hash((self.root, self.steps))

    def then(self, step: Move | MemberStep) -> "AccessPath":
        repeated = step is Move.ELEMENT and self.steps[-1:] == (step,)
        return self if repeated else AccessPath(self.root, (*self.steps, step))


def paths_of(place: e.Place) -> list[AccessPath]:
    """The storage that a place may be."""
    match place:
        case e.Name():
            return [AccessPath(place.variable)]
        case e.Index():
            paths = paths_of(place.array)
            return paths if _is_first(place) else [path.then(Move.ELEMENT) for path in paths]
        case e.Member():
            record_type = scalar_of(place.record.type)
            name = record_type.name if isinstance(record_type, RecordType) else ""
            step = MemberStep(name, place.name, _without_bounds(place.type), place.cell)
            return [path.then(step) for path in paths_of(place.record)]
        case e.Dereference():
            return targets_of(place.pointer)


def targets_of(pointer: e.Expression) -> list[AccessPath]:
    """The storage that a pointer's value may designate. A null pointer or a string has none."""
    match pointer:
        case e.AddressOf():
            return paths_of(pointer.place)
        case e.FunctionAddress():
            return [AccessPath(pointer)]
        case e.Integer() | e.Literal():
            return []
        case e.Name() | e.Index() | e.Member() | e.Dereference():
            return [path.then(Move.TARGET) for path in paths_of(pointer)]
        case e.Binary(right=e.Integer(value=0)) if isinstance(pointer.left.type, PointerType):
            return targets_of(pointer.left)
        case e.Binary() if isinstance(pointer.left.type, PointerType):
            return [path.then(Move.ELEMENT) for path in targets_of(pointer.left)]
        case e.Select():
            return targets_of(pointer.then) + targets_of(pointer.otherwise)
        case e.Convert(operand=operand) if isinstance(operand.type, IntegerType):
            return _from_integer(operand)
        case e.Convert():
            return targets_of(pointer.operand)
    inner = (part for part in operands_of(pointer) if isinstance(part.type, PointerType))
    moved = [path.then(Move.ELEMENT) for part in inner for path in targets_of(part)]
    return moved or [AccessPath(Source.UNKNOWN)]


def _from_integer(number: e.Expression) -> list[AccessPath]:
    """An address that is rounded within one expression keeps its object."""
    parts = list(subexpressions(number))
    rounded = [
        path.then(Move.ELEMENT)
        for part in parts
        if isinstance(part, e.Convert) and isinstance(part.operand.type, PointerType)
        for path in targets_of(part.operand)
    ]
    stored = any(
        isinstance(part, e.Place) and isinstance(part.type, IntegerType) and part.type.size == 8
        for part in parts
    )
    return rounded + [AccessPath(Source.INTEGER)] * stored


def _is_first(element: e.Index) -> bool:
    array, subscript = element.array.type, element.subscript
    if isinstance(subscript, e.Triplet):
        return subscript == e.Triplet(None, None, None)
    lower = array.lower if isinstance(array, ArrayType) else None
    return (
        isinstance(subscript, e.Integer)
        and isinstance(lower, e.Integer)
        and subscript.value == lower.value
    )


def _without_bounds(type_: Type) -> Type:
    """Bounds name variables of one function, and a path may be carried to others."""
    if isinstance(type_, ArrayType):
        return ArrayType(scalar_of(type_), None, None)
    return PointerType(_without_bounds(type_.target)) if isinstance(type_, PointerType) else type_
