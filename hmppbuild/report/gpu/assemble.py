"""Makes the document's GPU part from the recorded runs."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from hmppbuild.analysis.findings import UnitFindings
from hmppbuild.profile.gpu import model
from hmppbuild.profile.gpu.merge import merge_passes
from hmppbuild.profile.gpu.metrics import metrics
from hmppbuild.report.gpu.compare import compare
from hmppbuild.report.gpu.entries import (
    CounterEntry,
    Gpu,
    GpuRunEntry,
    GpuTimelineEntry,
    KernelEntry,
    MetricComparison,
    MetricText,
    TransfersEntry,
)
from hmppbuild.report.gpu.origin import KernelSource
from hmppbuild.report.gpu.timeline import timeline
from hmppbuild.report.paths import Paths
from hmppbuild.report.wording import duration


@dataclass(frozen=True, slots=True)
class Measurements:
    """The recorded GPU runs that go into a report, with their kernels' names and sources."""

    runs: tuple[model.GpuRun, ...] = ()
    """Oldest first."""
    names: Mapping[str, str] = field(default_factory=dict)
    """Each kernel's demangled name, by the profiler's."""
    origins: Mapping[str, KernelSource] = field(default_factory=dict)
    """By demangled name."""


def assemble_gpu(
    measured: Measurements, findings: UnitFindings, paths: Paths
) -> tuple[Gpu, dict[str, GpuTimelineEntry]]:
    """Runs are never added up: they may be of different programs, or of one before and after."""
    runs = []
    kernels: list[KernelEntry] = []
    texts: dict[str, MetricText] = {}
    timelines = {}
    for run in measured.runs:
        profile = merge_passes(run.passes) if run.passes else model.Profile("")
        runs.append(_run(run, profile))
        own = []
        for kernel in profile.kernels:
            name = measured.names.get(kernel.name, kernel.name)
            origin = measured.origins.get(name)
            if origin is None or paths.kept(origin.file):
                own.append(_kernel(kernel, name, run.name, origin, findings, paths))
        kernels[:0] = sorted(own, key=lambda k: (-(k.total_us or 0), k.name, k.symbol))
        for kernel in profile.kernels[:1]:
            texts |= {m.key: MetricText(m.key, m.title, m.unit) for m in metrics(kernel)}
        if drawn := timeline(profile.events, measured.names):
            timelines[run.name] = drawn
    return Gpu(tuple(runs), tuple(kernels), tuple(texts.values())), timelines


def _run(run: model.GpuRun, profile: model.Profile) -> GpuRunEntry:
    order = list(model.CopyDirection)
    transfers = sorted(profile.transfers, key=lambda item: order.index(item.direction))
    kernel_us = _sum(kernel.time.total for kernel in profile.kernels if kernel.time)
    copy_us = _sum(t.total_us for t in transfers if t.direction is not model.CopyDirection.FILL)
    warnings = [*run.warnings, *profile.warnings]
    if kernel_us and copy_us and copy_us > kernel_us:
        warnings.append(
            f"Copies cost more than kernels: {duration(copy_us)} against {duration(kernel_us)}. "
            "Keep the data on the device from one kernel to the next, and copy only what changed."
        )
    return GpuRunEntry(
        name=run.name,
        tool=run.tool,
        profiler=profile.profiler,
        command=run.command,
        status=run.status,
        inputs=tuple(each.source for each in run.passes if each.source),
        devices=profile.devices,
        kernel_us=kernel_us,
        copy_us=copy_us,
        transfers=tuple(
            TransfersEntry(t.direction, t.count, t.bytes, _sum([t.total_us])) for t in transfers
        ),
        warnings=tuple(dict.fromkeys(warnings)),
    )


def _kernel(
    kernel: model.MeasuredKernel,
    name: str,
    run: str,
    origin: KernelSource | None,
    findings: UnitFindings,
    paths: Paths,
) -> KernelEntry:
    synthetic = metrics(kernel)
    values = {metric.key: metric.value for metric in synthetic if metric.value is not None}
    return KernelEntry(
        name=name,
        symbol=kernel.name,
        run=run,
        launches=kernel.launches,
        total_us=_sum([kernel.time.total]) if kernel.time else None,
        min_us=_sum([kernel.time.minimum]) if kernel.time else None,
        max_us=_sum([kernel.time.maximum]) if kernel.time else None,
        file=paths.shown(origin.file) if origin else None,
        line=origin.line if origin else None,
        loop_end=origin.loop_end if origin else None,
        function=origin.function if origin else None,
        comparisons=_comparisons(values, [c.name for c in kernel.counters], origin, findings),
        metrics=values,
        absent={metric.key: metric.reason for metric in synthetic if metric.value is None},
        counters={counter.name: _counter(counter.values) for counter in kernel.counters},
        counter_units={counter.name: counter.unit for counter in kernel.counters if counter.unit},
    )


def _comparisons(
    values: Mapping[str, float | str],
    counters: list[str],
    origin: KernelSource | None,
    findings: UnitFindings,
) -> tuple[MetricComparison, ...]:
    numbers = {key: value for key, value in values.items() if not isinstance(value, str)}
    if origin is None or origin.loop_end is None:
        return compare(numbers, counters, (), ())
    lines = range(origin.line, max(origin.line, origin.loop_end) + 1)
    return compare(
        numbers,
        counters,
        [loop for loop in findings.loops if loop.file == origin.file and loop.line in lines],
        [item for item in findings.advice if item.file == origin.file and item.line in lines],
    )


def _counter(values: model.Statistic) -> CounterEntry:
    return CounterEntry(values.count, values.total, values.average, values.maximum, values.minimum)


def _sum(times: Iterable[float | None]) -> float | None:
    """Of those that are known, less the noise that adding floats leaves in the last digits."""
    known = [time for time in times if time is not None]
    return round(math.fsum(known), 6) if known else None
