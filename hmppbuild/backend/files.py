"""What the editors of C and Fortran files share. Statements are found by `Function.layout`."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Sequence

from hmppbuild import ir
from hmppbuild.backend.lines import Line, SourceForm, laid_out
from hmppbuild.backend.source import Edit, SourceText, TextRange
from hmppbuild.transform.refusal import Refusal

_CONDITIONAL = re.compile(r"^\s*#\s*(if|el|endif)", re.MULTILINE)

Surrounding = tuple[list[Edit], list[Edit]]
"""The edits at the start of a statement, and those at its end."""


class EditedFile(ABC):
    """A file as it is saved. Its methods raise `Refusal` for what is not where the IR says."""

    form: SourceForm

    def __init__(self, data: bytes) -> None:
        self.source = SourceText(data)
        self.words = _words(self.source.text)
        """How often each stands in the text that stays: in lower case, with those of comments."""

    def forget(self, edit: Edit) -> None:
        """The names that only some deleted text has are free again."""
        self.words.subtract(_words(self.source.text[edit.start : edit.end]))

    def stretch(self, span: ir.Span | None, what: str = "it") -> TextRange:
        """The offsets of a span whose ends are both written out."""
        if span is None or span.macro or not (span.column and span.end_column):
            raise in_macro(what)
        offset = self.source.offset
        start, end = offset(span.line, span.column), offset(span.end_line, span.end_column)
        if not start < end <= len(self.source.text):
            raise in_macro(what)
        return TextRange(start, end)

    def text(self, span: ir.Span | None, what: str = "it") -> str:
        return self.source.text[slice(*self.stretch(span, what))]

    def check_one_branch(self, stretch: TextRange) -> None:
        """Refuse a stretch of which another configuration would compile only one end."""
        depth = 0
        for found in _CONDITIONAL.finditer(self.source.text, *stretch):
            depth += found[1] == "if"
            if not depth:
                depth = -1
                break
            depth -= found[1] == "endif"
        if depth:
            raise Refusal(
                "it starts and ends in different branches of an `#if`",
                "Put the whole statement in each branch.",
            )

    def printed(self, lines: Sequence[Line], indent: str) -> str:
        return "".join(f"{text}\n" for line in lines for text in laid_out(line, self.form, indent))

    def renamed(self, span: ir.Span, name: str, functions: Collection[str] = ()) -> Edit:
        """Put a name in place of an expression. `functions` are known to be no macros."""
        return Edit(*self.stretch(span, f"`{span.text}` on line {span.line}"), name)

    def mended(self, pieces: list[tuple[str, str]]) -> list[tuple[str, str]]:
        """The edited text, with what a compiler needs between lines that have come together."""
        return pieces

    def holding(self, before: list[Line], following: str) -> list[Line]:
        """With whatever some new constructs need to hold all of the text that follows them."""
        return before

    @abstractmethod
    def surround(
        self, statements: Sequence[ir.SourceStatement], before: list[Line], after: list[Line]
    ) -> Surrounding:
        """Put lines around the last of some statements, each of which holds the next."""

    @abstractmethod
    def spelling(self, span: ir.Span) -> str:
        """The code of a span, without blanks and comments. Fortran's is in lower case."""

    @abstractmethod
    def header(self, statement: ir.SourceStatement, loop: ir.Loop) -> TextRange:
        """The part of a loop's header that an interchange swaps."""

    @abstractmethod
    def check_unprefixed(self, statement: ir.SourceStatement) -> None:
        """Refuse a statement that a compiler's directive governs, which must stay next to it."""


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text.lower()))


def in_macro(what: str = "it") -> Refusal:
    return Refusal(
        f"{what} is inside a macro, or is not where the preprocessor says",
        "Write it out in the source, or add the directive to the macro by hand.",
    )


def prefixed() -> Refusal:
    return Refusal(
        "a compiler's own directive, or a macro that may be one, stands before it",
        "Remove that, or add the new directive by hand.",
    )
