"""The arguments of directives' clauses, read as C in the scope where each directive stands."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import accumulate

from hmppbuild import ir
from hmppbuild.frontend.c import arithmetic, places
from hmppbuild.frontend.c import types as c
from hmppbuild.frontend.c.context import CContext, FunctionState, Operand
from hmppbuild.frontend.c.failure import UnreadableError
from hmppbuild.frontend.c.grammar import ExpressionGrammar
from hmppbuild.frontend.c.scrubber import scrub
from hmppbuild.frontend.c.symbols import CScope, Enumerator
from hmppbuild.frontend.c.tokens import TOKEN, Token
from hmppbuild.ir.source import starts_within


class CClauseReader:
    """What does not resolve, or has a side effect, is left as text."""

    def __init__(self, cx: CContext, parser: ExpressionGrammar) -> None:
        self._cx = cx
        self._parser = parser
        self._row = 0

    @cached_property
    def _rows(self) -> dict[tuple[str, int], int]:
        return {place: row for row, place in enumerate(self._cx.unit.places)}

    def read(self, argument: ir.Argument, span: ir.Span, function: str | None) -> ir.Argument:
        cx = self._cx
        # The preprocessor may have dropped the directive's own line.
        rows = (self._rows.get((span.file, line)) for line in range(span.line, 0, -1))
        self._row = next((row for row in rows if row is not None), 0)
        cx.start([], is_system=False)
        cx.frame = cx.frames.get(function or "", FunctionState(None, ""))
        held = (each for each in cx.frame.locals if not each[2] or starts_within(span, each[2]))
        cx.scope = CScope(cx.file_scope, {name: symbol for name, symbol, _ in held})
        with suppress(UnreadableError, RecursionError):
            argument = replace(argument, value=self._operand(argument.text).expression)
        if argument.path:
            with suppress(UnreadableError, RecursionError):
                argument = replace(argument, section=self._section(argument))
        return argument

    def _section(self, argument: ir.Argument) -> ir.Section | None:
        cx, array = self._cx, self._operand(argument.path)
        element = array.type
        ranges: list[ir.Range] = []
        for bounds in argument.sections:
            first, count = (self._integer(x) if x else None for x in (bounds.lower, bounds.length))
            if isinstance(element, c.Pointer) and ranges:
                # Only one row of a table of pointers is contiguous.
                for each in ranges:
                    if not (each.first and each.count == ir.Integer(1, ir.INT)):
                        return None
                    index = Operand(each.first, cx.target.long)
                    array = places.subscripted(cx, array, index, places.place_of(array).span)
                ranges.clear()
            if bounds.stride or not isinstance(pointer := c.decayed(element), c.Pointer):
                return None
            ranges.append(ir.Range(first or (count and ir.Integer(0, ir.INT)), count))
            element = pointer.target
        return ir.Section(places.place_of(array), tuple(ranges))

    def _integer(self, text: str) -> ir.Expression:
        return arithmetic.subscript(self._cx, places.read(self._cx, self._operand(text)))

    def _operand(self, text: str) -> Operand:
        """Expand the macros, but keep the names of those that are constants."""
        cx, macros = self._cx, self._cx.unit.macros
        values: list[str] = []
        for name in TOKEN.findall(text):
            found = macros.constant(name, self._row)
            number = self._lowered(found[1]) if found and not found[0].loose else None
            match number:
                case Operand(ir.Integer() as value, c.Arithmetic() as type_) if found:
                    cx.scope.names[name] = Enumerator(replace(value, written=found[0]), type_)
                    values.append(name)
                case _:
                    values += macros.expanded([name], self._row)
        return self._lowered(values)

    def _lowered(self, values: list[str]) -> Operand:
        cx = self._cx
        offsets = accumulate(map(len, values), initial=0)
        tokens = [Token(value, at, self._row) for value, at in zip(values, offsets, strict=False)]
        cx.tokens, cx.is_evaluated = scrub(tokens, cx.options.standard).tokens, False
        with cx.collecting() as effects:
            operand = cx.operand(self._parser.expression(cx.tokens))
        if any(not isinstance(each, ir.Opaque) or not each.places for each in effects):
            raise UnreadableError("it has a side effect")
        return operand
