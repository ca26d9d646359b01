"""The loops around kernels, and which of them the run shows to be work in their own right."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from hmppbuild.analysis.findings import LoopFinding
from hmppbuild.report.cpu.timing import Timing

LEAST_SHARE = 0.001
_OWN_PER_PARALLEL = 4
"""A loop that spends so much more on itself than on its kernels is no time loop."""
_NO_TIME_LOOP = (
    "Its kernels take little of its time. Move the rest of its work into loops that can run in "
    "parallel, or leave it on the host."
)


def busy_holders(loops: Sequence[LoopFinding], timing: Timing) -> list[tuple[LoopFinding, float]]:
    """Those with seconds of their own, which lie under no kernel and no other loop of these."""
    timed = [loop for loop in _outside_kernels(loops) if timing.under([loop])]
    taken = [loop for loop in timed if loop.kernel and not loop.driver]
    parallel = [loop for loop in taken if loop.verdict.claims_parallel]
    covered, in_parallel = timing.under(taken), timing.under(parallel)
    holders = [loop for loop in timed if loop.driver or not loop.kernel]
    busy = []
    # The inner ones come first, since they have no more time than the loops around them.
    for loop in sorted(holders, key=lambda loop: (round(timing.under([loop]), 9), -loop.depth)):
        own = timing.under([*taken, loop]) - covered
        least = LEAST_SHARE * timing.sampled_seconds
        if loop.driver:
            driven = timing.under([loop]) + in_parallel - timing.under([loop, *parallel])
            least = max(least, _OWN_PER_PARALLEL * driven)
        if own > least:
            taken.append(loop)
            covered += own
            shown = replace(loop, driver=False, action=_NO_TIME_LOOP) if loop.driver else loop
            busy.append((shown, own))
    return busy


def deciding_loops(loops: Sequence[LoopFinding], timing: Timing) -> list[LoopFinding]:
    """Those whose verdicts split the run. A kernel speaks for the loops inside it."""
    return [*_outside_kernels(loops), *(loop for loop, _ in busy_holders(loops, timing))]


def _outside_kernels(loops: Sequence[LoopFinding]) -> Iterator[LoopFinding]:
    """All but the inner loops of parallel kernels. `loops` is sorted by place."""
    kernel: LoopFinding | None = None
    for loop in loops:
        if not (kernel and not loop.kernel and _lies_in(loop, kernel)):
            kernel = loop if loop.kernel and loop.verdict.claims_parallel else None
            yield loop


def _lies_in(loop: LoopFinding, outer: LoopFinding) -> bool:
    return loop.file == outer.file and loop.depth > outer.depth and loop.line <= outer.end_line
