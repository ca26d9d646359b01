"""A recorded heap run. Addresses are already resolved, so it outlives the program that made it."""

from dataclasses import dataclass
from enum import Enum

from hmppbuild.profile.bounds import Count
from hmppbuild.profile.cpu.model import Stack


class Profiler(Enum):
    """A heap profiler."""

    HEAPTRACK = "heaptrack"
    VALGRIND = "valgrind"


@dataclass(frozen=True, slots=True)
class HeapUsage:
    """How much of the heap a call path or a process used."""

    allocations: int = 0
    allocated_bytes: int = 0
    peak_bytes: int = 0
    """What was held at the moment when its process held most."""
    leaked_bytes: int = 0
    """What was not freed when its process ended."""

    def __add__(self, other: "HeapUsage") -> "HeapUsage":
        return HeapUsage(
            self.allocations + other.allocations,
            self.allocated_bytes + other.allocated_bytes,
            self.peak_bytes + other.peak_bytes,
            self.leaked_bytes + other.leaked_bytes,
        )


@dataclass(frozen=True, slots=True)
class Allocations:
    """All that one call path allocated."""

    stack: Stack
    """It ends in the caller of `malloc`."""
    usage: HeapUsage


@dataclass(frozen=True, slots=True)
class HeapProcess:
    """The allocations of one process of a run."""

    program: str
    rank: int | None
    ended: bool
    """It left through `exit`. Otherwise it had no chance to free what it held."""
    allocations: tuple[Allocations, ...]
    static_bytes: Count = 0
    """The program's global arrays and COMMON blocks, which no heap profiler sees."""

    @property
    def usage(self) -> HeapUsage:
        return sum((site.usage for site in self.allocations), HeapUsage())


@dataclass(frozen=True, slots=True)
class HeapRun:
    """The heap profile of one command, with all the processes that it started."""

    name: str
    profiler: Profiler
    command: tuple[str, ...]
    recorded: str
    """ISO 8601 in UTC with microseconds, so that the text sorts as the time does."""
    status: int
    processes: tuple[HeapProcess, ...]
    sources: tuple[tuple[str, str], ...]
    """Each source file that a frame names, with the SHA-256 that it had then."""
    line_hashes: tuple[tuple[str, tuple[int, ...]], ...]
    warnings: tuple[str, ...] = ()
