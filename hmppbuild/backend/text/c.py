"""Loops, statements and functions in a C file as it is saved."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from hmppbuild import ir
from hmppbuild.backend.text.code import Control, in_macro, prefixed
from hmppbuild.backend.text.header import control_at, outside_brackets
from hmppbuild.backend.text.layout import Line, LineKind, SourceForm, laid_out
from hmppbuild.backend.text.source import Edit, SourceText, Stretch
from hmppbuild.frontend.c.saved import SavedFile
from hmppbuild.frontend.c.tokens import closer
from hmppbuild.transform.refusal import Refusal

_ENDS_LINE = re.compile(r"\s*(/\*((?!\*/).)*\*/\s*)*(//.*(?<!\\))?")
_LOOP_PRAGMA = re.compile(
    r"#\s*pragma\s+(GCC\s+(ivdep|unroll|novector)|clang\s+loop|(no)?(unroll|vector)|ivdep|simd)"
)
_HMPPCG = re.compile(r"#\s*pragma\s+hmppcg")
_CONDITIONAL = re.compile(r"\s*#\s*(if|el|endif)")


class CCode:
    form = SourceForm.C

    def __init__(self, path: str, data: bytes) -> None:
        self.source = SourceText(data)
        if re.search(rb"\r(?!\n)", data):
            raise Refusal(
                "its file has lines that end in a carriage return alone, which no diff can address",
                "Convert the file's line ends.",
            )
        self._saved = SavedFile(path)
        self._words = self._saved.values
        places = map(self._saved.start_of, range(len(self._words)))
        self._starts = [self.source.offset(*place) for place in places]

    def loop(self, loop: ir.Loop) -> Stretch:
        first = self._token_at(loop.span)
        if loop.span.macro or self._words[first] not in ("for", "while", "do"):
            raise in_macro()
        stretch = self._stretch(first, self._last_of(first))
        if self.source.offset(loop.span.end_line, loop.span.end_column) != stretch.end:
            raise in_macro("the end of the loop")
        self._check_whole(stretch)
        return stretch

    def statement(self, statement: ir.Statement) -> Stretch:
        if isinstance(statement, ir.Loop):
            return self.loop(statement)
        inside = first = self._token_at(statement.span)
        while first and self._words[first - 1] not in (";", "{", "}", "#"):
            first = self._opener(first - 1)
        # Step over the heads of which it is the unbraced body.
        while (body := self._body_of(first)) is not None and body <= inside:
            first = body
        last = self._last_of(first)
        if statement.span.macro or self._words[first] == "while" or self._is_bracketed(first):
            raise in_macro(f"the statement on line {statement.span.line}")
        self._check_whole(stretch := self._stretch(first, last))
        return stretch

    def function(self, function: ir.Function) -> Stretch:
        span = function.span
        first = self._token_at(span, f"`{function.name}`")
        last = bisect_left(self._starts, self.source.offset(span.end_line, span.end_column)) - 1
        if self._words[first] != function.name or self._words[last] != "}":
            raise in_macro(f"`{function.name}`")
        while first and self._words[first - 1] not in (";", "}", "#"):
            first -= 1
        if self._words[first] == function.name and first:
            raise in_macro(f"the type of `{function.name}`")
        self._check_whole(stretch := self._stretch(first, last))
        return stretch

    def control(self, loop: ir.Loop) -> Control:
        return control_at(self._words, self._token_at(loop.span), self._text, self._stretch)

    def callers(self, offset: int) -> Iterator[str]:
        """The word before each round bracket that is open at an offset, within its statement."""
        index = bisect_left(self._starts, offset) - 1
        while index > 0 and self._words[index] not in (";", "{", "}"):
            if self._words[index] == "(" and self._words[index - 1].isidentifier():
                yield self._words[index - 1]
            index = self._opener(index) - 1

    def spelling(self, stretch: Stretch) -> str:
        first, end = (bisect_left(self._starts, offset) for offset in stretch)
        return " ".join(self._words[first:end])

    def holds_only(self, outer: ir.Loop, inner: ir.Loop) -> bool:
        nested = self.loop(inner)
        first, end = (
            bisect_left(self._starts, offset)
            for offset in (self.control(outer).stretch.end, nested.start)
        )
        opening = " ".join(
            self._words[index]
            for index in range(first, end)
            if not _HMPPCG.match(self.source.text, self._starts[index])
        )
        closing = self.spelling(Stretch(nested.end, self.loop(outer).end))
        return (opening, closing) in (("", ""), ("{", "}"))

    def first_statement(self, loop: ir.Loop) -> Stretch:
        first = bisect_left(self._starts, self.control(loop).stretch.end)
        first += self._word(first) == "{"
        if self._word(first) in ("", "#", "}"):
            raise in_macro("the start of its body")
        return self._stretch(first, self._last_of(first))

    def is_plain_update(self, stretch: Stretch, target: str) -> bool:
        """Whether a statement is `x++` or `x += e`, and no more."""
        text, name = "".join(self.spelling(stretch).split()), re.escape("".join(target.split()))
        first, end = (bisect_left(self._starts, offset) for offset in stretch)
        form = rf"(\+\+|--){name};|{name}(\+\+|--|[-+*&|^]=.+|={name}[-+*&|^].+);"
        return bool(re.fullmatch(form, text)) and not outside_brackets(
            self._words, first, end, {","}
        )

    def declares(self, function: Stretch, name: str) -> bool:
        """Whether a function may declare a name. A product such as `a * name` is taken for that."""
        before = r"(?!return |else |sizeof )[^\W\d]\w* (\* )*"
        return bool(
            re.search(rf"[;{{}}] (\w+ )*{before}{re.escape(name)} ", self.spelling(function))
        )

    def defines_before(self, function: Stretch, name: str) -> bool:
        """Whether a variable's definition stands at file scope, above a function."""
        index, is_extern, end = 0, False, bisect_left(self._starts, function.start)
        while index < end:
            word = self._words[index]
            if word == name and not is_extern:
                return True
            is_extern = word == "extern" or (is_extern and word not in (";", "{"))
            index = (closer(self._words, index) if word in "([{" else index) + 1
        return False

    def check_private(self, name: str) -> None:
        if re.search(rf"threadprivate\s*\([^)]*\b{re.escape(name)}\b", self.source.text):
            raise Refusal(f"`{name}` is `threadprivate`", "Use a local variable in the loop.")

    def check_unprefixed(self, stretch: Stretch) -> None:
        """Refuse a statement that a pragma may govern, since that has to stay right before it."""
        index = bisect_left(self._starts, stretch.start) - 1
        while self._words[index] == "#":
            if _LOOP_PRAGMA.match(self.source.text, self._starts[index]):
                raise prefixed()
            index -= 1
        if self._words[index] == ")":
            index = self._opener(index) - 1
        if self._words[index] not in (*";{}:", "else", "do", "if", "for", "while", "switch"):
            raise prefixed()

    def can_swap(self, controls: Sequence[Control]) -> bool:
        return not any("\n" in self.source.text[slice(*each.stretch)] for each in controls)

    def surround(
        self, stretch: Stretch, before: Sequence[Line], after: Sequence[Line]
    ) -> tuple[list[Edit], list[Edit]]:
        adds_statements = any(
            line.kind in (LineKind.CODE, LineKind.STANDALONE) for line in (*before, *after)
        )
        if adds_statements and self._is_unbraced(stretch):
            before, after = (
                (Line(LineKind.BRACE, "{"), *before),
                (*after, Line(LineKind.BRACE, "}")),
            )
        indent = self.source.indentation(stretch.start)
        above, below = (
            "".join(f"{text}\n" for line in lines for text in laid_out(line, SourceForm.C, indent))
            for lines in (before, after)
        )
        return (
            [self._above(stretch.start, above, indent)] if above else [],
            [self._below(stretch.end, below, indent)] if below else [],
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

    def _is_unbraced(self, stretch: Stretch) -> bool:
        earlier = reversed(self._words[: bisect_left(self._starts, stretch.start)])
        return next((word for word in earlier if word != "#"), ";") not in (";", "{", "}")

    def _opener(self, index: int) -> int:
        """The bracket that a `)` closes. Any other token is its own."""
        depth = int(self._words[index] == ")")
        while depth and index:
            index -= 1
            depth += (self._words[index] == ")") - (self._words[index] == "(")
        return index

    def _is_bracketed(self, index: int) -> bool:
        """Whether a token is in a header's brackets, or in a statement expression."""
        return self._words[:index].count("(") != self._words[:index].count(")")

    def _token_at(self, span: ir.Span, what: str = "it") -> int:
        offset = self.source.offset(span.line, span.column)
        index = bisect_left(self._starts, offset)
        if not span.column or self._starts[index : index + 1] != [offset]:
            raise in_macro(what)
        return index

    def _body_of(self, first: int) -> int | None:
        """Where the statement starts that a head such as `if (...)` or a label governs."""
        word, following = self._word(first), self._word(first + 1)
        if word in ("if", "for", "while", "switch") and following == "(":
            return closer(self._words, first + 1) + 1
        if word in ("else", "do", "#"):
            return first + 1
        if word == "case":
            return (
                next(iter(outside_brackets(self._words, first, len(self._words), {":"})), first) + 1
            )
        return first + 2 if following == ":" else None

    def _last_of(self, first: int) -> int:
        """The last token of the statement that starts at one."""
        heads = []
        while True:
            while (body := self._body_of(first)) is not None:
                heads.append(self._words[first])
                first = body
            last = self._end_of_plain(first)
            while heads and not (heads[-1] == "if" and self._word(last + 1) == "else"):
                last = self._end_of_plain(last + 1) if heads.pop() == "do" else last
            if not heads:
                return last
            heads.pop()
            first = last + 1

    def _end_of_plain(self, index: int) -> int:
        if self._word(index) == "{":
            return closer(self._words, index)
        while (word := self._word(index)) != ";":
            if word in ("", "}"):
                raise in_macro("the end of a statement")
            index = (closer(self._words, index) if word in "([{" else index) + 1
        return index

    def _check_whole(self, stretch: Stretch) -> None:
        depth = 0
        for line in self.source.text[slice(*stretch)].split("\n"):
            if found := _CONDITIONAL.match(line):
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

    def _word(self, index: int) -> str:
        return self._words[index] if index < len(self._words) else ""

    def _text(self, first: int, end: int) -> str:
        return self._saved.spelling(first, end - 1) if first < end else ""

    def _stretch(self, first: int, last: int) -> Stretch:
        return Stretch(self._starts[first], self.source.offset(*self._saved.end_of(last)))
