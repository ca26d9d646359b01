#!/usr/bin/env python3
"""Measure what each sampler costs a program, and what reading many ranks' logs costs.

    sampler.py [--repeats N] [--ranks N...] [-- PROGRAM...]

The default program does a fixed amount of work in libm, 30 calls deep. Overhead is in CPU time:
the program's own growth, and that plus the recorder's and perf's, which is the run time lost when
no core is idle. The plain and the sampled runs share one core at the same time, so that the
machine's load slows them alike. Each figure is a median, and the fixed cost of starting is given
apart. The exit status is 1 above 5%.

With --ranks, the log of one run is copied that often, read, resolved and stored.
"""

import argparse
import ctypes
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median

from hmppbuild.driver.recording.cpu_profile import new_run
from hmppbuild.errors import UserError
from hmppbuild.profile.child import ChildOutcome
from hmppbuild.profile.cpu.sampling.samplers import (
    GPERFTOOLS,
    PERF,
    Sampler,
    choose_sampler,
    working,
)
from hmppbuild.profile.cpu.sampling.session import collect_samples, prepare, program_outcome
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.runs import save_run
from hmppbuild.store.tools import Tool

MOST_OVERHEAD = 0.05
PR_SET_CHILD_SUBREAPER = 36
DONE = ChildOutcome(0, 0, 0, (), interrupted=False)
PROGRAM = """
#include <math.h>
static volatile double sink;
__attribute__((noinline)) void descend(int depth) {
  volatile char frame[512] = {0};
  if (depth) descend(depth - 1);
  else for (long i = 0; i < 300000000; i++) sink += sin(i & 1023);
  sink += frame[0];
}
int main(void) { descend(30); }
"""


def cpu_seconds(command: list[str]) -> float:
    """Of the command and all that it leaves behind, as the recorder does perf."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def cost(sampler: Sampler | None, command: list[str], home: Path) -> tuple[float, float]:
    """The CPU time of the program, and of all that ran beside it."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    if sampler is None:
        return cpu_seconds(command), 0
    session = prepare(sampler, Path(tempfile.mkdtemp(dir=home)), command)
    total = cpu_seconds(list(session.recording))
    own = program_outcome(session, DONE)[0].cpu_seconds
    return own, total - own


def overhead(command: list[str], repeats: int, home: Path) -> bool:
    samplers = []
    for name in (PERF, GPERFTOOLS):
        try:
            samplers.append(working(name))
        except UserError as error:
            print(f"{name}: {error}")
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    measured = partial(cost, command=command, home=home)
    with ProcessPoolExecutor(len(samplers) + 1) as pool:
        rounds = [list(pool.map(measured, [None, *samplers])) for _ in range(repeats)]
    print(f"{'alone':<12}{median(costs[0][0] for costs in rounds):.2f} s")
    passed = True
    for number, sampler in enumerate(samplers, 1):
        start = median(cost(sampler, ["true"], home)[1] for _ in range(repeats))
        own = median(costs[number][0] / costs[0][0] - 1 for costs in rounds)
        whole = median((sum(costs[number]) - start) / costs[0][0] - 1 for costs in rounds)
        print(f"{sampler.name:<12}program {own:+.1%}, in all {whole:+.1%}, start {start:.2f} s")
        passed &= whole <= MOST_OVERHEAD
    return passed


def many_ranks(command: list[str], counts: list[int], home: Path) -> None:
    session = prepare(choose_sampler(), Path(tempfile.mkdtemp(dir=home)), command)
    cpu_seconds(list(session.recording))
    log = next(session.scratch.glob("*.log"))
    for count in sorted(counts):
        for rank in range(1, count):
            shutil.copy(log, log.with_name(f"{rank}.log"))
        start = time.process_time()
        outcome, _ = program_outcome(session, DONE)
        run = new_run("", Tool.SAMPLER, command, outcome, collect_samples(session, outcome))
        save_run(ReportFolder(home / "report"), run)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
        samples = round(run.sampled_seconds / run.period_seconds)
        print(
            f"{count} ranks, {samples} samples: {time.process_time() - start:.1f} s, {peak:.0f} MB"
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--ranks", type=int, nargs="+")
    parser.add_argument("program", nargs="*")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        if not (command := arguments.program):
            command = [str(home / "work")]
            build = ["cc", "-O2", "-g", "-xc", "-", "-o", *command, "-lm"]
            subprocess.run(build, input=PROGRAM, text=True, check=True)
        if arguments.ranks:
            many_ranks(command, arguments.ranks, home)
            return 0
        return 0 if overhead(command, arguments.repeats, home) else 1


if __name__ == "__main__":
    sys.exit(main())
