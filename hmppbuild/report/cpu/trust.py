"""How far a run can be believed."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath

from hmppbuild.profile.cpu import model
from hmppbuild.report.cpu.contexts import CallingContext
from hmppbuild.report.cpu.entries import SamplingQuality, rounded
from hmppbuild.report.cpu.frames import EXCLUDED
from hmppbuild.report.cpu.runtimes import is_system
from hmppbuild.report.wording import count

_LEAST_SAMPLES = 20
_LEAST_SHARE_SEEN = 0.7
_LEAST_SECONDS_MISSED = 0.1
"""Below this, starting the process and the width of a tick explain the gap."""
_MOST_NAMED = 3


def run_warnings(run: model.CpuRun) -> list[str]:
    """What limits the trust that the run deserves, as far as the run alone tells."""
    warnings = list(run.warnings)
    sampled, spent = run.sampled_seconds, run.cpu_seconds
    if sampled < _LEAST_SHARE_SEEN * spent and spent - sampled > _LEAST_SECONDS_MISSED:
        rest = (
            "the kernel or to programs that were not sampled, and is in no share."
            if run.sampler
            else "shared libraries, the kernel, other programs or counting calls, and is in no "
            "share. The tool `sampler` sees into libraries."
        )
        warnings.append(
            f"{run.sampler or run.tool} saw only {sampled:.2f} s of {spent:.2f} s CPU time. "
            f"The rest went to {rest}"
        )
    elif sampled < _LEAST_SAMPLES * run.period_seconds:
        samples = count(round(sampled / run.period_seconds), "sample")
        warnings.append(
            f"With {samples}, the run is too short to rank by; use an input that takes seconds."
        )
    return warnings


def change_warnings(changed: Sequence[str], *, followed: bool) -> list[str]:
    if not changed:
        return []
    effect = (
        "so its figures were carried over to today's lines, and describe the old code"
        if followed
        else "so its figures may be booked to the wrong lines"
    )
    names = _some([PurePath(file).name for file in changed])
    return [f"{names} changed after this run, {effect}; rebuild and run again."]


def trust(run: model.CpuRun, seconds: Mapping[CallingContext, float]) -> SamplingQuality:
    unplaced = 0.0
    for context, spent in seconds.items():
        # A system library's time has the line that calls it.
        frames = [frame for frame in context.frames if not is_system(frame.function.module)]
        last = (frames or context.frames)[-1]
        if not (context.waiting or last.line or last.function.module == EXCLUDED):
            unplaced += spent
    sampled = sum(seconds.values())
    truncated = sum(
        sample.seconds
        for process in run.processes
        for sample in process.samples
        if sample.stack[0].function.name == model.UNKNOWN_CALLERS.name
    )
    return SamplingQuality(
        samples=round(sampled / run.period_seconds) if run.period_seconds else 0,
        period_seconds=run.period_seconds,
        no_line_share=rounded(unplaced / (sampled or 1)),
        truncated_share=rounded(truncated / (sampled or 1)),
        whole_stacks=run.sampler is not None,
    )


def _some(names: Sequence[str]) -> str:
    more = " and more" if len(names) > _MOST_NAMED else ""
    return ", ".join(f"`{name}`" for name in names[:_MOST_NAMED]) + more
