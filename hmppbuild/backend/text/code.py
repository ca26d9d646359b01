"""What the texts of both languages share.

`CCode` and `FortranCode` answer the same questions, and raise `Refusal` for whatever is not plainly
where the IR says.
"""

from dataclasses import dataclass

from hmppbuild.backend.text.source import Stretch
from hmppbuild.transform.refusal import Refusal


@dataclass(frozen=True, slots=True)
class Setting:
    """One of the parts, between commas, of the start of a C header."""

    name: str
    text: str
    """Without the specifiers of a declaration."""
    value: str
    words: frozenset[str]
    """The tokens of the value."""


@dataclass(frozen=True, slots=True)
class Extras:
    """All that a C header sets and advances, if that is more than its index."""

    specifiers: str
    """Empty unless the start is a declaration."""
    settings: tuple[Setting, ...]
    advanced: tuple[str, ...]
    step: str
    """The index's own."""
    start: Stretch
    steps: Stretch


@dataclass(frozen=True, slots=True)
class Control:
    """A counted loop's header, in the user's own spelling."""

    index: str
    first: str
    test: str
    """How the index compares with `bound` while the loop runs. Empty in Fortran."""
    bound: str
    stretch: Stretch
    """What an interchange swaps."""
    extras: Extras | None = None


def in_macro(what: str = "it") -> Refusal:
    return Refusal(
        f"{what} is inside a macro, or is not where the preprocessor says",
        "Write it out in the source, or add the directive to the macro by hand.",
    )


def not_canonical() -> Refusal:
    return Refusal(
        "its header is not in the form that directives require",
        "Let it set, test and advance its index and nothing else, and move counters into the body.",
    )


def prefixed() -> Refusal:
    return Refusal(
        "a compiler's own directive, or a macro that may be one, stands before it",
        "Remove that, or add the new directive by hand.",
    )
