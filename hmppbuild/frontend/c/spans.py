"""Spans in the user's own text for stretches of preprocessed tokens."""

from dataclasses import replace
from itertools import pairwise

from hmppbuild import ir
from hmppbuild.frontend.c.alignment import TokenOrigin, align, enclosing
from hmppbuild.frontend.c.preprocessed import Preprocessed
from hmppbuild.frontend.c.saved import SavedFile
from hmppbuild.frontend.c.tokens import Token, printable

_TEXT_LIMIT = 200
"""In tokens. Without it the texts of nested places would grow with the square of their depth."""


class CSpans:
    """Maps preprocessed C tokens back to spans in the files as the user saved them."""

    def __init__(self, unit: Preprocessed) -> None:
        self._unit = unit
        self._files: dict[str, SavedFile] = {}
        self._aligned: set[int] = set()

    def saved(self, path: str) -> SavedFile:
        if path not in self._files:
            self._files[path] = SavedFile(path)
        return self._files[path]

    def trace(self, tokens: list[Token]) -> None:
        """Find the tokens' origins. Those without one get spans that hold only a line."""
        for row in range(tokens[0].row, tokens[-1].row + 1):
            if row not in self._aligned and self._unit.rows[row].strip():
                self._align_from(row)

    def between(self, tokens: list[Token], first: int, last: int, spelt: bool) -> ir.Span:
        start, end = tokens[first], tokens[last]
        file, line = self._unit.places[start.row]
        end_file, end_line = self._unit.places[end.row]
        if start.origin is None or end.origin is None or end_file != file:
            text = _joined(tokens, first, last) if spelt else ""
            return ir.Span(
                file, line, 0, max(line, end_line) if end_file == file else line, 0, text
            )
        origin = start.origin if first == last else enclosing(start.origin, end.origin)
        saved = self._files[file]
        shown = min(origin.last, origin.first + _TEXT_LIMIT)
        text = saved.spelling(origin.first, shown) if spelt else ""
        # The saved text would show the branches of an `#if` that were not taken.
        if "#" in text and "#" in saved.values[origin.first : shown]:
            text = _joined(tokens, first, last)
        return ir.Span(
            file, *saved.start_of(origin.first), *saved.end_of(origin.last), text, origin.macro
        )

    def whole(self, tokens: list[Token], first: int, last: int, spelt: bool = False) -> ir.Span:
        """Return a span whose `macro` is set unless the text can be cut at both of its ends."""
        span = self.between(tokens, first, last, spelt)
        is_whole = (
            span.column > 0
            and self._can_cut(tokens[first], tokens[first - 1] if first else None)
            and self._can_cut(tokens[last], tokens[last + 1] if last + 1 < len(tokens) else None)
        )
        return span if span.macro != is_whole else replace(span, macro=not is_whole)

    def _can_cut(self, token: Token, neighbour: Token | None) -> bool:
        """Nothing tells where one of two macros on a line ends and the other starts."""
        if neighbour is None or _is_written_out(token) or _is_written_out(neighbour):
            return True
        if not (token.origin and neighbour.origin):
            return False
        one, other = _outermost_use(token.origin), _outermost_use(neighbour.origin)
        return one != other and self._unit.places[token.row] != self._unit.places[neighbour.row]

    def _align_from(self, row: int) -> None:
        unit = self._unit
        file, line = place = unit.places[row]
        # gcc breaks a line into several rows around the expansion of a system macro.
        for earlier in range(row - 1, -1, -1):
            if unit.rows[earlier].strip():
                if unit.places[earlier] != place or earlier in self._aligned:
                    break
                row = earlier
        saved = self.saved(file)
        start, end = saved.first_on(line), saved.first_on(line + 1)
        tokens = self._take(row, line)
        values = [token.value for token in tokens]
        if values == saved.values[start:end]:
            for index, token in enumerate(tokens, start):
                token.origin = TokenOrigin(index, index)
        elif start < end and (end := saved.end_of_uses(start)) > start:
            tokens = self._take(row, saved.end_of(end - 1)[0])
            values = [token.value for token in tokens]
            for token, origin in zip(tokens, align(saved.values, start, end, values), strict=True):
                token.origin = origin

    def _take(self, first: int, last_line: int) -> list[Token]:
        """Return the tokens from a row on, as far as they come from lines up to `last_line`."""
        unit = self._unit
        file, first_line = unit.places[first]
        tokens: list[Token] = []
        for row in range(first, len(unit.rows)):
            if unit.rows[row].strip():
                other, line = unit.places[row]
                if other != file or not first_line <= line <= last_line:
                    break
                tokens += unit.tokens_of(row)
                self._aligned.add(row)
        return tokens


def _is_written_out(token: Token) -> bool:
    return token.origin is not None and not (token.origin.macro or token.origin.argument)


def _outermost_use(origin: TokenOrigin) -> TokenOrigin:
    return _outermost_use(origin.argument.use) if origin.argument else origin


def _joined(tokens: list[Token], first: int, last: int) -> str:
    tokens = tokens[first : min(last + 1, first + _TEXT_LIMIT)]
    parts = [tokens[0].value]
    for before, token in pairwise(tokens):
        is_apart = token.offset > before.offset + len(before.value)
        parts.append(" " * (is_apart or token.row != before.row) + token.value)
    return printable("".join(parts))
