"""The head of the summary: whether a GPU is worth it, and what to port first."""

from collections.abc import Sequence

from hmppbuild.analysis.sections.model import Precision
from hmppbuild.plan.entries import (
    LARGEST_CEILING,
    Bottleneck,
    Interval,
    Outlook,
    PlanStep,
    Speedup,
    Split,
    TimeLoop,
)
from hmppbuild.report.document import LoopEntry, Report
from hmppbuild.report.overview import Overview, clauses, next_step, why
from hmppbuild.report.terminal.writer import COLOURS, TerminalWriter
from hmppbuild.report.wording import count, figure, percent, sentence, size

_STEPS_IN_FULL = 5
_MOST_NAMES = 6
_MOST_COPIES = 3
_BOUNDS = {
    Bottleneck.MEMORY: "memory-bound",
    Bottleneck.COMPUTE: "compute-bound",
    Bottleneck.REUSE: "compute-bound once its data is reused",
}
_HOW_TO_MEASURE = "To see where the time goes, run `hmppbuild report -- PROGRAM` after a build."


def print_outlook(out: TerminalWriter, outlook: Outlook) -> None:
    if outlook.split is None or outlook.ceiling is None:
        return
    out.line()
    out.paragraph("", out.text(outlook.summary, "bold"))
    out.row("Time", _split(outlook.split))
    as_is, assumed = map(_ceiling, (outlook.ceiling.as_is, outlook.ceiling.if_assumptions_hold))
    more = f", {assumed} if the assumptions hold" if assumed != as_is else ""
    out.row("Ceiling", f"{as_is} as the code stands{more} (Amdahl's law)")
    if outlook.speedup:
        host = f"{count(outlook.host.cores, 'core')} at {figure(outlook.host.gb_per_s)} GB/s"
        inputs = f"{outlook.gpu.name} against {host}, {outlook.host.origin.value}"
        out.row("Model", f"{_speedup(outlook.speedup)} ({inputs})")
    if outlook.heap_peak_bytes is not None:
        fits = "fits in" if outlook.fits else "exceeds"
        memory = f"the GPU's {figure(outlook.gpu.memory_gb)} GB"
        out.row("Memory", f"the peak of {size(outlook.heap_peak_bytes)} {fits} {memory}")


def print_plan(out: TerminalWriter, report: Report, overview: Overview) -> None:
    if not report.plan:
        return
    measured = report.plan_run is not None
    basis = "share of the sampled time, callees included" if measured else "a static estimate"
    out.heading("What to port first", basis)
    for rank, (step, loop) in enumerate(overview.plan(), 1):
        out.line(
            f"{rank:>3}. ",
            "" if step.share is None else f"{percent(step.share):>6}  ",
            out.text(f"{step.verdict.value:<13}", f"bold {COLOURS[step.verdict]}"),
            out.text(f"{step.file}:{step.line}"),
            out.text(f" in {step.function}", "dim"),
            out.text(" (already on the GPU)" if overview.is_ported(loop) else "", "blue"),
        )
        if rank <= _STEPS_IN_FULL:
            _step(out, step, loop)
    for time_loop in report.outlook.time_loops[:1]:
        _time_loop(out, time_loop)
    if not report.runs and not overview.gpu_runs:
        out.line()
        out.paragraph("", out.message(_HOW_TO_MEASURE))


def _step(out: TerminalWriter, step: PlanStep, loop: LoopEntry) -> None:
    rows = (
        ("Assumes", sentence("; ".join(loop.assumes))),
        ("Note" if loop.assumes else "Why", sentence(why(loop))),
        ("Clauses", " ".join(f"`{clause}`" for clause in clauses(loop))),
        ("Model", _model(step)),
        ("Next", next_step(loop, step)),
    )
    for label, message in rows:
        out.row(label, message, indent=5)


def _model(step: PlanStep) -> str:
    if not step.work or not step.estimate:
        return ""
    work = f"{count(round(step.work.flops), 'flop')} per {count(round(step.work.bytes), 'byte')}"
    integers = step.work.precision is Precision.NONE
    bound = "integer operations not counted" if integers else _BOUNDS[step.estimate.bound]
    least = step.estimate.break_even
    small = f" No gain below {figure(least)} iterations a launch." if least else ""
    return f"{work}, {bound}: {_speedup(step.estimate.speedup)}.{small}"


def _time_loop(out: TerminalWriter, loop: TimeLoop) -> None:
    out.heading("Data across the time loop", f"{loop.file}:{loop.line} in {loop.function}")
    out.row("Stays", _names(loop.resident))
    for copy in loop.forced[:_MOST_COPIES]:
        names = _names(list(dict.fromkeys(copy.to_host + copy.to_device)))
        when = "in every step" if copy.always else "under a condition"
        out.row("Copied", f"{names}, {when}, for {copy.what} at {copy.file}:{copy.line}")
    out.row("Doubt", loop.doubt or "")


def _names(names: Sequence[str]) -> str:
    shown = names if len(names) <= _MOST_NAMES + 1 else names[:_MOST_NAMES]
    more = f" and {len(names) - len(shown)} more" if len(names) > len(shown) else ""
    return ", ".join(f"`{name}`" for name in shown) + more


def _split(split: Split) -> str:
    parts = {
        "parallel": split.parallel,
        "conditional": split.conditional,
        "unknown": split.unknown,
        "serial": split.serial,
        "in no loop": split.outside_loops,
        "waiting": split.waiting,
    }
    return ", ".join(f"{percent(share)} {name}" for name, share in parts.items() if share)


def _ceiling(factor: float) -> str:
    return f"{'over ' * (factor >= LARGEST_CEILING)}{figure(factor)}x"


def _speedup(speedup: Speedup) -> str:
    resident, copied = _range(speedup.resident), _range(speedup.with_transfers)
    return f"{resident} with the data resident, {copied} with copies"


def _range(factors: Interval) -> str:
    low, high = figure(factors.low), figure(factors.high)
    return f"{low}x" if low == high else f"{low} to {high}x"
