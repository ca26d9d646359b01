"""What the user tells the analysis in comments."""

from enum import Enum

from hmppbuild.ir.directives import Argument
from hmppbuild.ir.records import record
from hmppbuild.ir.source import Span


class HintKind(Enum):
    """By the word that starts the comment."""

    EXTENT = "hmpp-extent"
    """Its arguments are sections that exist, and hold all that the statement touches."""
    LEAVES_ARRAYS = "hmpp-leaves-arrays"
    """The statement's unseen calls touch no array, and no variable that they are not passed."""


@record
class Hint:
    """One such comment."""

    kind: HintKind
    span: Span
    """The line of the statement that it speaks of."""
    arguments: tuple[Argument, ...] = ()
