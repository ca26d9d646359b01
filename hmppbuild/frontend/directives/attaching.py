"""Hands directives that have their subjects to a unit's functions and loops."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from hmppbuild import ir
from hmppbuild.ir.source import starts_within

ClauseReader = Callable[[ir.Argument, ir.Span, str | None], ir.Argument]
"""Gives an argument its `value` and `section`, from its directive's span and function's key."""
_Start = tuple[str, int, int]


def attach(
    unit: ir.Unit,
    directives: Sequence[ir.Directive],
    left_out: Sequence[ir.Span],
    read: ClauseReader,
    ranks: Mapping[int, int] | None = None,
) -> ir.Unit:
    """All loops of a macro start at one place. `ranks` says which of them a directive is for, by
    the directive's position in `directives`; it is the first unless given."""
    if not (directives or left_out):
        return unit
    in_file: dict[str, list[ir.Function]] = defaultdict(list)
    for function in unit.functions:
        in_file[function.span.file].append(function)

    def owner(span: ir.Span) -> str | None:
        around = [f for f in in_file[span.file] if f.span.line <= span.line <= f.span.end_line]
        inside = [f for f in around if starts_within(span, f.span)] or around
        return max(inside, key=lambda f: (f.span.line, f.span.column)).key if inside else None

    owned: dict[str | None, list[tuple[ir.Directive, int]]] = defaultdict(list)
    for number, directive in enumerate(directives):
        key = owner(directive.governs or directive.span)
        owned[key].append((_resolved(directive, key, read), (ranks or {}).get(number, 0)))
    hidden: dict[str | None, list[ir.Span]] = defaultdict(list)
    for span in left_out:
        hidden[owner(span)].append(span)
    functions = tuple(
        replace(
            function,
            body=_Loops(owned[function.key]).block(function.body),
            directives=tuple(directive for directive, _ in owned[function.key]),
            left_out=tuple(hidden[function.key]),
        )
        if owned[function.key] or hidden[function.key]
        else function
        for function in unit.functions
    )
    return replace(unit, functions=functions, directives=tuple(each for each, _ in owned[None]))


def with_hints(unit: ir.Unit, hints: Sequence[ir.Hint], read: ClauseReader) -> ir.Unit:
    """Each goes to the innermost function whose lines hold it."""
    owned: dict[str, list[ir.Hint]] = defaultdict(list)
    for hint in hints:
        around = [
            f
            for f in unit.functions
            if f.span.file == hint.span.file and f.span.line <= hint.span.line <= f.span.end_line
        ]
        if around:
            key = max(around, key=lambda function: function.span.line).key
            arguments = tuple(read(each, hint.span, key) for each in hint.arguments)
            owned[key].append(replace(hint, arguments=arguments))
    functions = (
        replace(f, hints=(*owned[f.key],)) if f.key in owned else f for f in unit.functions
    )
    return replace(unit, functions=tuple(functions)) if owned else unit


def _resolved(directive: ir.Directive, function: str | None, read: ClauseReader) -> ir.Directive:
    if directive.model is ir.Model.HMPP and directive.construct != "region":
        return directive  # Its clauses name a codelet's parameters.
    clauses = (
        replace(each, arguments=tuple(read(x, directive.span, function) for x in each.arguments))
        for each in directive.clauses
    )
    return replace(directive, clauses=tuple(clauses))


def _start(span: ir.Span) -> _Start:
    return span.file, span.line, span.column


class _Loops:
    def __init__(self, directives: Sequence[tuple[ir.Directive, int]]) -> None:
        self._directives = [directive for directive, _ in directives if directive.governs]
        self._of_loop: dict[tuple[_Start, int], list[ir.Directive]] = defaultdict(list)
        for directive, rank in directives:
            if directive.subject is ir.Subject.LOOP and directive.governs:
                self._of_loop[_start(directive.governs), rank].append(directive)
        self._met: Counter[_Start] = Counter()

    def block(self, block: ir.Block, outer: tuple[ir.Directive, ...] = ()) -> ir.Block:
        return tuple(self._statement(statement, outer) for statement in block)

    def _statement(self, statement: ir.Statement, outer: tuple[ir.Directive, ...]) -> ir.Statement:
        match statement:
            case ir.If(then=then, otherwise=otherwise):
                return replace(
                    statement, then=self.block(then, outer), otherwise=self.block(otherwise, outer)
                )
            case ir.Switch():
                return replace(statement, body=self.block(statement.body, outer))
            case ir.Loop():
                return self._loop(statement, outer)
        return statement

    def _loop(self, loop: ir.Loop, outer: tuple[ir.Directive, ...]) -> ir.Loop:
        own: tuple[ir.Directive, ...] = ()
        # The bounds of a DO may hold an array reduction, whose loop comes first.
        if loop.kind is not ir.LoopKind.ARRAY:
            start = _start(loop.span)
            own = tuple(self._of_loop.get((start, self._met[start]), ()))
            self._met[start] += 1
        within = tuple(
            directive
            for directive in self._directives
            if (
                any(directive is each for each in outer)
                if directive.subject is ir.Subject.LOOP
                else directive.holds(loop.span)
            )
        )
        body = self.block(loop.body, outer + own)
        return replace(loop, body=body, directives=own, within=within)
