"""A loop inside the threads of a 2-D grid reads data that a whole row of threads also reads.

If each thread computes several neighbouring results in that one loop, it loads the shared value
once for all of them. The hint is not given once the grid has a step or a directive for it.

Before::

    void product(int n, double c[restrict n][n], const double a[n][n], const double b[n][n]) {
      for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
          for (int k = 0; k < n; k++)
            c[i][j] += a[i][k] * b[k][j];
    }

After::

    /* n is even */
    void product(int n, double c[restrict n][n], const double a[n][n], const double b[n][n]) {
      for (int i = 0; i < n; i += 2)
        for (int j = 0; j < n; j++)
          for (int k = 0; k < n; k++) {
            c[i][j] += a[i][k] * b[k][j];
            c[i + 1][j] += a[i + 1][k] * b[k][j];
          }
    }
"""

from collections.abc import Iterator

from hmppbuild.analysis.access_strides import array_accesses, moves_with
from hmppbuild.analysis.findings import Severity
from hmppbuild.analysis.nests import Kernel
from hmppbuild.analysis.spelling import array_name
from hmppbuild.rules.rule import Finding, rule
from hmppbuild.rules.wording import arrays_of


@rule("unroll-and-jam", Severity.HINT)
def unroll_and_jam(kernel: Kernel) -> Iterator[Finding]:
    done = any(loop.has_clause("jam", "tile") for loop in kernel.grid)
    if len(kernel.grid) < 2 or done or any(abs(loop.step or 1) > 1 for loop in kernel.grid):
        return
    for loop in kernel.in_thread():
        reads = [a for a in array_accesses(loop, within=kernel.root) if not a.write]
        reads = [read for read in reads if moves_with(read, loop.record.frame)]
        for across in kernel.axes[-2:]:
            shared = [read for read in reads if not moves_with(read, across.record.frame)]
            if shared and not loop.short:
                yield Finding(
                    kernel.root,
                    f"In the loop over {loop.index} on line {loop.line}, all the threads along "
                    f"{across.index} read the same elements of {arrays_of(shared)}. Unroll "
                    f"{across.index} and jam the copies into that loop, to load each once.",
                    (
                        ("loop_line", loop.line),
                        ("arrays", ", ".join(dict.fromkeys(map(array_name, shared)))),
                    ),
                )
                return
