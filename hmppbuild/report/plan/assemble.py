"""Ranks the kernels, and works out what porting them would gain."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from hmppbuild.analysis.findings import LoopFinding
from hmppbuild.plan.amdahl import ceiling_of, conclude
from hmppbuild.plan.details import Details, KernelDetail, LoopPlace
from hmppbuild.plan.entries import Answer, Host, Outlook, PlanStep, Split, TimeLoop
from hmppbuild.plan.machines import Machines
from hmppbuild.plan.roofline import EFFICIENCY, estimate, is_futile, whole_program
from hmppbuild.report.cpu.entries import CpuRunEntry
from hmppbuild.report.cpu.timing import Timing
from hmppbuild.report.heap.entries import HeapRunEntry
from hmppbuild.report.paths import Paths
from hmppbuild.report.plan.ranking import rank_by_estimate, rank_by_time

_INPUT_OUTPUT = re.compile(
    r"(_*(GI_+|IO_|isoc\d+_|libc_)*(v?f?(printf|scanf)|[fp]?(read|write|puts|gets)|getline)"
    r"(64|_chk|_internal|_unlocked)?|_gfortran_(st|transfer)_.*|H5D(read|write)|nc_(get|put)_var.*"
    r"|P?MPI_File_.*|(un|list_)?formatted_(transfer|read|write).*)"
)
_NOTABLE = 0.1
_FUTILE = (
    "The model finds it no faster on a GPU. Offload it only as part of a larger loop, or to keep "
    "its data on the device."
)


def _no_details(places: Sequence[LoopPlace]) -> Details:
    return Details((KernelDetail(),) * len(places))


@dataclass(frozen=True, slots=True)
class Planning:
    """What the plan needs besides findings and runs: the machines, and kernels' details."""

    machines: Machines = field(default_factory=Machines)
    detail: Callable[[Sequence[LoopPlace]], Details] = _no_details


@dataclass(frozen=True, slots=True)
class Plan:
    """The kernels in the order in which to port them, and the outlook for the whole program."""

    steps: tuple[PlanStep, ...]
    run: str | None
    outlook: Outlook
    notices: tuple[str, ...]


def assemble_plan(
    loops: Sequence[LoopFinding],
    newest: tuple[Timing, CpuRunEntry] | None,
    heap: HeapRunEntry | None,
    planning: Planning,
    paths: Paths,
) -> Plan:
    timing, run = newest or (None, None)
    measured = rank_by_time(loops, timing) if timing else []
    ranked: Sequence[tuple[LoopFinding, float | None]]
    ranked = measured or [(loop, None) for loop in rank_by_estimate(loops)]
    details = planning.detail([LoopPlace(k.file, k.line, k.column, k.depth) for k, _ in ranked])
    gpu, host = planning.machines.gpu, planning.machines.node.with_cores(_busy_cores(run))
    steps = tuple(
        _step(loop, share, detail, planning.machines, host, paths)
        for (loop, share), detail in zip(ranked, details.kernels, strict=True)
    )
    gains = [(step.share, step.estimate.speedup) for step in steps if step.share and step.estimate]
    split = _split(run) if run and run.sampled_seconds else None
    speedup = whole_program(gains, split.parallel + split.conditional) if gains and split else None
    peak = heap.peak_bytes + heap.static_bytes if heap else None
    answer, summary = conclude(split, gains, _input_output(run) if run and split else 0.0)
    outlook = Outlook(
        answer,
        summary + (_excluded(run) if run and split and answer is not Answer.YES else ""),
        split=split,
        ceiling=ceiling_of(split) if split else None,
        speedup=speedup,
        gpu=gpu,
        host=host,
        efficiency=EFFICIENCY,
        heap_peak_bytes=peak,
        fits=None if peak is None else peak < gpu.memory_gb * 1e9,
        time_loops=_time_loops(details.time_loops, run if measured else None, paths),
    )
    notices = (details.failure,) if details.failure else ()
    return Plan(steps, run.name if run and measured else None, outlook, notices)


def _input_output(run: CpuRunEntry) -> float:
    """At least this share. Such routines call each other, so their times cannot be added up."""
    times = (
        f.total_seconds for f in run.functions if f.library and _INPUT_OUTPUT.fullmatch(f.name)
    )
    return min(max(times, default=0) / run.sampled_seconds, 1)


def _excluded(run: CpuRunEntry) -> str:
    share = 1 - sum(function.self_seconds for function in run.functions) / run.sampled_seconds
    sentence = f" {share:.0%} is in files whose loops `--exclude` leaves out."
    return sentence if share >= _NOTABLE else ""


def _time_loops(
    found: Sequence[TimeLoop], run: CpuRunEntry | None, paths: Paths
) -> tuple[TimeLoop, ...]:
    """With a `run`, only those that it spent time in."""
    ran = {(loop.file, loop.line) for loop in run.loops} if run else None
    shown = (_shown(loop, paths) for loop in found if paths.kept(loop.file))
    return tuple(loop for loop in shown if ran is None or (loop.file, loop.line) in ran)


def _busy_cores(run: CpuRunEntry | None) -> int:
    return max(run.balance.ranks, 1) * max(run.balance.threads, 1) if run else 1


def _step(
    loop: LoopFinding,
    share: float | None,
    detail: KernelDetail,
    machines: Machines,
    host: Host,
    paths: Paths,
) -> PlanStep:
    work = detail.work if loop.verdict.claims_parallel else None
    modelled = estimate(work, detail.launch, machines.gpu, host) if work else None
    return PlanStep(
        file=paths.shown(loop.file),
        line=loop.line,
        column=loop.column,
        function=loop.function,
        share=None if share is None else _cut(share),
        verdict=loop.verdict,
        reason=loop.reason,
        action=_FUTILE if modelled and is_futile(modelled.speedup) else loop.action,
        work=detail.work,
        arrays=detail.arrays,
        estimate=modelled,
    )


def _split(run: CpuRunEntry) -> Split:
    time = run.by_verdict
    parts = time.parallel, time.conditional, time.unknown, time.serial, time.no_loop, time.waiting
    return Split(*(_cut(seconds / (sum(parts) or 1)) for seconds in parts))


def _cut(share: float) -> float:
    """Not rounded, so that shares cannot add up to more than one."""
    return int(share * 1e6 + 1e-3) / 1e6


def _shown(loop: TimeLoop, paths: Paths) -> TimeLoop:
    forced = tuple(replace(step, file=paths.shown(step.file)) for step in loop.forced)
    return replace(loop, file=paths.shown(loop.file), forced=forced)
