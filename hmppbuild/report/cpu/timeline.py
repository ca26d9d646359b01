"""Thins a run's timelines to what a screen can show."""

from collections import Counter
from collections.abc import Callable, Sequence

from hmppbuild.profile.cpu import model
from hmppbuild.report.cpu.entries import CpuTimelineEntry, Lane, rounded
from hmppbuild.report.cpu.workers import label

MOST_SLICES = 600
MOST_LANES = 128
_OFF_CPU = -1


def timeline(run: model.CpuRun, node_of: Callable[[model.Stack], int]) -> CpuTimelineEntry | None:
    """None if the run has no timestamps."""
    processes = sorted(run.processes, key=lambda p: (p.rank is None, p.rank or 0))
    threads = [
        (process, line)
        for process in processes
        for line in sorted(process.timelines, key=lambda line: line.thread)
    ]
    slots = max((len(line.stacks) for _, line in threads), default=0)
    if not slots or not run.slot_seconds:
        return None
    width = -(-slots // MOST_SLICES)
    slices = -(-slots // width)
    per_rank = Counter(process.rank for process in processes if process.timelines)
    shown = min(len(threads), MOST_LANES)
    lanes = []
    for process, line in (threads[n * len(threads) // shown] for n in range(shown)):
        nodes = [_OFF_CPU if stack is None else node_of(stack) for stack in line.stacks]
        thread = line.thread if len(process.timelines) > 1 or process.rank is None else None
        lanes.append(
            Lane(
                label(process, thread, alone=per_rank[process.rank] == 1),
                process.rank,
                tuple(_commonest(nodes[n * width : (n + 1) * width]) for n in range(slices)),
            )
        )
    return CpuTimelineEntry(
        rounded(slices * width * run.slot_seconds), tuple(lanes), len(threads) - shown
    )


def _commonest(nodes: Sequence[int]) -> int:
    return max(nodes, key=nodes.count, default=_OFF_CPU)
