"""Effects, as they pass between units."""

from dataclasses import dataclass

from hmppbuild import ir
from hmppbuild.analysis.events import Event


@dataclass(frozen=True, slots=True)
class ArgumentTarget:
    """What a parameter designates."""

    position: int
    spread: bool = False
    """Other elements too, as when a pointer is subscripted or a dummy argument is an array."""


@dataclass(frozen=True, slots=True)
class Anywhere:
    """Whatever a pointer of unknown origin designates."""


Target = ArgumentTarget | ir.Variable | Anywhere


@dataclass(frozen=True, slots=True)
class ModRef:
    target: Target
    write: bool


@dataclass(frozen=True, slots=True)
class CallEdge:
    callee: str
    name: str
    span: ir.Span
    arguments: tuple[tuple[Target, ...], ...]
    """For each argument, what it may designate that outlives the caller."""
    fatal: bool


@dataclass(frozen=True, slots=True)
class Effects:
    touches: tuple[ModRef, ...] = ()
    events: tuple[Event, ...] = ()
    """One of each kind, and for library calls one of each family."""
    reshapes: bool = False
    """It may reallocate what it writes."""


@dataclass(frozen=True, slots=True)
class FunctionSummary:
    key: str
    parameters: tuple[str, ...]
    """Their keys."""
    effects: Effects
    """Its own, without its callees'."""
    calls: tuple[CallEdge, ...]
    size: int | None
    """Its number of statements, or None if a call to it cannot be followed."""
    internal: bool
    replaceable: bool
    has_loops: bool
    excess: str | None = None
    """The limit that it exceeds. It then counts as doing anything."""


@dataclass(frozen=True, slots=True)
class UnitSummary:
    functions: tuple[FunctionSummary, ...] = ()
    escaping: tuple[str, ...] = ()
    read: bool = False
    """False for the stand-in of a unit that could not be summarised."""
    language: ir.Language = ir.Language.C
    statements: int = 0
    holds_device_data: bool = False
    """One of its directives keeps data on the device."""
