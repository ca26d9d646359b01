"""Offsets in a statement, to places in the text as the user saved it."""

import re
from difflib import SequenceMatcher
from functools import lru_cache

from hmppbuild import ir
from hmppbuild.frontend.fortran.syntax import ExpandedLine, StatementText

_TOKEN = re.compile(r"\w+|\S")
_LONGEST_ALIGNED_LINE = 2000
_Stretch = tuple[int, int, int, int, bool]


class FortranSpans:
    """Maps offsets in a joined Fortran statement back to spans in the saved file."""

    def __init__(self, rewrites: tuple[ExpandedLine, ...]) -> None:
        self._rewrites = {(rewrite.file, rewrite.line): rewrite for rewrite in rewrites}

    def of(self, origin: StatementText, start: int, end: int, keeps_text: bool = True) -> ir.Span:
        if end <= start:
            start, end = 0, len(origin.text)
        line, column = _locate(origin.pieces, start)
        end_line, last = _locate(origin.pieces, end - 1)
        text = " ".join(origin.text[start:end].split()) if keeps_text else ""
        macro = False
        if rewrite := self._rewrites.get((origin.file, line)):
            column, _, macro = _as_written(rewrite, column)
        if rewrite := self._rewrites.get((origin.file, end_line)):
            _, last, ends_in_macro = _as_written(rewrite, last)
            if keeps_text and line == end_line and column and not (macro and ends_in_macro):
                text = " ".join(rewrite.written[column - 1 : last].split())
        return ir.Span(origin.file, line, column, end_line, last and last + 1, text, macro)


def _locate(pieces: tuple[int, ...], offset: int) -> tuple[int, int]:
    low, high = 0, len(pieces) // 3
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if pieces[3 * middle] <= offset else (low, middle)
    start, line, column = pieces[3 * low : 3 * low + 3]
    return line, column and column + offset - start


def _as_written(rewrite: ExpandedLine, column: int) -> tuple[int, int, bool]:
    """Return the first and last column of what became a column, and whether a macro did it."""
    for start, end, first, last, macro in _alignment(rewrite):
        if start < column <= end:
            if macro:
                return first + 1, last, True
            return first + column - start, first + column - start, False
    return 0, 0, True


@lru_cache(maxsize=64)
def _alignment(rewrite: ExpandedLine) -> list[_Stretch]:
    if len(rewrite.expanded) + len(rewrite.written) > _LONGEST_ALIGNED_LINE:
        return []
    expanded, written = (list(_TOKEN.finditer(t)) for t in (rewrite.expanded, rewrite.written))
    matcher = SequenceMatcher(None, [t[0] for t in expanded], [t[0] for t in written], False)
    stretches: list[_Stretch] = []
    for tag, start, end, first, last in matcher.get_opcodes():
        if tag == "equal":
            pairs = zip(expanded[start:end], written[first:last], strict=True)
            stretches += ((*new.span(), *old.span(), False) for new, old in pairs)
        elif tag == "replace":
            new = expanded[start].start(), expanded[end - 1].end()
            stretches.append((*new, written[first].start(), written[last - 1].end(), True))
    return stretches
