"""Where a function's statements and parts stand in the saved text, for those who edit it."""

from enum import Enum

from hmppbuild.ir.records import record
from hmppbuild.ir.source import Span, starts_within


class StatementForm(Enum):
    """What a statement of the source is made of."""

    SIMPLE = "simple"
    DECLARATION = "declaration"
    """In C, where declarations stand among the statements."""
    BRACES = "braces"
    CONSTRUCT = "construct"
    """It has a header and governs other statements: a loop, `if`, `switch`, `where`, `block`."""


class Standing(Enum):
    """What surrounds a statement, which decides how lines can be put beside it."""

    IN_BLOCK = "in a block"
    """Between C's braces, or in the body of a Fortran procedure or construct."""
    UNBRACED = "unbraced"
    """It is the whole body of C's `if`, `else`, `switch` or loop."""
    ACTION = "action"
    """It ends a one-line Fortran IF. A one-line WHERE or FORALL has no statement in it."""
    IN_EXPRESSION = "in an expression"
    """It is inside GNU C's `({ ... })`."""


@record
class SourceStatement:
    """A whole statement as the user wrote it. Several statements of the IR may come from one."""

    span: Span
    """With its `;` or its END statement, and without its label. `macro` is set if an end may lie
    inside a macro's expansion or in another file. Otherwise no column is 0."""
    form: StatementForm = StatementForm.SIMPLE
    standing: Standing = Standing.IN_BLOCK
    labelled: bool = False
    """A label or `case` stands right before it."""
    shares_first_line: bool = False
    """Other code stands before it on its line. A Fortran label does not count."""
    shares_last_line: bool = False
    ends_outer_loop: bool = False
    """Its last statement also terminates a Fortran DO around it, so nothing can follow it."""
    parts: tuple[Span | None, ...] = ()
    """With their text: the start, test and step of a `for`, or the index, first, last and step of a
    counted DO. None for one that is left out."""


@record
class FunctionLayout:
    """The places of a function's text. Each is None where it is missing or could not be found."""

    definition: Span | None = None
    """From the first specifier or prefix to the closing brace or the END statement."""
    preamble: Span | None = None
    """What every declaration must follow: C's opening brace; the last of Fortran's heading and its
    USE, IMPORT and IMPLICIT statements."""
    specification: Span | None = None
    """The last statement of a Fortran specification part, or the heading if that is empty."""
    contains: Span | None = None
    host_contains: Span | None = None
    """The CONTAINS of the module or procedure that holds it."""
    statements: tuple[SourceStatement, ...] = ()
    """In the order of the text, each before those inside it."""

    def around(self, span: Span) -> list[SourceStatement]:
        """The statements in which a span starts, outermost first.

        The last is the one that an IR statement with that span came from. If that is a CONSTRUCT
        and the IR statement is not its `Loop`, `If` or `Switch`, it was hoisted out of a header.
        """
        return [statement for statement in self.statements if starts_within(span, statement.span)]

    def inside(self, outer: SourceStatement) -> list[SourceStatement]:
        """The statements that one holds, at every depth."""
        return [s for s in self.statements if s != outer and starts_within(s.span, outer.span)]
