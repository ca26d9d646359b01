"""Where a function's statements stand in the saved text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from hmppbuild import ir
from hmppbuild.frontend.c.context import CContext
from hmppbuild.frontend.c.nodes import Extent
from hmppbuild.frontend.c.tokens import closer

_FORMS = dict.fromkeys(("if", "for", "while", "do", "switch"), ir.StatementForm.CONSTRUCT) | {
    "{": ir.StatementForm.BRACES
}


def function_layout(
    cx: CContext, statements: Mapping[Extent, bool], in_expressions: Sequence[Extent]
) -> ir.FunctionLayout:
    """Lay out the definition that the current tokens make, from what its parser noted."""
    values = [token.value for token in cx.tokens]
    last = len(values) - 1
    body = max(at for at in _outermost(values, 0, last) if values[at] == "{")
    found = []
    around: list[tuple[int, ir.StatementForm]] = []
    for first, end in sorted(statements):
        while around and around[-1][0] < first:
            around.pop()
        standing = ir.Standing.IN_BLOCK
        if any(start < first < stop for start, stop in in_expressions):
            standing = ir.Standing.IN_EXPRESSION
        elif around and around[-1][1] is ir.StatementForm.CONSTRUCT:
            standing = ir.Standing.UNBRACED
        form = _FORMS.get(values[first], ir.StatementForm.SIMPLE)
        form = ir.StatementForm.DECLARATION if statements[first, end] else form
        around.append((end, form))
        span = cx.spans.whole(cx.tokens, first, end)
        shares = cx.spans.saved(span.file).has_neighbours(span)
        parts = tuple(_header_parts(cx, values, first + 1)) if values[first] == "for" else ()
        is_labelled = values[first - 1] == ":"
        found.append(ir.SourceStatement(span, form, standing, is_labelled, *shares, parts=parts))
    definition = cx.spans.whole(cx.tokens, 0, last)
    if not definition.macro:
        line, column = cx.spans.saved(definition.file).start_of_declaration(definition)
        definition = replace(definition, line=line, column=column)
    brace = cx.spans.whole(cx.tokens, body, body)
    return ir.FunctionLayout(definition, brace, statements=tuple(found))


def _outermost(values: Sequence[str], first: int, end: int) -> Iterator[int]:
    while first < end:
        yield first
        first = closer(values, first) + 1


def _header_parts(cx: CContext, values: Sequence[str], opener: int) -> Iterator[ir.Span | None]:
    end, first = closer(values, opener), opener + 1
    for cut in (*(at for at in _outermost(values, first, end) if values[at] == ";"), end):
        yield cx.spans.whole(cx.tokens, first, cut - 1, spelt=True) if first < cut else None
        first = cut + 1
