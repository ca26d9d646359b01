"""Places in the user's own text."""

from hmppbuild.ir.records import record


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
