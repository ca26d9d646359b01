"""A file's exact text, and changes to it."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from hmppbuild.decoding import decode_source, encode_source


class Stretch(NamedTuple):
    """Offsets in `SourceText.text`."""

    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Edit:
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

    def edited(self, edits: Iterable[Edit]) -> bytes:
        """Edits at one offset keep their order."""
        parts: list[str] = []
        done = 0
        for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
            assert edit.start >= done, "edits overlap"
            parts += self.text[done : edit.start], edit.text.replace("\n", self._ending(edit.start))
            done = edit.end
        text = "".join((*parts, self.text[done:]))
        return encode_source(text, self.data)

    def _ending(self, offset: int) -> str:
        """That of the line, or of the line before if the file ends without one."""
        feed = self.text.find("\n", offset)
        feed = self.text.rfind("\n") if feed < 0 else feed
        return "\r\n" if feed > 0 and self.text[feed - 1] == "\r" else "\n"
