"""What the plan says of a time loop, and what a patch writes around it."""

from dataclasses import dataclass
from enum import Enum

from hmppbuild import ir
from hmppbuild.analysis.nests import JudgedLoop
from hmppbuild.analysis.queries import AnalysedFunction
from hmppbuild.analysis.sections.model import Direction

Site = tuple[AnalysedFunction, JudgedLoop]
Argument = tuple[ir.Span, str]
"""A kernel's place, and its own name for an array."""


class Activity(Enum):
    INPUT_OUTPUT = "I/O"
    MESSAGES = "an MPI exchange"
    UNSEEN_CALL = "a call whose source was not seen"
    LOOP = "a loop that stays on the host"
    STATEMENT = "a host statement"


@dataclass(frozen=True, slots=True)
class HostStep:
    """A statement that runs on the host during the time loop, and touches the kernels' data."""

    statement: ir.Statement
    """It holds no kernel. It may stand in a callee."""
    function: str
    activity: Activity
    callee: str | None
    """What it calls, if it is a call."""
    reads: tuple[str, ...]
    """Names of `Resident`s, which must come back to the host first."""
    writes: tuple[str, ...]
    """Those that must go to the device again afterwards."""
    conditional: bool
    """It runs only under a condition, and so perhaps not in every step."""

    @property
    def span(self) -> ir.Span:
        return self.statement.span


@dataclass(frozen=True, slots=True)
class Resident:
    """An array of the kernels."""

    name: str
    """At the time loop. A subscript that differs from call to call is left open: `tiles(:)%u`."""
    written: bool
    """By a kernel."""
    forced_by: tuple[HostStep, ...]
    """Empty if it can stay on the device from the first step to the last."""


@dataclass(frozen=True, slots=True)
class Residency:
    driver: Site
    kernels: tuple[Site, ...]
    """Those that it runs, of the ones that were asked about."""
    arrays: tuple[Resident, ...]
    steps: tuple[HostStep, ...]
    doubts: tuple[str, ...] = ()
    """Why host code may touch more than `steps` says. Each is a clause."""


@dataclass(frozen=True, slots=True)
class Mapped:
    clause: str
    """The item for a data clause, valid just before the time loop."""
    direction: Direction
    name: str
    assumes: tuple[str, ...] = ()
    """As for a footprint's array."""
    holder: bool = False
    """It is a record, mapped only because later items are reached through it."""
    section: ir.Section | None = None


@dataclass(frozen=True, slots=True)
class Update:
    """Items are valid both before and after the statement. Under OpenACC, use `if_present`."""

    statement: ir.Statement
    """It may be a call that is only part of a statement of the source, but not of a header."""
    to_host: tuple[str, ...]
    """To be updated just before it."""
    to_device: tuple[str, ...]
    """To be updated just after it."""
    wide: "Update | None" = None
    """The same with whole arrays, which is right around any host code that holds the statement.
    None if there is no such update."""


@dataclass(frozen=True, slots=True)
class DataRegion:
    """One data region around a time loop. The kernels keep their own clauses, which then copy
    only what it does not hold."""

    mapped: tuple[Mapped, ...] = ()
    updates: tuple[Update, ...] = ()
    causes: tuple[str, ...] = ()
    """Why an array is left out, or all of them. Each is a clause."""
    mirrored: frozenset[Argument] = frozenset()
    """If mirrors were asked for: the arguments that always stand for an array of the region."""
