"""A file's directives, each with the lines that it governs."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from hmppbuild import ir
from hmppbuild.frontend.annotations import hints_in
from hmppbuild.frontend.directives.branches import MENTION, Branches
from hmppbuild.frontend.directives.scanning import scan
from hmppbuild.frontend.directives.subjects import governs_code, governs_declaration
from hmppbuild.frontend.fortran import syntax
from hmppbuild.frontend.fortran.lowering.spans import FortranSpans
from hmppbuild.frontend.fortran.parsing.expressions import read_expression
from hmppbuild.frontend.fortran.parsing.lines import LineReader, SourceLine
from hmppbuild.frontend.fortran.parsing.normaliser import Sentence
from hmppbuild.frontend.fortran.parsing.phrases import NotUnderstood, Phrase

_SENTINEL = re.compile(r"\$(?:omp|acc|hmpp)|[!c*]\$[\s&]", re.IGNORECASE)
_CONDITIONAL = re.compile(r"(?:\s*!|[cC*])\$[\s&](.*)")
_NO_CODE = re.compile(r"\s*(?:[!#]|$)|[cC*](?:[\s$]|$)")
_CALLED = re.compile(r"call\s*(\w+)|=\s*(\w+)\s*\(", re.IGNORECASE)


def with_directives(
    file: syntax.SourceFile,
    reader: LineReader,
    compiled: Sequence[SourceLine],
    origins: Sequence[syntax.StatementText],
) -> syntax.SourceFile:
    """`compiled` are the lines that the compiler reads, and `origins` its statements."""
    directives: list[ir.Directive] = []
    left_out: list[ir.Span] = []
    hints: list[ir.Hint] = []
    for name in dict.fromkeys((file.source, *file.includes)):
        saved = reader.saved(name) or []
        text = "\n".join(saved)
        hints += hints_in(saved, name, ir.Language.FORTRAN)
        if ("$" in text and _SENTINEL.search(text)) or ("#" in text and MENTION.search(text)):
            seen = {line.number: line.text for line in compiled if line.file == name}
            found, hidden = _read(file, name, saved, seen)
            own = [origin for origin in origins if origin.file == name]
            directives += _FortranSubjects(file, own, hidden).bind(found)
            left_out += hidden
    texts = {x.text: None for each in directives for c in each.clauses for x in c.arguments}
    texts |= {argument.text: None for hint in hints for argument in hint.arguments}
    arguments = tuple((text, node) for text in texts if (node := _expression(text)))
    return replace(
        file,
        directives=tuple(directives),
        left_out=tuple(left_out),
        clause_arguments=arguments,
        hints=tuple(hints),
    )


def _expression(text: str) -> syntax.Node | None:
    if not text.isascii() or "'" in text or '"' in text:
        return None
    offsets = [offset for offset, character in enumerate(text) if character != " "]
    origin = syntax.StatementText("", text, (0, 0, 0))
    try:
        return read_expression(Phrase(Sentence("", text.replace(" ", ""), offsets, origin)))
    except NotUnderstood:
        return None


def _read(
    file: syntax.SourceFile, name: str, saved: Sequence[str], seen: dict[int, str]
) -> tuple[list[ir.Directive], list[ir.Span]]:
    options, branches = file.options, Branches()
    if any(map(MENTION.search, saved)):
        branches = Branches.read(((n, n, text) for n, text in enumerate(saved, 1)), seen)
    models = [ir.Model.OPENMP, ir.Model.OPENACC, ir.Model.HMPP]
    lines = [
        seen.get(n)
        or (text if "$" in text and any(branches.would_compile(n, m) for m in models) else "")
        for n, text in enumerate(saved, 1)
    ]
    hidden = [(line, text) for line, text in branches.left_out() if not _NO_CODE.match(text)]
    if not options.openmp:
        matches = enumerate(map(_CONDITIONAL.match, lines), 1)
        hidden += [(line, match[1]) for line, match in matches if match]
    width = (
        (72 if options.line_length is None else options.line_length) if options.fixed_form else None
    )
    spans = [ir.Span(name, line, text=text.strip().lower()) for line, text in sorted(hidden)]
    return scan(lines, name, ir.Language.FORTRAN, width), spans


def _procedures(procedures: Iterable[syntax.Procedure]) -> Iterator[syntax.Procedure]:
    for procedure in procedures:
        yield procedure
        yield from _procedures(procedure.contained)


class _FortranSubjects:
    def __init__(
        self,
        file: syntax.SourceFile,
        origins: Sequence[syntax.StatementText],
        hidden: Sequence[ir.Span],
    ) -> None:
        self._spans = FortranSpans(file.rewrites)
        self._origins = sorted(origins, key=lambda origin: origin.line)
        self._lines = [origin.line for origin in self._origins]
        self._hidden = [span.line for span in hidden if re.match(r"(?:\w+\s*:\s*)?do\b", span.text)]
        self._procedures: dict[syntax.StatementText, syntax.Procedure] = {}
        self._constructs: dict[syntax.StatementText, syntax.Construct] = {}
        in_modules = (each for module in file.modules for each in module.procedures)
        for procedure in _procedures((*file.procedures, *in_modules)):
            self._procedures[procedure.origin] = procedure
            pending = list(procedure.body)
            while pending:
                if isinstance(item := pending.pop(), syntax.Construct):
                    self._constructs.setdefault(item.clauses[0].head.origin, item)
                    pending += (inner for clause in item.clauses for inner in clause.body)

    def bind(self, directives: Sequence[ir.Directive]) -> list[ir.Directive]:
        bound: list[ir.Directive] = []
        waiting: dict[tuple[ir.Model, tuple[str, ...]], list[int]] = defaultdict(list)
        for directive in directives:
            words = ("end", "region") if directive.words == ("endregion",) else directive.words
            if words[:1] != ("end",):
                waiting[directive.model, words].append(len(bound))
                bound.append(self._with_subject(directive))
                continue
            # `end do` and `end atomic` are optional, so an inner directive may be left waiting.
            candidates = waiting[directive.model, words[1:]]
            while candidates and not self._ends_at(bound[candidates[-1]], directive):
                candidates.pop()
            if candidates:
                number = candidates.pop()
                bound[number] = self._closed(bound[number], directive)
        return bound

    def _ends_at(self, opening: ir.Directive, end: ir.Directive) -> bool:
        if opening.subject is not ir.Subject.LOOP or not opening.needs_loop or not opening.governs:
            return True
        return self._last_before(end.span.line) <= opening.governs.end_line

    def _last_before(self, line: int) -> int:
        position = bisect_right(self._lines, line)
        return self._origins[position - 1].last_line if position else 0

    def _closed(self, opening: ir.Directive, end: ir.Directive) -> ir.Directive:
        added = tuple(clause for clause in end.clauses if clause not in opening.clauses)
        closed = replace(opening, clauses=opening.clauses + added, end=end.span)
        last = self._last_before(end.span.line)
        if opening.needs_loop or not opening.governs:
            return closed
        if last < opening.governs.line:
            return replace(closed, subject=ir.Subject.NONE, governs=None)
        is_one = opening.construct == "atomic" and last == opening.governs.end_line
        subject = ir.Subject.STATEMENT if is_one else ir.Subject.BLOCK
        return replace(
            closed, subject=subject, governs=replace(opening.governs, end_line=last, end_column=0)
        )

    def _with_subject(self, directive: ir.Directive) -> ir.Directive:
        position = bisect_right(self._lines, directive.span.end_line)
        if position == len(self._origins):
            return directive
        origin = self._origins[position]
        span = self._spans.of(origin, 0, 0, keeps_text=False)
        construct = self._constructs.get(origin)
        if construct and construct.end_line > span.end_line:
            span = replace(span, end_line=construct.end_line, end_column=0)
        if directive.model is ir.Model.HMPP and governs_declaration(directive):
            if directive.construct != "resident" and (procedure := self._procedures.get(origin)):
                span = replace(span, end_line=procedure.end_line, end_column=0, text=procedure.name)
                return replace(directive, subject=ir.Subject.FUNCTION, governs=span)
            heading = re.search(r"(?:subroutine|function)\s+(\w+)", origin.text.lower())
            span = replace(span, text=heading[1] if heading else origin.text.lower())
            return replace(directive, subject=ir.Subject.DECLARATION, governs=span)
        if not governs_code(directive):
            return directive
        if directive.construct == "callsite":
            called = _CALLED.search(origin.text)
            span = replace(span, text=(called[1] or called[2]).lower() if called else "")
            return replace(directive, subject=ir.Subject.CALL, governs=span)
        is_loop = construct is not None and construct.clauses[0].head.verb in syntax.LOOP_VERBS
        if directive.needs_loop:
            is_left_out = any(directive.span.line < line < span.line for line in self._hidden)
            if not is_loop or is_left_out:
                return directive
            return replace(directive, subject=ir.Subject.LOOP, governs=span)
        subject = ir.Subject.BLOCK if construct else ir.Subject.STATEMENT
        return replace(directive, subject=subject, governs=span)
