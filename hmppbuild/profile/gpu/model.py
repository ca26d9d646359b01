"""What a GPU profiler recorded, whichever it was. Times are in microseconds.

Launches are summed per kernel as they are read, since half of the formats hold nothing finer.
None always means that the profiler did not say.
"""

from dataclasses import dataclass
from enum import Enum


@dataclass(frozen=True, slots=True)
class Statistic:
    """Of one or more measures. A summary may lack the extremes."""

    count: int
    total: float
    minimum: float | None = None
    maximum: float | None = None

    @classmethod
    def of(cls, value: float) -> "Statistic":
        return cls(1, value, value, value)

    @property
    def average(self) -> float:
        return self.total / self.count

    def plus(self, other: "Statistic") -> "Statistic":
        return Statistic(
            self.count + other.count,
            self.total + other.total,
            None
            if self.minimum is None or other.minimum is None
            else min(self.minimum, other.minimum),
            None
            if self.maximum is None or other.maximum is None
            else max(self.maximum, other.maximum),
        )

    def times(self, factor: float) -> "Statistic":
        return Statistic(
            self.count,
            self.total * factor,
            None if self.minimum is None else self.minimum * factor,
            None if self.maximum is None else self.maximum * factor,
        )


@dataclass(frozen=True, slots=True)
class GpuCounter:
    """Under the profiler's name, and in the unit in which the profiler first wrote it."""

    name: str
    unit: str
    values: Statistic


@dataclass(frozen=True, slots=True)
class Shape:
    """A launch geometry. Each extent has one to three numbers, or none if it is unknown."""

    grid: tuple[int, ...] = ()
    """In blocks, also where the profiler counts work-items."""
    block: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class MeasuredKernel:
    name: str
    """As the profiler wrote it, perhaps mangled, less AMD's `.kd`."""
    launches: int
    time: Statistic | None = None
    shapes: tuple[tuple[Shape, int], ...] = ()
    """With the launches of each; the commonest first."""
    counters: tuple[GpuCounter, ...] = ()
    """Sorted by name."""


class CopyDirection(Enum):
    TO_DEVICE = "host-to-device"
    TO_HOST = "device-to-host"
    ON_DEVICE = "device-to-device"
    ON_HOST = "host-to-host"
    UNKNOWN = "unknown"
    FILL = "fill"
    """A memset, which is no copy."""


@dataclass(frozen=True, slots=True)
class Transfers:
    """All copies in one direction. A sum is None unless every copy had its part."""

    direction: CopyDirection
    count: int
    bytes: int | None = None
    total_us: float | None = None


@dataclass(frozen=True, slots=True)
class TimelineEvent:
    """One launch or copy on the timeline."""

    subject: str | CopyDirection
    """A kernel's name, or a copy's direction."""
    start_us: float
    """Since the first event."""
    duration_us: float
    lane: str = ""
    """The stream or queue, after the device if there are several."""


@dataclass(frozen=True, slots=True)
class Profile:
    """One file, which is one pass; or the passes of a run, merged."""

    profiler: str
    """Such as `ncu`, `nsys` or `rocprofv3`; several are joined by `+`."""
    kernels: tuple[MeasuredKernel, ...] = ()
    """In the order in which they first appear."""
    transfers: tuple[Transfers, ...] = ()
    events: tuple[TimelineEvent, ...] = ()
    """By start. Empty without timestamps."""
    devices: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    """Whole sentences on what was left out."""
    source: str = ""
    """The name of the file that was read."""
    origin_ns: int = 0
    """When the first event began, by the profiler's clock."""
    truncated: bool = False


@dataclass(frozen=True, slots=True)
class GpuRun:
    name: str
    tool: str
    """`perfanalyzer` or `import`."""
    command: tuple[str, ...]
    """Empty for an import."""
    recorded: str
    """ISO 8601, in UTC."""
    passes: tuple[Profile, ...]
    """`merge.merge_passes` makes one profile of them."""
    status: int = 0
    warnings: tuple[str, ...] = ()
    """On the run as a whole: failed passes, launches that were not profiled."""
