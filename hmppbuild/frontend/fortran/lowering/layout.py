"""Where a procedure's statements stand in the saved text."""

from collections.abc import Iterator
from dataclasses import replace

from hmppbuild import ir
from hmppbuild.frontend.fortran import syntax
from hmppbuild.frontend.fortran.lowering.spans import FortranSpans


class ProcedureLayouts:
    """Lays out the procedures of one file."""

    def __init__(self, file: syntax.SourceFile, spans: FortranSpans) -> None:
        self._spans = spans
        self._followed = {first for first, _ in file.neighbours}
        self._preceded = {second for _, second in file.neighbours}
        self._rewritten = {(each.file, each.line) for each in file.rewrites}

    def of(self, procedure: syntax.Procedure, host: syntax.Landmarks) -> ir.FunctionLayout:
        own = procedure.landmarks
        marks = own.preamble, own.specification, own.contains, host.contains
        preamble, specification, contains, outer = (self._span(x, x) if x else None for x in marks)
        definition = self._span(procedure.origin, own.end) if own.end else None
        statements = tuple(self._statements(procedure.body, None))
        return ir.FunctionLayout(definition, preamble, specification, contains, outer, statements)

    def _span(self, first: syntax.StatementText, last: syntax.StatementText) -> ir.Span:
        span = self._spans.of(first, 0, 0, keeps_text=False)
        end = span if last is first else self._spans.of(last, 0, 0, keeps_text=False)
        if last.file != first.file:
            return replace(span, macro=True)
        # The semicolon beside it may be a macro's.
        is_macro = (
            not (span.column and end.end_column)
            or ((first.file, first.line) in self._rewritten and first in self._preceded)
            or ((last.file, last.last_line) in self._rewritten and last in self._followed)
        )
        return ir.Span(
            span.file, span.line, span.column, end.end_line, end.end_column, "", is_macro
        )

    def _statements(
        self, body: syntax.Body, loop_end: syntax.StatementText | None
    ) -> Iterator[ir.SourceStatement]:
        for item in body:
            if isinstance(item, syntax.Statement):
                yield self._statement(item, item.origin, loop_end)
                continue
            head = item.clauses[0].head
            whole = self._statement(head, item.end, loop_end)
            yield replace(whole, form=ir.StatementForm.CONSTRUCT, parts=self._parts(head))
            if item.end != head.origin:
                inner_end = item.end if head.verb in syntax.LOOP_VERBS else loop_end
                for clause in item.clauses:
                    yield from self._statements(clause.body, inner_end)
            elif head.verb is syntax.Verb.IF:
                for action in self._statements(item.clauses[0].body, None):
                    span = replace(action.span, macro=action.span.macro or whole.span.macro)
                    yield replace(
                        whole,
                        span=span,
                        form=action.form,
                        standing=ir.Standing.ACTION,
                        labelled=False,
                        shares_first_line=True,
                    )

    def _statement(
        self,
        head: syntax.Statement,
        last: syntax.StatementText,
        loop_end: syntax.StatementText | None,
    ) -> ir.SourceStatement:
        return ir.SourceStatement(
            self._span(head.origin, last),
            labelled=bool(head.label),
            shares_first_line=head.origin in self._preceded,
            shares_last_line=last in self._followed,
            ends_outer_loop=last == loop_end,
        )

    def _parts(self, head: syntax.Statement) -> tuple[ir.Span | None, ...]:
        match head:
            case syntax.Statement(syntax.Verb.DO, controls=(syntax.Iteration() as control,)):
                extents = (control.index.start, control.index.end), *control.extents
                return (*(self._spans.of(head.origin, *each) for each in extents), None)[:4]
        return ()
