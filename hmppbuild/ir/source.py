"""Places in the user's own text."""

from enum import Enum

from hmppbuild.ir.records import record


class Language(Enum):
    """A source language. Analyses ask for the trait that they mean, not for the language."""

    C = "c"
    FORTRAN = "fortran"

    @property
    def column_major(self) -> bool:
        """The subscript that is written first varies fastest in memory."""
        return self is Language.FORTRAN

    @property
    def has_array_descriptors(self) -> bool:
        """An array carries its bounds, so its name alone stands for all of it."""
        return self is Language.FORTRAN

    @property
    def has_pointer_arithmetic(self) -> bool:
        """A pointer to one element reaches the others, and tells nothing of their number."""
        return self is Language.C

    @property
    def short_circuits(self) -> bool:
        """A choice evaluates only the arm that it takes. Fortran's `merge` evaluates both."""
        return self is Language.C

    @property
    def passes_by_reference(self) -> bool:
        """A callee can set its arguments, and may take those that it sets not to overlap."""
        return self is Language.FORTRAN


@record
class Span:
    """A stretch of a source file, as saved and not as preprocessed.

    Lines and columns count from 1, columns in characters; `end_column` is one past the end.
    A column of 0 means that only the line is known.
    """

    file: str
    """An absolute, normalised path."""
    line: int
    column: int = 0
    end_line: int = 0
    end_column: int = 0
    text: str = ""
    """The user's spelling on one line. Kept for places, calls and loop headers; else empty."""
    macro: bool = False
    """A macro made the construct, and the span is that macro's use."""


def starts_within(inner: Span, outer: Span) -> bool:
    """Tell whether one span starts in another. A column that is not known counts as inside."""
    last = max(outer.line, outer.end_line)
    if inner.file != outer.file or not outer.line <= inner.line <= last:
        return False
    if inner.column and inner.line == outer.line and inner.column < outer.column:
        return False
    return not (inner.line == last and 0 < outer.end_column <= inner.column)
