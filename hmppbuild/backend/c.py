"""Edits a C file."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence

from hmppbuild import ir
from hmppbuild.backend.files import EditedFile, Surrounding, in_macro, prefixed
from hmppbuild.backend.lines import Line, LineKind, SourceForm
from hmppbuild.backend.source import Edit, TextRange
from hmppbuild.frontend.c.saved import SavedFile
from hmppbuild.transform.refusal import Refusal

_ENDS_LINE = re.compile(r"\s*(/\*((?!\*/).)*\*/\s*)*(//.*(?<!\\))?")
_LOOP_PRAGMA = re.compile(
    r"#\s*pragma\s+(GCC\s+(ivdep|unroll|novector)|clang\s+loop|(no)?(unroll|vector)|ivdep|simd)"
)
_KEYWORDS = "if", "for", "while", "switch", "return"
"""Any other name before a bracket is a function's or a macro's."""


class CFile(EditedFile):
    """A C source file or header."""

    form = SourceForm.C

    def __init__(self, path: str, data: bytes) -> None:
        super().__init__(data)
        if re.search(rb"\r(?!\n)", data):
            raise Refusal(
                "its file has lines that end in a carriage return alone, which no diff can address",
                "Convert the file's line ends.",
            )
        saved = SavedFile(path)
        self._tokens = saved.values
        self._starts = [self.source.offset(*saved.start_of(n)) for n in range(len(saved.values))]

    def spelling(self, span: ir.Span) -> str:
        return "".join(self._tokens_of(span))

    def header(self, statement: ir.SourceStatement, loop: ir.Loop) -> TextRange:
        return self.stretch(loop.header)

    def renamed(self, span: ir.Span, name: str, functions: Collection[str] = ()) -> Edit:
        edit = super().renamed(span, name)
        if not {*_KEYWORDS, *functions}.issuperset(self._callers(edit.start)):
            raise in_macro(f"`{span.text}` on line {span.line}")
        return edit

    def declares(self, function: ir.Span, name: str) -> bool:
        """Whether a function may declare a name. A product such as `a * name` is taken for that."""
        before = r"(?!return |else |sizeof )[^\W\d]\w* (\* )*"
        text = " ".join(self._tokens_of(function))
        return bool(re.search(rf"[;{{}}] (\w+ )*{before}{re.escape(name)} ", text))

    def check_unprefixed(self, statement: ir.SourceStatement) -> None:
        index = bisect_left(self._starts, self.stretch(statement.span).start) - 1
        while self._tokens[index] == "#":
            if _LOOP_PRAGMA.match(self.source.text, self._starts[index]):
                raise prefixed()
            index -= 1
        if self._tokens[index] == ")":
            index = self._opener(index) - 1
        if self._tokens[index] not in (*";{}:", "else", "do", "if", "for", "while", "switch"):
            raise prefixed()

    def surround(
        self, statements: Sequence[ir.SourceStatement], before: list[Line], after: list[Line]
    ) -> Surrounding:
        statement = statements[-1]
        if any(each.standing is ir.Standing.IN_EXPRESSION for each in statements):
            raise in_macro(f"the statement on line {statement.span.line}")
        start, end = self.stretch(statement.span)
        if statement.standing is ir.Standing.UNBRACED and _has_statement(*before, *after):
            before = [Line(LineKind.BRACE, "{"), *before]
            after = [*after, Line(LineKind.BRACE, "}")]
        elif statement.labelled and _has_statement(*before):
            before = [Line(LineKind.CODE, ";"), *before]
        indent = self.source.indentation(start)
        return (
            [self._above(start, self.printed(before, indent), indent)] if before else [],
            [self._below(end, self.printed(after, indent), indent)] if after else [],
        )

    def _above(self, start: int, text: str, indent: str) -> Edit:
        lead, line = self.source.before(start), self.source.line_of(start)
        spliced = line > 1 and self.source.lines[line - 2].rstrip().endswith("\\")
        if not lead.strip() and not spliced:
            return Edit(start - len(lead), start - len(lead), text)
        return Edit(start - len(lead) + len(lead.rstrip()), start, f"\n{text}{indent}")

    def _below(self, end: int, text: str, indent: str) -> Edit:
        line_end = self.source.line_end(self.source.line_of(end - 1))
        if _ENDS_LINE.fullmatch(self.source.text, end, line_end):
            return Edit(line_end, line_end, f"\n{text[:-1]}")
        return Edit(end, end, f"\n{text}{indent}")

    def _tokens_of(self, span: ir.Span) -> list[str]:
        first, end = (bisect_left(self._starts, offset) for offset in self.stretch(span))
        return self._tokens[first:end]

    def _callers(self, offset: int) -> Iterator[str]:
        """The word before each round bracket that is open at an offset, within its statement."""
        index = bisect_left(self._starts, offset) - 1
        while index > 0 and self._tokens[index] not in (";", "{", "}"):
            if self._tokens[index] == "(" and self._tokens[index - 1].isidentifier():
                yield self._tokens[index - 1]
            index = self._opener(index) - 1

    def _opener(self, index: int) -> int:
        """The bracket that a `)` closes. Any other token is its own."""
        depth = int(self._tokens[index] == ")")
        while depth and index:
            index -= 1
            depth += (self._tokens[index] == ")") - (self._tokens[index] == "(")
        return index


def _has_statement(*lines: Line) -> bool:
    return any(line.kind in (LineKind.CODE, LineKind.STANDALONE) for line in lines)
