"""What the traces say of the plan's kernels: their work, their arrays, and their time loops."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from hmppbuild.analysis.cost.work import work_of
from hmppbuild.analysis.nests import JudgedLoop
from hmppbuild.analysis.queries import ProgramQueries
from hmppbuild.analysis.sections import model as traffic
from hmppbuild.analysis.sections.footprint import footprint_of
from hmppbuild.analysis.sections.model import Direction
from hmppbuild.ir.unparse import unparse
from hmppbuild.plan.entries import ArrayEntry, ForcedCopy, TimeLoop, WorkEntry
from hmppbuild.plan.roofline import Launch
from hmppbuild.transform.data_region.host_uses import residencies
from hmppbuild.transform.data_region.model import HostStep, Residency, Site

_FREE = Launch(0.0)


@dataclass(frozen=True, slots=True)
class LoopPlace:
    file: str
    line: int
    column: int
    depth: int


@dataclass(frozen=True, slots=True)
class KernelDetail:
    work: WorkEntry | None = None
    launch: Launch = _FREE
    arrays: tuple[ArrayEntry, ...] = ()


@dataclass(frozen=True, slots=True)
class Details:
    kernels: tuple[KernelDetail, ...]
    """One for each place that was asked about."""
    time_loops: tuple[TimeLoop, ...] = ()
    failure: str | None = None


def site_at(study: ProgramQueries, place: LoopPlace) -> Site | None:
    for studied in study.at(place.file, place.line):
        for loop in studied.loops():
            here = LoopPlace(loop.loop.span.file, loop.line, loop.loop.span.column, loop.depth)
            if here == place and loop.recorded:
                return studied, loop
    return None


def time_loops(
    study: ProgramQueries, places: Sequence[LoopPlace], others: Collection[tuple[str, int]]
) -> tuple[TimeLoop, ...]:
    """`others` are the files and lines of all the loops that could move to the GPU as well."""
    sites = [site_at(study, place) for place in places]
    portable = [site for site in sites if site and site[1].parallel]
    return tuple(map(_time_loop, residencies(study, portable, also=others)))


def kernel_detail(study: ProgramQueries, place: LoopPlace) -> KernelDetail:
    if (site := site_at(study, place)) is None:
        return KernelDetail()
    footprint, counted = footprint_of(*site, study), work_of(*site, study)
    language = site[0].definition.unit.language
    arrays = tuple(
        ArrayEntry(
            array.name,
            array.direction,
            unparse(array.touched, language) if array.touched else None,
            array.bytes,
        )
        for array in footprint.arrays
    )
    if counted is None or not counted.complete:
        return KernelDetail(arrays=arrays)
    work = WorkEntry(
        flops=counted.flops,
        bytes=counted.bytes,
        least_bytes=round(_least_bytes(counted), 3),
        intensity=None if counted.intensity is None else round(counted.intensity, 4),
        precision=counted.precision,
        iterations=counted.iterations.formula,
        total_flops=counted.total_flops.number,
        total_bytes=counted.streamed_bytes.number,
    )
    return KernelDetail(
        work, replace(_launch(counted, footprint), threads=_threads(site[1], counted)), arrays
    )


def _threads(kernel: JudgedLoop, work: traffic.Work) -> int | None:
    """At most so many, were every parallel loop in it spread out. A callee's loops might be too."""
    own = {loop.record.frame for loop in kernel.walk() if loop.recorded}
    if any(each.frames and each.frames[-1] not in own for each in kernel.record.accesses):
        return None

    def spread(loop: JudgedLoop, trips: int | None) -> float:
        inner = (spread(each, each.record.frame.trips) for each in loop.children if each.recorded)
        return max(inner, default=1) * ((trips or math.inf) if loop.parallel else 1)

    threads = spread(kernel, work.trips.number)
    return None if math.isinf(threads) else int(threads)


def _least_bytes(work: traffic.Work) -> float:
    if not work.flops:
        return work.bytes
    return min(work.flops / work.best_intensity, work.bytes) if work.best_intensity else 0.0


def _launch(work: traffic.Work, footprint: traffic.Footprint) -> Launch:
    iterations = work.iterations.number
    share = 1 / iterations if iterations else 0.0
    ways = [2 if array.direction is Direction.INOUT else 1 for array in footprint.arrays]
    sizes = [array.bytes or 0 for array in footprint.arrays]
    if iterations and sizes and all(sizes):
        return Launch(share * sum(way * size for way, size in zip(ways, sizes, strict=True)), share)
    # The compulsory traffic is also what has to cross the link.
    return Launch(_least_bytes(work), share)


def _time_loop(residency: Residency) -> TimeLoop:
    studied, driver = residency.driver
    return TimeLoop(
        file=driver.loop.span.file,
        line=driver.line,
        function=studied.definition.function.name,
        resident=tuple(array.name for array in residency.arrays if not array.forced_by),
        forced=tuple(_forced_copies(residency.steps)),
        doubt="; ".join(residency.doubts) or None,
    )


def _forced_copies(steps: Sequence[HostStep]) -> Iterator[ForcedCopy]:
    """Ten statements of one function that print one array are one copy."""
    seen = set()
    for step in steps:
        if (key := (step.function, replace(_forced(step), line=0))) not in seen:
            seen.add(key)
            yield _forced(step)


def _forced(step: HostStep) -> ForcedCopy:
    what = step.activity.value + (f" in `{step.callee}`" if step.callee else "")
    return ForcedCopy(
        step.span.file, step.span.line, what, step.reads, step.writes, not step.conditional
    )
