#!/usr/bin/env python3
"""Measure how the cost of storing, loading and merging a profile grows with its ranks.

    ranks.py [--stacks N] [RANKS...]

Each rank is a copy of one profile with its own times. Each size runs in a process of its own, whose
CPU time and peak memory are printed. The exit status is 1 if a rank costs over half as much again
in the largest run as in the smallest, or if any run takes 1 GB.
"""

import argparse
import random
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from hmppbuild.analysis.findings import LoopFinding, UnitFindings, Verdict
from hmppbuild.profile.cpu.model import (
    CpuRun,
    Process,
    ProfiledFunction,
    Sample,
    Stack,
    StackFrame,
    ThreadTimeline,
)
from hmppbuild.report.assemble import assemble
from hmppbuild.report.gpu.assemble import Measurements
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.runs import load_runs, save_run

FILE = "/project/model.c"
FUNCTIONS = 100
LINES_EACH = 20
SLOTS = 500
MOST_GROWTH = 1.5
MOST_MEGABYTES = 1000
WAIT = StackFrame(ProfiledFunction("PMPI_Allreduce", None, "libmpi.so.40"), None, 0)


class Cost(NamedTuple):
    store: float
    load: float
    merge: float
    stored_megabytes: float
    peak_megabytes: float

    @property
    def seconds(self) -> float:
        return self.store + self.load + self.merge


def stack(chance: random.Random) -> Stack:
    """From 4 to 12 frames, which fan out from one root. One stack in ten waits in MPI."""
    numbers = [chance.randrange(min(FUNCTIONS, 2**depth)) for depth in range(chance.randint(4, 12))]
    frames = tuple(
        StackFrame(
            ProfiledFunction(f"f{n}", FILE, "app"), FILE, n * LINES_EACH + chance.randint(1, 12)
        )
        for n in numbers
    )
    return (*frames, WAIT) if chance.random() < 0.1 else frames


def profile(ranks: int, stacks_each: int) -> CpuRun:
    chance = random.Random(1)
    stacks = [stack(chance) for _ in range(stacks_each)]
    processes = tuple(
        Process(
            "app",
            None,
            tuple(Sample(each, chance.randint(1, 50) / 250) for each in stacks),
            (),
            rank=rank,
            timelines=(ThreadTimeline(0, tuple(chance.choices(stacks, k=SLOTS))),),
        )
        for rank in range(ranks)
    )
    seconds = sum(sample.seconds for process in processes for sample in process.samples)
    wall = seconds / ranks
    return CpuRun(
        *("run1", "sampler", ("app",), "", 0, seconds, wall, 0.004, processes, ()),
        sampler="perf",
        slot_seconds=wall / SLOTS,
    )


def loops() -> tuple[LoopFinding, ...]:
    return tuple(
        LoopFinding(FILE, first, 1, first + 8 - 2 * depth, f"f{n}", depth, "for", verdict, "")
        for n in range(FUNCTIONS)
        for depth, verdict in ((1, Verdict.SERIAL), (2, Verdict.PARALLEL))
        for first in [n * LINES_EACH + 2 + depth]
    )


def measure(ranks: int, stacks_each: int) -> Cost:
    run = profile(ranks, stacks_each)
    with tempfile.TemporaryDirectory() as path:
        folder = ReportFolder(Path(path))
        start = time.process_time()
        save_run(folder, run)
        del run
        stored = time.process_time()
        runs = load_runs(folder, CpuRun).runs
        loaded = time.process_time()
        report = assemble(
            findings=[UnitFindings(loops=loops())],
            files=(),
            runs=runs,
            root=Path(FILE).parent,
            gpu=Measurements(),
        ).report
        merged = time.process_time()
        size = sum(file.stat().st_size for file in folder.runs.iterdir())
    if report.runs[0].balance.ranks != ranks:
        raise SystemExit(f"only {report.runs[0].balance.ranks} of {ranks} ranks were merged")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return Cost(stored - start, loaded - stored, merged - loaded, size / 1e6, peak / 1e6)


def main() -> int:
    parser = argparse.ArgumentParser(description="Measure the cost of profiles of many ranks.")
    parser.add_argument("--stacks", type=int, default=500, help="distinct stacks in each rank")
    parser.add_argument("ranks", type=int, nargs="*", default=[250, 500, 1000])
    arguments = parser.parse_args()
    print("ranks  store s  load s  merge s  ms a rank  file MB  peak MB")
    each_rank, peaks = [], []
    for ranks in sorted(arguments.ranks):
        with ProcessPoolExecutor(1) as fresh:
            cost = fresh.submit(measure, ranks, arguments.stacks).result()
        each_rank.append(cost.seconds / ranks)
        peaks.append(cost.peak_megabytes)
        print(
            f"{ranks:5}  {cost.store:7.2f}  {cost.load:6.2f}  {cost.merge:7.2f}  "
            f"{1000 * each_rank[-1]:9.1f}  {cost.stored_megabytes:7.1f}  {peaks[-1]:7.0f}"
        )
    return int(each_rank[-1] > MOST_GROWTH * each_rank[0] or max(peaks) >= MOST_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
