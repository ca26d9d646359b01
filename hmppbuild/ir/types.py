"""Types, reduced to what decides overlap, wrap-around and traffic. Sizes are in bytes."""

from __future__ import annotations

from dataclasses import field
from typing import TYPE_CHECKING

from hmppbuild.ir.records import record

if TYPE_CHECKING:
    from hmppbuild.ir.expressions import Expression


@record
class IntegerType:
    """An integer, C `char` or enumeration. Signed arithmetic never overflows; unsigned wraps."""

    size: int
    signed: bool = True


@record
class BooleanType:
    """`_Bool`, `logical`, and the result of a comparison. Its value is 0 or 1."""

    size: int = 1


@record
class FloatType:
    """A real or complex floating-point type."""

    size: int
    """Of the whole value: 16 for a double-precision complex."""
    complex: bool = False


@record
class PointerType:
    """The type of an address: a C or Fortran pointer, or an argument passed by reference."""

    target: Type


@record
class ArrayType:
    """One dimension. The slowest is outermost in both languages.

    So C's `a[m][n]` and Fortran's `a(n, m)` are both an array of `m` arrays of `n`. Bounds are
    evaluated once, where the variable is declared; for a parameter, on entry.
    """

    element: Type
    lower: Expression | None
    """0 in C. None where it is set at run time: an allocatable, or a pointer's target."""
    extent: Expression | None
    """None for `[]`, `(*)` and `(:)`."""
    descriptor: bool = False
    """Fortran's `(:)`: the array carries its own shape."""
    strided: bool = field(default=False, compare=False)
    """It need not be contiguous: an assumed-shape array, or a pointer's target."""


@record
class RecordType:
    """A struct, union or derived type. `Unit.members_of` gives its members."""

    name: str
    """The same in every unit for the same type, and different for different types in a unit."""
    size: int | None = None
    declared: str = field(default="", compare=False)
    """A Fortran type's own name. It shares `name` with all the types of its family."""


@record
class RecordMember:
    """A member of a record, as a `Member` expression has it."""

    name: str
    """A number for a C member without a name."""
    type: Type
    cell: str | None = None
    allocatable: bool = False
    private: bool = False
    """Only the module that defines its type can name it."""


@record
class RecordDefinition:
    """The body of a record type."""

    type: RecordType
    members: tuple[RecordMember, ...]
    """In the order of their declarations, after those that it inherits."""
    parent: str = ""
    """The `declared` name of the type that it extends."""
    bindings: tuple[tuple[str, str], ...] = ()
    """The names of its type-bound procedures, inherited ones too, each with a function's key."""


@record
class OpaqueType:
    """`void`, functions, vectors, Fortran strings, and what could not be resolved.

    An access of this type may overlap one of any other.
    """

    name: str
    size: int | None = None


Type = IntegerType | BooleanType | FloatType | PointerType | ArrayType | RecordType | OpaqueType

INT = IntegerType(4)
LONG = IntegerType(8)
BOOLEAN = BooleanType()
VOID = OpaqueType("void")


def scalar_of(type_: Type) -> Type:
    """Return what an array of any rank is made of; any other type is its own scalar."""
    while isinstance(type_, ArrayType):
        type_ = type_.element
    return type_


def rank_of(type_: Type) -> int:
    return 1 + rank_of(type_.element) if isinstance(type_, ArrayType) else 0
