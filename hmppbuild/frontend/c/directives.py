"""A unit's pragmas, each with the stretch of tokens that it governs.

Those that the preprocessor kept are read from its output, which has the ones that macros make.
Those under `#ifdef _OPENMP` are read from the saved file.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from hmppbuild import ir
from hmppbuild.frontend.annotations import hints_in
from hmppbuild.frontend.c.externals import External
from hmppbuild.frontend.c.preprocessed import Preprocessed
from hmppbuild.frontend.c.spans import CSpans
from hmppbuild.frontend.c.tokens import Token, closer, is_word, printable
from hmppbuild.frontend.directives import scanning
from hmppbuild.frontend.directives.attaching import ClauseReader, attach, with_hints
from hmppbuild.frontend.directives.branches import MENTION, Branches
from hmppbuild.frontend.directives.subjects import governs_code, governs_declaration

_PRAGMA = re.compile(r"pragma[ \t]+(?:omp|acc|hmpp)")
_LOOPS = ("for", "while", "do")
_Own = tuple[list[Token], External]
_Placed = tuple[int, ir.Directive]
"""With the first row that can hold its subject."""


def with_directives(
    unit: ir.Unit,
    text: str,
    preprocessed: Preprocessed,
    spans: CSpans,
    own: Sequence[_Own],
    read: ClauseReader,
) -> ir.Unit:
    """`text` is the preprocessor's output, and `own` the user's declarations in order."""
    reader = _PragmaReader(preprocessed, spans)
    placed = list(reader.kept(text))
    with_code = dict.fromkeys(function.span.file for function in unit.functions)
    for file in with_code:
        placed += reader.dropped(file)
    saved = ((file, spans.saved(file).lines) for file in with_code)
    hints = [hint for file, lines in saved for hint in hints_in(lines, file, ir.Language.C)]
    unit = with_hints(unit, hints, read)
    if not placed:
        return attach(unit, (), reader.left_out, read)
    # A header may make its variables `threadprivate`.
    for file in dict.fromkeys(external.file for _, external in own):
        placed += () if file in with_code else reader.dropped(file)
    placed.sort(key=lambda each: (each[0], each[1].span.line))
    subjects = _CSubjects(preprocessed, spans, [each for each in own if each[0]])
    bound = [subjects.bind(directive, row) for row, directive in placed]
    ranks = {number: rank for number, (_, rank) in enumerate(bound) if rank}
    return attach(unit, [directive for directive, _ in bound], reader.left_out, read, ranks)


class _PragmaReader:
    def __init__(self, unit: Preprocessed, spans: CSpans) -> None:
        self._unit = unit
        self._spans = spans
        self._pragma_lines: dict[str, set[int]] = defaultdict(set)
        self.left_out: list[ir.Span] = []

    def kept(self, text: str) -> Iterator[_Placed]:
        found: dict[str, list[tuple[int, int, re.Match[str]]]] = defaultdict(list)
        row = position = 0
        for hit in _PRAGMA.finditer(text):
            start = text.rfind("\n", 0, hit.start()) + 1
            row, position = row + text.count("\n", position, start), start
            file, line = self._unit.places[row]
            match = scanning.PRAGMA.match(text, start)
            if match and file not in self._unit.system_files:
                found[file].append((row, line, match))
                self._pragma_lines[file].add(line)
        for file, matches in found.items():
            yield from self._as_written(file, matches)

    def _as_written(
        self, file: str, matches: Sequence[tuple[int, int, re.Match[str]]]
    ) -> Iterator[_Placed]:
        saved: dict[int, list[ir.Span]] = defaultdict(list)
        for each in scanning.pragmas(scanning.c_code(self._spans.saved(file).lines), file):
            for line in range(each.span.line, each.span.end_line + 1):
                saved[line].append(each.span)
        written = []
        rows: dict[tuple[int, int], list[int]] = defaultdict(list)
        for row, line, match in matches:
            span = saved[line].pop(0) if saved[line] else ir.Span(file, line, 0, line, macro=True)
            written.append(scanning.Written(ir.Model(match[1]), printable(match[2]), span))
            rows[span.line, span.column].append(row)
        for directive in scanning.parsed(written, ir.Language.C):
            yield rows[directive.span.line, directive.span.column].pop(0) + 1, directive

    def dropped(self, file: str) -> Iterator[_Placed]:
        lines = self._spans.saved(file).lines
        if not MENTION.search("\n".join(lines)):
            return
        unit, code = self._unit, scanning.c_code(lines)
        rows = sorted(
            (line, row)
            for row, (name, line) in enumerate(unit.places)
            if name == file and unit.rows[row].strip()
        )
        compiled = self._pragma_lines[file] | {line for line, _ in rows}
        branches = Branches.read(scanning.logical_lines(code), compiled)
        hidden = [
            ir.Span(file, line, text=printable(text.strip()))
            for line, text in branches.left_out()
            if text.strip() and not text.lstrip().startswith(("#", "_Pragma"))
        ]
        self.left_out += hidden
        written = [
            each
            for each in scanning.pragmas(code, file)
            if branches.would_compile(each.span.line, each.model)
        ]
        for directive in scanning.parsed(written, ir.Language.C):
            line = directive.span.line
            following = bisect_left(rows, (line, 0))
            next_line, row = rows[following] if following < len(rows) else (line, len(unit.rows))
            is_subject_dropped = any(line < each.line < next_line for each in hidden)
            if not (is_subject_dropped and governs_code(directive)):
                yield row, directive


class _CSubjects:
    def __init__(self, unit: Preprocessed, spans: CSpans, own: Sequence[_Own]) -> None:
        self._unit = unit
        self._spans = spans
        self._own = own
        self._last_rows = [tokens[-1].row for tokens, _ in own]
        self._values: dict[int, list[str]] = {}

    def bind(self, directive: ir.Directive, row: int) -> tuple[ir.Directive, int]:
        """Also return how many loops of the same macro come before the directive's."""
        number = bisect_left(self._last_rows, row)
        is_about_code = governs_code(directive)
        if number == len(self._own) or not (is_about_code or governs_declaration(directive)):
            return directive, 0
        tokens, external = self._own[number]
        if number not in self._values:
            self._values[number] = [token.value for token in tokens]
            self._spans.trace(tokens)
        values = self._values[number]
        first = bisect_right(tokens, row - 1, key=lambda token: token.row)
        if first == 0:
            is_next = external.file == directive.span.file and not is_about_code
            return (self._declared(directive, number) if is_next else directive), 0
        if values[first] == "}":
            return directive, 0
        span = self._span(tokens, first, _statement_end(values, first))
        if not is_about_code:
            subject = ir.Subject.DECLARATION
        elif directive.construct == "callsite":
            subject, span = ir.Subject.CALL, replace(span, text=_called(values, first)[1])
        elif values[first] in _LOOPS:
            bound = replace(directive, subject=ir.Subject.LOOP, governs=span)
            return bound, self._rank(number, first, span)
        elif directive.needs_loop and not (
            directive.model is ir.Model.HMPPCG and values[first] == "{"
        ):
            return directive, 0
        else:
            subject = ir.Subject.BLOCK if values[first] == "{" else ir.Subject.STATEMENT
        return replace(directive, subject=subject, governs=span), 0

    def _declared(self, directive: ir.Directive, number: int) -> ir.Directive:
        tokens, external = self._own[number]
        at, name = _called(self._values[number], 0)
        is_function = external.body is not None
        # A function's own span starts at its name.
        span = self._span(tokens, at if is_function else 0, len(tokens) - 1)
        subject = ir.Subject.FUNCTION if is_function else ir.Subject.DECLARATION
        text = self._spans.between(tokens, 0, len(tokens) - 1, spelt=True).text
        is_resident = directive.construct == "resident"
        return replace(
            directive, subject=subject, governs=replace(span, text=text if is_resident else name)
        )

    def _span(self, tokens: list[Token], first: int, last: int) -> ir.Span:
        return self._spans.between(tokens, first, last, spelt=False)

    def _rank(self, number: int, keyword: int, span: ir.Span) -> int:
        tokens, values, rank = self._own[number][0], self._values[number], 0
        for index in range(keyword - 1, -1, -1):
            if self._unit.places[tokens[index].row][1] < span.line:
                break
            if values[index] == "for":
                earlier = self._span(tokens, index, _statement_end(values, index))
                rank += (earlier.line, earlier.column) == (span.line, span.column)
        return rank


def _called(values: Sequence[str], first: int) -> tuple[int, str]:
    """Return the first name that a bracket follows, with its index."""
    for index in range(first, len(values) - 1):
        if values[index] in (";", "{"):
            break
        if values[index + 1] == "(" and is_word(values[index]):
            return index, values[index]
    return first, ""


def _statement_end(values: Sequence[str], index: int) -> int:
    """Return the index of the last token of the statement that starts at `index`."""
    last = len(values) - 1
    waiting: list[str] = []
    while index < last:
        value = values[index]
        if value in ("if", "for", "while", "switch", "do"):
            waiting.append(value)
            index = index + 1 if value == "do" else closer(values, index + 1) + 1
            continue
        if values[index + 1] == ":" and is_word(value):
            index += 2
            continue
        while index < last and value != "{" and values[index] not in (";", "}"):
            index = closer(values, index) + 1
        index = closer(values, index) if value == "{" else min(index, last)
        while waiting:
            word = waiting.pop()
            if word == "do":
                index = min(closer(values, index + 2) + 1, last)
            elif word == "if" and index < last and values[index + 1] == "else":
                index += 2
                break
        else:
            return index
    return last
