"""A kernel reads a 2-D or 3-D neighbourhood around each point that it writes.

Each element is then read by several threads. Tiling the grid keeps those reads in the cache, or in
shared memory; the offsets give the halo that a tile needs. The hint is not given once a directive
tiles the nest.

Before::

    void blur(int n, float out[restrict n][n], const float in[n][n]) {
      for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++)
          out[i][j] = (in[i - 1][j] + in[i + 1][j] + in[i][j - 1] + in[i][j + 1]) / 4;
    }

After::

    void blur(int n, float out[restrict n][n], const float in[n][n]) {
    #pragma acc parallel loop tile(32, 8) copyin(in[:n]) copy(out[:n])
      for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++)
          out[i][j] = (in[i - 1][j] + in[i + 1][j] + in[i][j - 1] + in[i][j + 1]) / 4;
    }
"""

from collections import defaultdict
from collections.abc import Iterator

from hmppbuild.analysis.access_strides import array_accesses, positions
from hmppbuild.analysis.findings import Severity
from hmppbuild.analysis.nests import Kernel
from hmppbuild.analysis.spelling import array_name, listed
from hmppbuild.analysis.symbolic.polynomials import Poly
from hmppbuild.rules.rule import Finding, rule

Reach = list[tuple[int, int]]
"""The least and the greatest offset along each loop of the grid."""


@rule("convolution-2d", Severity.HINT)
def convolution_2d(kernel: Kernel) -> Iterator[Finding]:
    if len(kernel.grid) < 2 or kernel.root.has_clause("tile"):
        return
    placed = [(a, found) for a in array_accesses(kernel.root) if (found := positions(a, kernel))]
    write, centre = next(((a, found) for a, found in placed if a.write), (None, []))
    reaches: dict[str, list[Reach]] = defaultdict(list)
    for access, found in placed:
        if write and not access.write and (reach := _reach(found, centre)):
            reaches[array_name(access)].append(reach)
    for name, reads in reaches.items():
        whole = [
            (min(r[0] for r in axis), max(r[1] for r in axis)) for axis in zip(*reads, strict=True)
        ]
        wide = sum(least < most for least, most in whole)
        if write and wide >= 2:
            along = list(zip((loop.index for loop in kernel.grid), whole, strict=True))
            offsets = listed([f"{least} to {most} in {index}" for index, (least, most) in along])
            yield Finding(
                kernel.root,
                f"`{array_name(write)}` is computed from a {wide}-D stencil on `{name}`, with "
                f"offsets {offsets}. Tile the grid so that neighbouring threads share those reads.",
                tuple(
                    (f"{end}_offset_{index.strip('`').replace(' ', '_')}", offset)
                    for index, ends in along
                    for end, offset in zip(("min", "max"), ends, strict=True)
                ),
            )


def _reach(found: list[Poly], centre: list[Poly]) -> Reach | None:
    bounds = [(position - middle).bounds() for position, middle in zip(found, centre, strict=True)]
    reach = [(least, most) for least, most in bounds if least is not None and most is not None]
    return reach if len(reach) == len(bounds) else None
