"""The synthetic metrics of a kernel.

They are worked out from averages per launch, so passes that saw different numbers of launches
still agree. A metric has one or more formulas, and takes the first whose counters are there.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

from hmppbuild.profile.gpu.model import MeasuredKernel, Shape
from hmppbuild.profile.gpu.quantities import PROFILERS
from hmppbuild.profile.gpu.quantities import Quantity as Q
from hmppbuild.profile.gpu.units import tidy, unit_of


@dataclass(frozen=True, slots=True)
class Metric:
    """A figure derived from a GPU kernel's counters, or the reason why it is absent."""

    key: str
    title: str
    unit: str
    value: float | str | None
    """None if it is absent. Only `grid` is text. Ratios run from 0 to 1."""
    reason: str = ""
    """Why it is absent."""


def metrics(kernel: MeasuredKernel) -> tuple[Metric, ...]:
    """Every metric, present or absent, always in the same order."""
    launch = _Launch(kernel)
    return (
        _evaluate(launch, "average_us", "Average GPU time", "µs", _Launch.us),
        _grid(kernel),
        *(_evaluate(launch, *definition) for definition in _DEFINITIONS),
    )


class _AbsentError(Exception):
    pass


class _Launch:
    """The average launch. Asking it for what was not measured raises `_AbsentError`."""

    def __init__(self, kernel: MeasuredKernel) -> None:
        self._time = kernel.time
        self._counters = {
            counter.name.lower(): counter.values.average * unit_of(counter.unit).factor
            for counter in kernel.counters
            if counter.values.total >= 0
        }

    def us(self) -> float:
        if self._time is None:
            raise _AbsentError("the profile has no kernel time")
        return self._time.average

    def sum(self, *quantities: Q) -> float:
        return sum(map(self._one, quantities))

    def over(self, value: float, *quantities: Q) -> float:
        if not (divisor := self.sum(*quantities)):
            raise _AbsentError(f"the count of {' and '.join(q.value for q in quantities)} is zero")
        return value / divisor

    def per_us(self, *quantities: Q) -> float:
        total = self.sum(*quantities)
        if not self.us():
            raise _AbsentError("the kernel time is zero")
        return total / self.us()

    def _one(self, quantity: Q) -> float:
        nearest: list[str] = []
        for terms in (terms for table in PROFILERS for terms in table.get(quantity, ())):
            missing = [name for name in terms if name.lower() not in self._counters]
            if not missing:
                return sum(self._counters[name.lower()] * weight for name, weight in terms.items())
            if len(missing) < len(terms) and (not nearest or len(missing) < len(nearest)):
                nearest = missing
        if nearest:
            raise _AbsentError(f"the profile lacks {', '.join(nearest)}")
        raise _AbsentError(f"the profile has no counter for {quantity.value}")


_Formula = Callable[[_Launch], float]
_Definition = tuple[str, str, str, *tuple[_Formula, ...]]


def _evaluate(launch: _Launch, key: str, title: str, unit: str, *formulas: _Formula) -> Metric:
    reasons = []
    for formula in formulas:
        try:
            value = formula(launch)
        except _AbsentError as absent:
            reasons.append(str(absent))
        else:
            if math.isfinite(value):
                return Metric(key, title, unit, tidy(value))
            reasons.append("its counters are out of range")
    return Metric(key, title, unit, None, reasons[0])


def _gb_per_s(launch: _Launch, rate: Q, size: Q) -> float:
    # The profiler's own rate comes first: the size of nvprof's transactions depends on the chip.
    try:
        return launch.sum(rate) / 1e9
    except _AbsentError:
        return launch.per_us(size) / 1e3


def _read(launch: _Launch) -> float:
    return _gb_per_s(launch, Q.BYTES_LOADED_PER_SECOND, Q.BYTES_LOADED)


def _written(launch: _Launch) -> float:
    return _gb_per_s(launch, Q.BYTES_STORED_PER_SECOND, Q.BYTES_STORED)


def _divergence(launch: _Launch) -> float:
    # ncu writes an efficiency of 0 for a kernel that has no branch.
    if not (uniform := launch.sum(Q.UNIFORM_SHARE)):
        raise _AbsentError("the profiler saw no branch")
    return round(1 - uniform, 12)


def _flops_per_byte_from_rates(launch: _Launch) -> float:
    per_second = launch.sum(Q.FLOPS_PER_CYCLE) * launch.sum(Q.CYCLES_PER_SECOND)
    return launch.over(per_second, Q.DRAM_BYTES_PER_SECOND)


_DEFINITIONS: tuple[_Definition, ...] = (
    ("read_gb_per_s", "Global memory read throughput", "GB/s", _read),
    ("write_gb_per_s", "Global memory write throughput", "GB/s", _written),
    ("total_gb_per_s", "Global memory throughput", "GB/s", lambda k: _read(k) + _written(k)),
    (
        "transactions_per_us",
        "Load/store execution density",
        "transactions/µs",
        lambda k: k.per_us(Q.LOADS, Q.STORES),
    ),
    (
        "divergent_branch_ratio",
        "Branch divergence",
        "",
        lambda k: k.over(k.sum(Q.DIVERGENT_BRANCHES), Q.BRANCHES),
        _divergence,
    ),
    (
        "instructions_per_us",
        "Computation density",
        "instructions/µs",
        lambda k: k.per_us(Q.INSTRUCTIONS),
    ),
    (
        "transactions_per_instruction",
        "Load/store code density",
        "transactions/instruction",
        lambda k: k.over(k.sum(Q.LOADS, Q.STORES), Q.INSTRUCTIONS),
    ),
    (
        "l1_hit_rate",
        "L1 hit rate",
        "",
        lambda k: k.over(k.sum(Q.L1_HITS), Q.L1_HITS, Q.L1_MISSES),
        lambda k: k.sum(Q.L1_HIT_SHARE),
    ),
    ("occupancy", "Occupancy", "", lambda k: k.sum(Q.OCCUPANCY)),
    (
        "sectors_per_request",
        "Sectors per request",
        "sectors",
        lambda k: k.over(
            _checked(k, _load_sectors(k) + _store_sectors(k)), Q.LOAD_REQUESTS, Q.STORE_REQUESTS
        ),
    ),
    (
        "load_sectors_per_request",
        "Sectors per load request",
        "sectors",
        lambda k: k.over(_checked(k, _load_sectors(k)), Q.LOAD_REQUESTS),
        lambda k: _checked(k, _positive(k, Q.SECTORS_PER_LOAD)),
    ),
    (
        "store_sectors_per_request",
        "Sectors per store request",
        "sectors",
        lambda k: k.over(_store_sectors(k), Q.STORE_REQUESTS),
        lambda k: _positive(k, Q.SECTORS_PER_STORE),
    ),
    (
        "effective_gb_per_s",
        "Effective bandwidth",
        "GB/s",
        lambda k: k.per_us(Q.DRAM_BYTES) / 1e3,
        lambda k: k.sum(Q.DRAM_BYTES_PER_SECOND) / 1e9,
    ),
    (
        "flops_per_byte",
        "Flops per byte",
        "flops/byte",
        lambda k: k.over(k.sum(Q.FLOPS), Q.DRAM_BYTES),
        _flops_per_byte_from_rates,
    ),
)


def _load_sectors(launch: _Launch) -> float:
    return _sectors(launch, Q.LOAD_SECTORS, Q.LOAD_REQUESTS)


def _store_sectors(launch: _Launch) -> float:
    return _sectors(launch, Q.STORE_SECTORS, Q.STORE_REQUESTS)


def _sectors(launch: _Launch, sectors: Q, requests: Q) -> float:
    """Fermi's sectors come from its L1, whose counters stay at zero if loads bypass it."""
    if not (count := launch.sum(sectors)) and launch.sum(requests):
        raise _AbsentError(f"the profiler counted {requests.value}, but none of their sectors")
    return count


def _checked(launch: _Launch, sectors: float) -> float:
    """On some chips nvprof counts four load transactions to a sector. Its own rates show it."""
    try:
        loaded = launch.sum(Q.BYTES_LOADED_PER_SECOND) * launch.sum(Q.STORE_SECTORS)
        stored = launch.sum(Q.BYTES_STORED_PER_SECOND) * launch.sum(Q.LOAD_SECTORS)
    except _AbsentError:
        return sectors
    if 2 * loaded < stored:
        raise _AbsentError("this chip's load transactions are not sectors")
    return sectors


def _positive(launch: _Launch, ratio: Q) -> float:
    """Profilers write 0 for a ratio to no requests."""
    if not (value := launch.sum(ratio)):
        raise _AbsentError("the kernel made no such request")
    return value


def _grid(kernel: MeasuredKernel) -> Metric:
    if not kernel.shapes:
        return Metric("grid", "Grid", "", None, "the profile has no grid or block size")
    text = _describe(kernel.shapes[0][0])
    if others := len(kernel.shapes) - 1:
        text += f" (and {others} other shape{'s' if others > 1 else ''})"
    return Metric("grid", "Grid", "", text)


def _describe(shape: Shape) -> str:
    blocks, threads = math.prod(shape.grid), math.prod(shape.block)
    parts = []
    if grid := (shape.grid[:2] if shape.grid[2:] == (1,) else shape.grid):
        product = f"={blocks}" if len(grid) > 1 else ""
        parts.append(f"grid {'x'.join(map(str, grid))}{product} blocks")
    if shape.block:
        parts.append(f"thread block size of {'x'.join(map(str, shape.block))}")
        parts.append(f"{blocks * threads} threads" if grid else f"{threads} threads per block")
    return ", ".join(parts)
