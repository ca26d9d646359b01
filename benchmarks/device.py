#!/usr/bin/env python3
"""Measure what the emulated device costs on kernels of about a millisecond.

Each figure is the best wall time of five runs on one thread, as a ratio to that of the same program
with its kernels on the host. The exit status is 1 if counting alone takes twice as long.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from hmppbuild.verify.device import runtime

_PROGRAM = """
#include <stdlib.h>
int main(void) {
  enum { N = 1 << 20 };
  double *a = calloc(N, sizeof *a), *b = calloc(N, sizeof *b);
#pragma omp target data map(a[0:N], b[0:N])
#pragma acc data copy(a[0:N], b[0:N])
  for (int step = 0; step < STEPS; step++) {
#pragma omp target teams distribute parallel for simd map(a[0:N], b[0:N])
#pragma acc parallel loop copy(a[0:N], b[0:N])
    for (int i = 1; i < N - 1; i++)
      a[i] += 0.5 * (b[i - 1] + b[i + 1]) + step;
#pragma omp target update from(a[1:1])
#pragma acc update self(a[1:1])
  }
  return a[1] < 0;
}
"""
_STEPS, _RUNS, _MOST = 500, 5, 2


def seconds(folder: Path, flags: list[str], settings: dict[str, str]) -> float:
    build = ["gcc", "-O2", f"-DSTEPS={_STEPS}", "program.c", *flags]
    subprocess.run(build, cwd=folder, check=True)
    environment = os.environ | settings | {"OMP_NUM_THREADS": "1"}
    times = []
    for _ in range(_RUNS):
        start = time.perf_counter()
        subprocess.run(["./a.out"], cwd=folder, env=environment, check=True)
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> int:
    worst = 0.0
    with tempfile.TemporaryDirectory() as name:
        folder, settings = Path(name), runtime.SETTINGS | {runtime.LOG_VARIABLE: name}
        (folder / "program.c").write_text(_PROGRAM)
        for switch in ("-fopenmp", "-fopenacc"):
            plain = seconds(folder, [switch, "-foffload=disable"], {})
            counting, checking = (
                seconds(
                    folder,
                    [switch, *runtime.link_flags(), *runtime.compile_flags(checked=c)],
                    settings,
                )
                / plain
                for c in (False, True)
            )
            worst = max(worst, counting)
            each = f"{plain / _STEPS * 1000:.2f} ms a kernel"
            print(f"{switch:<10} {each}, counting {counting:.2f}x, checking {checking:.0f}x")
    return int(worst > _MOST)


if __name__ == "__main__":
    sys.exit(main())
