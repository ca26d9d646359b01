"""Loops and statements in a Fortran file as it is saved."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from hmppbuild import ir
from hmppbuild.backend.text.code import Control, in_macro, prefixed
from hmppbuild.backend.text.layout import FIXED_WIDTH, Line, SourceForm, laid_out
from hmppbuild.backend.text.source import Edit, SourceText, Stretch
from hmppbuild.frontend.fortran import FortranOptions
from hmppbuild.frontend.fortran.parsing import lines as read
from hmppbuild.frontend.fortran.parsing.normaliser import Sentence, normalise
from hmppbuild.transform.refusal import Refusal

_LONGEST_FREE_LINE = 132
_DO = re.compile(r"(?:\w+:)?do(?P<label>\d*),?(?P<control>.*)")
_END = re.compile(r"enddo\w*|continue")
_LOOP_DIRECTIVE = re.compile(
    r"^(\s*!|[c*])(gcc|dir|dec)\$\s*(ivdep|(no)?(unroll|vector)|simd)", re.IGNORECASE | re.MULTILINE
)
_NOT_CODE = re.compile(r"^(\s*#|(\s*!|[c*])\$(?!hmppcg))", re.IGNORECASE | re.MULTILINE)


class FortranCode:
    def __init__(self, data: bytes, options: FortranOptions) -> None:
        self.source = SourceText(data)
        self.form = SourceForm.FIXED if options.fixed_form else SourceForm.FREE
        lines = (
            read.SourceLine("file", number, text)
            for number, text in enumerate(read.split_lines(self.source.text), 1)
            if text.strip() and not text.startswith("#")
        )
        self.sentences = list(normalise(lines, options))
        self._starts = [self._offset(sentence, 0) for sentence in self.sentences]

    def loop(self, loop: ir.Loop) -> Stretch:
        first = self.sentence_at(loop.header)
        if loop.kind in (ir.LoopKind.ARRAY, ir.LoopKind.FORALL):
            return self._to_line(first, loop.span.end_line)
        if not _DO.fullmatch(self.sentences[first].code):
            raise in_macro()
        return self.stretch(first, self._last_of(first, loop.span.end_line))

    def statement(self, statement: ir.Statement) -> Stretch:
        if isinstance(statement, ir.Loop):
            return self.loop(statement)
        first = last = self.sentence_at(statement.span)
        code = self.sentences[first].code
        if re.match(r"(else(if\(.*\)then)?\w*|case.*|(\w+:)?do\d*,?while\(.*\))$", code):
            raise Refusal(f"no line can be put before the clause on line {statement.span.line}")
        if re.fullmatch(r"(\w+:)?(if\(.*\)then|selectcase\(.*\))", code):
            last = self._end_of_construct(first)
        return self.stretch(first, last)

    def is_assignment(self, stretch: Stretch) -> bool:
        """Whether it is just one, be it under a mask."""
        flat = flattened(self.spelling(stretch))
        return bool(re.fullmatch(r"((where|forall)@)?\w+@?(%\w+@?)*=.*", flat))

    def in_place_of(self, text: str, name: str) -> str:
        """In fixed form, what lies beyond the last column has to stay there."""
        return name.ljust(len(text)) if self.form is SourceForm.FIXED else name

    def mentions_outside(self, stretch: Stretch, edits: Sequence[Edit], name: str) -> bool:
        """Whether a name occurs in some statements, other than where edits replace it."""
        first, end = (bisect_left(self._starts, offset) for offset in stretch)
        return any(
            not any(edit.start <= self._offset(each, found.start()) < edit.end for edit in edits)
            for each in self.sentences[first:end]
            for found in re.finditer(rf"(?<![\w%]){re.escape(name)}\b", each.code)
        )

    def control(self, loop: ir.Loop) -> Control:
        sentence = self.sentences[self.sentence_at(loop.header)]
        found = _DO.fullmatch(sentence.code)
        if not found or "=" not in found["control"]:
            raise in_macro()
        start, equals, depth = found.start("control"), sentence.code.index("="), 0
        cuts = [equals]
        for at in range(equals, len(sentence.code)):
            depth += (sentence.code[at] in "([") - (sentence.code[at] in ")]")
            if sentence.code[at] == "," and not depth:
                cuts.append(at)
        if len(cuts) < 2:
            raise in_macro("a part of its header")
        offsets = [*sentence.offsets, len(sentence.origin.text)]
        first, bound, *_ = (
            " ".join(sentence.origin.text[offsets[a + 1] : offsets[b]].split())
            for a, b in zip(cuts, [*cuts[1:], len(sentence.code)], strict=True)
        )
        stretch = Stretch(self._offset(sentence, start), self._offset(sentence, -1) + 1)
        return Control(sentence.code[start:equals], first, "", bound, stretch)

    def spelling(self, stretch: Stretch) -> str:
        """In lower case and without blanks, with a statement to a line."""
        first, end = (bisect_left(self._starts, offset) for offset in stretch)
        return "\n".join(sentence.code for sentence in self.sentences[first:end])

    def holds_only(self, outer: ir.Loop, inner: ir.Loop) -> bool:
        whole, nested = self.loop(outer), self.loop(inner)
        gaps = Stretch(whole.start, nested.start), Stretch(nested.end, whole.end)
        opening, closing = (self.spelling(gap).split() for gap in gaps)
        return (
            len(opening) == 1
            and len(closing) <= 1
            and all(map(_END.fullmatch, closing))
            and not any(_NOT_CODE.search(self.source.text[slice(*gap)]) for gap in gaps)
        )

    def first_statement(self, loop: ir.Loop) -> Stretch:
        first = bisect_right(self._starts, self.loop(loop).start)
        if _NOT_CODE.search(self.source.text, self._starts[first - 1], self._starts[first]):
            raise in_macro("the start of its body")
        return self.stretch(first, first)

    def is_plain_update(self, stretch: Stretch, target: str) -> bool:
        """Whether a statement is `x = x + e`, and no more."""
        name = re.escape("".join(target.lower().split()))
        return bool(re.fullmatch(rf"{name}={name}[-+*][^*].*", self.spelling(stretch)))

    def check_private(self, name: str) -> None:
        lists = (each.code for each in self.sentences if each.code.startswith("namelist/"))
        if any(name in re.split("[/,]", code) for code in lists):
            raise Refusal(
                f"`{name}` is in a namelist, and so cannot be private",
                "Use another variable in the loop.",
            )

    def check_unprefixed(self, stretch: Stretch) -> None:
        """Refuse a statement that a compiler's directive governs, and has to stay right before."""
        earlier = self._starts[bisect_left(self._starts, stretch.start) - 1]
        if _LOOP_DIRECTIVE.search(self.source.text, earlier, stretch.start):
            raise prefixed()

    def can_swap(self, controls: Sequence[Control]) -> bool:
        texts = [self.source.text[slice(*each.stretch)] for each in controls]
        lines = [self.source.lines[self.source.line_of(c.stretch.start) - 1] for c in controls]
        width = FIXED_WIDTH if self.form is SourceForm.FIXED else _LONGEST_FREE_LINE
        return not any("\n" in text for text in texts) and all(
            len(line.partition("!")[0].rstrip().expandtabs(6)) - len(text) + max(map(len, texts))
            <= width
            for line, text in zip(lines, texts, strict=True)
        )

    def surround(
        self, stretch: Stretch, before: Sequence[Line], after: Sequence[Line]
    ) -> tuple[list[Edit], list[Edit]]:
        if after and self.is_open_ended(stretch):
            raise _shared_end()
        lead = self.source.before(stretch.start)
        indent = self.source.indentation(stretch.start) if ";" in lead else re.sub(r"\S", " ", lead)
        above, below = (
            "".join(f"{text}\n" for line in lines for text in laid_out(line, self.form, indent))
            for lines in (before, after)
        )
        return (
            [self._above(stretch.start, above, indent)] if above else [],
            [self._below(stretch.end, below)] if below else [],
        )

    def _above(self, start: int, text: str, indent: str) -> Edit:
        lead, number = self.source.before(start), bisect_left(self._starts, start)
        label = self.sentences[number].label
        if self._shares_line(number):
            if label or self.form is SourceForm.FIXED:
                raise _shared_line()
            return Edit(start - len(lead) + lead.rindex(";"), start, f"\n{text}{indent}")
        if not re.fullmatch(r"[\s\d]*", lead) or (label and not lead.strip()):
            raise _shared_line()
        if not label:
            return Edit(start - len(lead), start - len(lead), text)
        if self._terminates(number):
            raise _shared_end()
        # A jump to the label would go past the new lines, or into their construct.
        return Edit(start - len(lead), start, f"{lead}continue\n{text}{indent}")

    def _below(self, end: int, text: str) -> Edit:
        following = bisect_left(self._starts, end)
        if following < len(self._starts) and self._shares_line(following):
            raise _shared_line()
        line_end = self.source.line_end(self.source.line_of(end - 1))
        return Edit(line_end, line_end, f"\n{text[:-1]}")

    def is_open_ended(self, stretch: Stretch) -> bool:
        """Whether its last statement also ends a loop around it, so that nothing can follow it."""
        first, end = (bisect_left(self._starts, offset) for offset in stretch)
        return self._terminates(end - 1, before=first)

    def _terminates(self, number: int, before: int | None = None) -> bool:
        """Whether a statement's label ends a DO that starts before another statement."""
        label = self.sentences[number].label
        for sentence in reversed(self.sentences[: number if before is None else before]):
            if not label or sentence.label == label:
                break
            found = _DO.fullmatch(sentence.code)
            if found and found["label"].lstrip("0") == label:
                return True
        return False

    def _shares_line(self, number: int) -> bool:
        earlier = self.sentences[number - 1].origin.pieces[-2] if number else 0
        end = self._offset(self.sentences[number - 1], -1) if number else 0
        line = self.sentences[number].origin.line
        return earlier == line == self.source.line_of(end)

    def _last_of(self, first: int, end_line: int) -> int:
        """The statement that ends a DO. Several may end on its last line."""
        waiting: list[str] = []
        for number in range(first, bisect_left(self._starts, self.source.offset(end_line + 1))):
            sentence = self.sentences[number]
            found = _DO.fullmatch(sentence.code)
            if found and _opens_loop(found["control"]):
                waiting.append(found["label"].lstrip("0"))
            elif waiting[-1:] == [""] and re.fullmatch(r"enddo\w*", sentence.code):
                waiting.pop()
            while sentence.label and waiting[-1:] == [sentence.label]:
                waiting.pop()
            if not waiting:
                if sentence.origin.pieces[-2] == end_line:
                    return number
                break
        raise in_macro("the end of the loop")

    def _end_of_construct(self, first: int) -> int:
        depth = 0
        for number in range(first, len(self.sentences)):
            code = self.sentences[number].code
            depth += bool(re.fullmatch(r"(\w+:)?(if\(.*\)then|select(case|type|rank)\(.*\))", code))
            depth -= bool(re.fullmatch(r"end(if|select)\w*", code))
            if not depth:
                return number
        raise in_macro("the end of a construct")

    def sentence_at(self, span: ir.Span) -> int:
        number = bisect_right(self._starts, self.source.offset(span.line, span.column)) - 1
        if not span.column or number < 0 or self.sentences[number].origin.pieces[-2] < span.line:
            raise in_macro()
        return number

    def _to_line(self, first: int, line: int) -> Stretch:
        if self.sentences[first].origin.pieces[-2] >= line:
            return self.stretch(first, first)
        return self.stretch(first, bisect_left(self._starts, self.source.offset(line + 1)) - 1)

    def stretch(self, first: int, last: int) -> Stretch:
        return Stretch(self._starts[first], self._offset(self.sentences[last], -1) + 1)

    def _offset(self, sentence: Sentence, at: int) -> int:
        """Where a character of a statement's code is in the file."""
        offset, pieces = sentence.offsets[at], sentence.origin.pieces
        piece = 3 * (bisect_right(pieces[::3], offset) - 1)
        start, line, column = pieces[piece : piece + 3]
        return self.source.offset(line, column + offset - start)


def _opens_loop(control: str) -> bool:
    """Tell what follows `do` from the rest of an assignment to `dot` or `done(i)`."""
    return bool(re.fullmatch(r"|while@|concurrent@[^=]*|\w+=.*,.*", flattened(control)))


def flattened(code: str) -> str:
    """With `@` for each pair of brackets."""
    while (simpler := re.sub(r"[(\[][^()\[\]]*[)\]]", "@", code)) != code:
        code = simpler
    return code


def _shared_line() -> Refusal:
    return Refusal("it shares a line with another statement", "Give it lines of its own.")


def _shared_end() -> Refusal:
    return Refusal(
        "its last statement also ends the loop around it", "Give each loop its own `end do`."
    )
