"""Tells copies from kernels by their names, and records either."""

import re

from hmppbuild.profile.gpu.model import (
    CopyDirection,
    GpuCounter,
    MeasuredKernel,
    Shape,
    Statistic,
    Transfers,
)
from hmppbuild.profile.gpu.readers.table import Row
from hmppbuild.profile.gpu.tally import Tally
from hmppbuild.profile.gpu.units import unit_of

_WAY = re.compile(r"(host|device|array|peer|[hdap])to(host|device|array|peer|[hdap])")
NO_SHAPE = Shape()


def direction_of(operation: str) -> CopyDirection:
    """Of an operation known to be a copy or a fill, however its profiler spells the way."""
    words = re.sub("[^a-z]", "", operation.lower())
    if "memset" in words or "fill" in words:
        return CopyDirection.FILL
    if not (way := _WAY.search(words)):
        return CopyDirection.UNKNOWN
    if way[1][0] == "h":
        return CopyDirection.ON_HOST if way[2][0] == "h" else CopyDirection.TO_DEVICE
    return CopyDirection.TO_HOST if way[2][0] == "h" else CopyDirection.ON_DEVICE


def cuda_subject(name: str) -> str | CopyDirection | None:
    """nvprof and nsys bracket what is no kernel. None is for page faults and the like."""
    if not name.startswith("["):
        return name
    return direction_of(name) if re.search("memcpy|memset", name, re.IGNORECASE) else None


def blocks(work_items: tuple[int, ...], group: tuple[int, ...]) -> Shape:
    """AMD counts a grid in work-items."""
    if len(work_items) != len(group):
        return Shape(block=group)
    return Shape(tuple(-(-n // size) for n, size in zip(work_items, group, strict=True)), group)


def add_one(
    tally: Tally,
    subject: str | CopyDirection,
    us: float | None,
    *,
    shape: Shape = NO_SHAPE,
    counters: tuple[GpuCounter, ...] = (),
    size: int | None = None,
    start_ns: int | None = None,
    queue: str = "",
    device: str = "",
) -> None:
    """One launch or one copy."""
    if isinstance(subject, CopyDirection):
        tally.add_transfers(Transfers(subject, 1, size, us))
    else:
        time = None if us is None else Statistic.of(us)
        tally.add_kernel(MeasuredKernel(subject, 1, time, ((shape, 1),), counters))
    if start_ns is not None and us is not None:
        tally.add_event(subject, start_ns, us, queue, device)


def add_summary(
    tally: Tally,
    subject: str | CopyDirection,
    count: int,
    times: tuple[float | None, float | None, float | None],
    shape: Shape = NO_SHAPE,
) -> None:
    """`count` launches or copies, with their total, least and greatest time."""
    total, least, most = times
    if isinstance(subject, CopyDirection):
        tally.add_transfers(Transfers(subject, count, None, total))
    else:
        time = None if total is None else Statistic(count, total, least, most)
        tally.add_kernel(MeasuredKernel(subject, count, time, ((shape, count),)))


def calls(choices: str, *rows: Row) -> int:
    """From the first of a kernel's rows that says. Zero, with a fault, if none does."""
    if not (count := next(filter(None, (row.count(choices) for row in rows)), 0)):
        rows[0].table.fault(rows[0].line, "a record has no number of launches, and is left out")
    return count


def summarised(
    count: int, average: GpuCounter, least: GpuCounter | None, most: GpuCounter | None
) -> GpuCounter:
    """A counter of which only these figures are left. Each may have a unit of its own."""

    def scaled(other: GpuCounter | None) -> float | None:
        if other is None:
            return None
        return other.values.total * (unit_of(other.unit).factor / unit_of(average.unit).factor)

    total = average.values.total * count
    return GpuCounter(
        average.name, average.unit, Statistic(count, total, scaled(least), scaled(most))
    )


def device_name(cell: str) -> str:
    """Without the number that NVIDIA's tools put behind it."""
    return re.sub(r" \(\d+\)$", "", cell)
