"""A file's exact text, and changes to it."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from hmppbuild.decoding import decode_source, encode_source


class TextRange(NamedTuple):
    """A range of characters in a source file, as offsets in `SourceText.text`."""

    start: int
    end: int


class Edit(NamedTuple):
    """Other text for some offsets."""

    start: int
    end: int
    text: str
    """Its line feeds become the file's own line ends."""


class SourceText:
    """Columns count characters as the front ends do."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.text = decode_source(data)
        lines = self.text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in lines[:-1])]
        self.lines = [line.removesuffix("\r") for line in lines]

    def offset(self, line: int, column: int = 1) -> int:
        if line > len(self.lines):
            return len(self.text)
        return self._starts[max(line, 1) - 1] + max(column, 1) - 1

    def line_of(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def line_end(self, line: int) -> int:
        """Where its carriage return or line feed is."""
        return self.offset(line) + len(self.lines[line - 1])

    def before(self, offset: int) -> str:
        """What precedes an offset on its line."""
        return self.text[self.offset(self.line_of(offset)) : offset]

    def indentation(self, offset: int) -> str:
        line = self.lines[self.line_of(offset) - 1]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def edited(self, edits: Iterable[Edit]) -> list[tuple[str, str]]:
        """Runs of whole lines, before and after. Edits at one offset keep their order."""
        pieces: list[tuple[str, str]] = []
        start = done = end = 0
        new = ""
        for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
            assert edit.start >= done, "edits overlap"
            if (line := self.offset(self.line_of(edit.start))) > end:
                pieces += [(self.text[start:end], new + self.text[done:end])] * bool(end)
                pieces.append((self.text[end:line], self.text[end:line]))
                start, done, new = line, line, ""
            new += self.text[done : edit.start] + edit.text.replace("\n", self._ending(edit.start))
            done, end = edit.end, self.offset(self.line_of(edit.end) + 1)
        pieces += (
            (self.text[start:end], new + self.text[done:end]),
            (self.text[end:], self.text[end:]),
        )
        return pieces

    def encoded(self, pieces: list[tuple[str, str]]) -> list[tuple[bytes, bytes]]:
        """Only the first piece has the file's byte-order mark."""
        marks = [self.data, *[b""] * len(pieces)]
        return [
            (encode_source(a, mark), encode_source(b, mark))
            for (a, b), mark in zip(pieces, marks, strict=False)
        ]

    def _ending(self, offset: int) -> str:
        """That of the line, or of the line before if the file ends without one."""
        feed = self.text.find("\n", offset)
        feed = self.text.rfind("\n") if feed < 0 else feed
        return "\r\n" if feed > 0 and self.text[feed - 1] == "\r" else "\n"
