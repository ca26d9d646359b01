"""What a verification found."""

from dataclasses import dataclass
from enum import Enum

from hmppbuild.verify.directives import PatchModel


class CheckState(Enum):
    PASSED = "passed"
    FAILED = "FAILED"
    UNCHECKED = "not checked"


@dataclass(frozen=True, slots=True)
class LineVersion:
    """A line of the file whose bytes have this hash."""

    sha256: str
    line: int


@dataclass(frozen=True, slots=True)
class PatchedLine:
    """A line in both versions of a file."""

    file: str
    action: str
    original: LineVersion
    patched: LineVersion


@dataclass(frozen=True, slots=True)
class Fault:
    rule: str
    """`data-race` or `lock-order`."""
    places: tuple[PatchedLine, ...]


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    state: CheckState
    detail: str
    """What was seen, or what is missing and how to get it. It may have several lines."""
    essential: bool = False
    """Without it the other checks prove nothing."""
    faults: tuple[Fault, ...] = ()

    @property
    def objects(self) -> bool:
        return self.state is CheckState.FAILED or (
            self.essential and self.state is CheckState.UNCHECKED
        )


@dataclass(frozen=True, slots=True)
class Outcome:
    models: frozenset[PatchModel]
    original_seconds: float
    patched_seconds: float | None
    """None if the patched program did not run to its end."""
    threads: int
    checks: tuple[Check, ...]
