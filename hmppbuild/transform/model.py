"""What a patch is asked for, and what comes of it."""

from dataclasses import dataclass, field
from enum import Enum


class PortModel(Enum):
    OPENMP = "openmp"
    TARGET = "openmp-target"
    OPENACC = "openacc"
    HMPP = "hmpp"

    @property
    def offloads(self) -> bool:
        return self is not PortModel.OPENMP


@dataclass(frozen=True, slots=True, order=True)
class Wanted:
    """A loop to patch. Paths are the compiler's."""

    file: str
    line: int
    column: int
    named: bool = False
    """The user asked for this very loop."""
    share: float | None = field(default=None, compare=False)
    """Of the profiled run."""
    loses_alone: bool = field(default=False, compare=False)
    """By the plan's model, it may gain little if it copies its arrays at each launch."""


@dataclass(frozen=True, slots=True, order=True)
class Note:
    """What the user should know of a line: why it was left alone, or what more was done there."""

    file: str
    line: int
    text: str


@dataclass(frozen=True, slots=True)
class Patch:
    diff: bytes
    patched: int
    """The number of loop nests that get directives."""
    refusals: tuple[Note, ...]
    remarks: tuple[Note, ...]
