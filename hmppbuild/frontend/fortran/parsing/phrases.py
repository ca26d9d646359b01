"""A stretch of a normalised statement, and the ways to cut it at keywords and brackets."""

from __future__ import annotations

import re

from hmppbuild.frontend.fortran.parsing.normaliser import Sentence, located
from hmppbuild.frontend.fortran.syntax import Identifier, Unread

NAME = r"[a-z_$][\w$]*"
_NAME = re.compile(NAME)
_WORD = re.compile(rf"{NAME}|\d+")
_BRACKET = re.compile(r"[()\[\]]")


class NotUnderstood(Exception):
    """The argument, if there is one, is a noun phrase for the user."""


class Phrase:
    """Reading from the front of a phrase consumes it."""

    __slots__ = ("end", "sentence", "start")

    def __init__(self, sentence: Sentence, start: int = 0, end: int | None = None) -> None:
        self.sentence = sentence
        self.start = start
        self.end = len(sentence.code) if end is None else end

    def __bool__(self) -> bool:
        return self.start < self.end

    @property
    def code(self) -> str:
        return self.sentence.code[self.start : self.end]

    def copy(self) -> Phrase:
        return Phrase(self.sentence, self.start, self.end)

    def as_statement(self) -> Phrase:
        """Make the rest of a statement one of its own, with its own place in the file."""
        sentence = self.sentence
        start, whole = sentence.offsets[self.start], sentence.origin
        origin = located(whole.file, whole.text, start, list(whole.pieces))
        offsets = [offset - start for offset in sentence.offsets[self.start :]]
        return Phrase(Sentence("", sentence.code[self.start :], offsets, origin))

    def extent(self) -> tuple[int, int]:
        return self.sentence.offsets[self.start], self.sentence.offsets[self.end - 1] + 1

    def spelling(self) -> str:
        """Return the user's text, with its strings."""
        return self.sentence.origin.text[slice(*self.extent())] if self else ""

    def starts(self, *words: str) -> bool:
        return self.sentence.code.startswith(words, self.start, self.end)

    def take(self, *words: str) -> str:
        """Consume the first of the words that stands at the front, and return it."""
        for word in words:
            if self.sentence.code.startswith(word, self.start, self.end):
                self.start += len(word)
                return word
        return ""

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.sentence.code, self.start, self.end)
        if found:
            self.start = found.end()
        return found

    def name(self) -> str:
        if not (found := self.match(_NAME)):
            raise NotUnderstood
        return found[0]

    def identifier(self) -> Identifier:
        start, offsets = self.start, self.sentence.offsets
        return Identifier(self.name(), offsets[start], offsets[self.start - 1] + 1)

    def group(self) -> Phrase:
        """Consume a pair of brackets, and return what is between them."""
        if self.starts("(", "["):
            depth = 0
            for bracket in _BRACKET.finditer(self.sentence.code, self.start, self.end):
                depth += 1 if bracket[0] in "([" else -1
                if not depth:
                    inner = Phrase(self.sentence, self.start + 1, bracket.start())
                    self.start = bracket.end()
                    return inner
        raise NotUnderstood

    def find(self, separator: str) -> int:
        """Return where the separator first stands outside all brackets, or -1."""
        code, position, depth = self.sentence.code, self.start, 0
        while (found := code.find(separator, position, self.end)) >= 0:
            before = code[position:found]
            depth += before.count("(") + before.count("[") - before.count(")") - before.count("]")
            if not depth:
                return found
            position = found + len(separator)
        return -1

    def until(self, separator: str) -> Phrase | None:
        """Consume up to and including the separator, and return what stood before it."""
        if (found := self.find(separator)) < 0:
            return None
        before = Phrase(self.sentence, self.start, found)
        self.start = found + len(separator)
        return before

    def split(self, separator: str = ",") -> list[Phrase]:
        rest, parts = self.copy(), []
        while (part := rest.until(separator)) is not None:
            parts.append(part)
        return [*parts, rest] if parts or rest else []

    def finish(self) -> None:
        if self:
            raise NotUnderstood

    def unread(self, error: NotUnderstood | None = None) -> Unread:
        """Describe the phrase. Blanks may or may not part its words, so both readings are kept."""
        spelling = " ".join(self.spelling().split())
        words = _WORD.findall(self.code) + _WORD.findall(spelling.lower())
        shown = spelling if len(spelling) <= 60 else spelling[:57] + "..."
        what = error.args[0] if error and error.args else f"`{shown}`, which was not understood"
        return Unread(what, tuple(dict.fromkeys(words)))
