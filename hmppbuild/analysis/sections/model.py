"""Footprints and work. All code in them is in the source's language, valid just before the loop."""

from dataclasses import dataclass
from enum import Enum

from hmppbuild import ir


class Direction(Enum):
    IN = "in"
    OUT = "out"
    """All of the section is proved to be overwritten, and none of it to be read before that."""
    INOUT = "inout"


class Basis(Enum):
    """What an extent is known from."""

    SUBSCRIPTS = "subscripts"
    DECLARATION = "declaration"
    """A declared extent, or a Fortran descriptor."""
    ALLOCATION = "allocation"


@dataclass(frozen=True, slots=True)
class Extent:
    """One dimension of a section."""

    first: str
    last: str
    count: str
    number: int | None = None
    """The count, where constants give it. Good for estimates only: a caller may be unseen."""


@dataclass(frozen=True, slots=True)
class ArrayFootprint:
    """One block of storage: an array, a record, or what a pointer designates."""

    name: str
    """Such as `a`, `m->val` or `grid%u`. The rows of a table of pointers are `a[]`."""
    variable: ir.Variable
    """The one with which the name begins."""
    direction: Direction
    """For `clause`."""
    element_bytes: int | None
    clause: str | None = None
    """The item for a data clause: contiguous, and safe also where the loops do not run, as in
    `a[1:(n > 2 ? n - 2 : 0)][0:m]`. None if there is none, and then `cause` says why."""
    cause: str | None = None
    section: str = ""
    """The same for a reader, with no care for empty loops: `a[1:n - 2][0:m]`, or the name."""
    extents: tuple[Extent, ...] = ()
    """What is touched, or else all, in the order of the source's subscripts. Empty if not known."""
    basis: Basis | None = None
    bytes: int | None = None
    """The size of `clause`, or else of `extents`, where constants give it."""
    assumes: tuple[str, ...] = ()
    """What must hold for `clause` to stay within the storage, and could not be proved."""
    parents: tuple[str, ...] = ()
    """The names of the footprint's arrays through which it is reached, outermost first."""
    aliases: tuple[str, ...] = ()
    """The names of those that the program may lead to the same storage."""
    hidden: bool = False
    """Only callees touch it, by a global name, which they need on the device too."""


@dataclass(frozen=True, slots=True)
class Scalar:
    name: str
    variable: ir.Variable
    read: bool
    """The value that it has before the loop may be read."""
    written: bool
    hidden: bool = False


@dataclass(frozen=True, slots=True)
class Footprint:
    """What outlives the code and is touched by it. Parents come before what they lead to."""

    arrays: tuple[ArrayFootprint, ...] = ()
    scalars: tuple[Scalar, ...] = ()
    gaps: tuple[str, ...] = ()
    """Why more may be touched than is listed. Each is a clause, as is `ArrayFootprint.cause`."""

    @property
    def obstacles(self) -> tuple[str, ...]:
        """Why data clauses cannot be written for it. Empty if they can."""
        return (*self.gaps, *(array.cause for array in self.arrays if array.cause))


class Precision(Enum):
    NONE = "none"
    SINGLE = "single"
    DOUBLE = "double"


@dataclass(frozen=True, slots=True)
class Amount:
    """A total for one run of a loop."""

    formula: str | None = None
    """Its leading terms, such as `2*n*m`."""
    number: int | None = None


@dataclass(frozen=True, slots=True)
class Work:
    flops: int
    """In one iteration of the dominant innermost body, as are `bytes` and `intrinsics`."""
    bytes: int
    """Streamed: with no reuse but of registers, stencil neighbours and a gathered vector."""
    intrinsics: int
    """Calls such as `exp`. `flops` includes each as `counts.FLOPS_PER_INTRINSIC`."""
    precision: Precision
    intensity: float | None
    """Flops per byte streamed: the low end. None if nothing is streamed."""
    best_intensity: float | None
    """Flops per compulsory byte, with each element moved once: the high end. None if it grows
    with sizes that are not known, as for a matrix product."""
    trips: Amount = Amount()
    """Of the loop itself."""
    iterations: Amount = Amount()
    """Of the dominant body."""
    total_flops: Amount = Amount()
    streamed_bytes: Amount = Amount()
    compulsory_bytes: Amount = Amount()
    complete: bool = True
    """False if it calls code that was not counted."""
