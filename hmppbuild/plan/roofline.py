"""The speed-up model: on each machine a kernel takes as long as its flops or its bytes need.

The low end gives the host a perfect cache and the GPU a plain first port. The high end has both
stream their data, and the GPU come close to its roof.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from hmppbuild.analysis.sections.model import Precision
from hmppbuild.plan.entries import (
    Bottleneck,
    Device,
    Estimate,
    Host,
    Interval,
    Speedup,
    WorkEntry,
)

EFFICIENCY = Interval(0.3, 0.85)
_LEAST_GAIN = 1.5
_LAUNCH_NANOSECONDS = 5_000
_COPY_NANOSECONDS = 10_000
"""To start one copy and wait for it, however small."""
_FULL_THREADS = 10_000
"""About so many keep a GPU's units busy. Fewer reach that much less of its roof."""


@dataclass(frozen=True, slots=True)
class LaunchCost:
    """One launch's fixed and copying costs, shared out among its iterations."""

    copied_bytes: float
    """Each way counts, so an array that goes in and out counts twice."""
    share: float = 0.0
    """One iteration's part of a launch. 0 if the size is unknown, and so taken to be large."""
    threads: int | None = None
    """How many iterations can run at once. None if that is unknown, and so taken to be many."""


def overhead_seconds(launches: int, copies: int, size: int, gpu: Device) -> float:
    """What launches and copies of so many bytes take, with the link at its peak."""
    fixed = launches * _LAUNCH_NANOSECONDS + copies * _COPY_NANOSECONDS
    return (fixed + size / gpu.link_gb_per_s) / 1e9


def estimate(work: WorkEntry, launch: LaunchCost, gpu: Device, host: Host) -> Estimate | None:
    """None for a kernel in which the model sees no work."""
    if not work.flops and not work.bytes:
        return None
    single = work.precision is Precision.SINGLE
    gpu_peak = gpu.fp32_gflops if single else gpu.fp64_gflops
    host_peak = host.fp64_gflops * (2 if single else 1)

    # With GB/s and GFLOP/s, times come out in nanoseconds.
    computing, streaming = work.flops / gpu_peak, work.bytes / gpu.gb_per_s
    roof = max(computing, streaming)
    host_fast = max(work.flops / host_peak, work.least_bytes / host.gb_per_s)
    host_slow = max(host_fast, work.bytes / host.gb_per_s)

    on_gpu = roof * max(_FULL_THREADS / (launch.threads or _FULL_THREADS), 1)
    saved = host_slow - on_gpu / EFFICIENCY.high

    def speedups(overhead: float) -> Interval:
        low = (host_fast or host_slow) / (on_gpu / EFFICIENCY.low + overhead)
        return Interval(_rounded(low), _rounded(host_slow / (on_gpu / EFFICIENCY.high + overhead)))

    starting = launch.share * _LAUNCH_NANOSECONDS
    with_reuse = (
        Bottleneck.REUSE if computing > work.least_bytes / gpu.gb_per_s else Bottleneck.MEMORY
    )
    return Estimate(
        Bottleneck.COMPUTE if computing > streaming else with_reuse,
        _rounded(work.flops / roof, 3),
        Speedup(speedups(starting), speedups(starting + launch.copied_bytes / gpu.link_gb_per_s)),
        _rounded(max(_LAUNCH_NANOSECONDS / saved, 1)) if saved > 0 and not launch.share else None,
    )


def is_futile(speedup: Speedup) -> bool:
    return speedup.resident.high < _LEAST_GAIN


def whole_program(kernels: Sequence[tuple[float, Speedup]], portable: float) -> Speedup:
    """Amdahl's law over kernels with their shares of the run.

    They stand for all of the `portable` share, since a large code has more than a plan lists.
    Those that would gain nothing stay on the host.
    """
    scale = max(portable / sum(share for share, _ in kernels), 1)
    listed = [(share * scale, speedup) for share, speedup in kernels if not is_futile(speedup)]

    def combined(ranges: list[tuple[float, Interval]]) -> Interval:
        rest = max(1 - sum(share for share, _ in ranges), 0)
        low = rest + sum(share / each.low for share, each in ranges)
        high = rest + sum(share / each.high for share, each in ranges)
        return Interval(_rounded(1 / low), _rounded(1 / high))

    return Speedup(
        combined([(share, speedup.resident) for share, speedup in listed]),
        combined([(share, speedup.with_transfers) for share, speedup in listed]),
    )


def _rounded(value: float, digits: int = 2) -> float:
    """A model deserves no more."""
    return float(f"{value:.{digits}g}")
