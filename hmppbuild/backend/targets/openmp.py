"""OpenMP's directives, for the host's threads and for a device."""

from collections.abc import Sequence
from typing import ClassVar

from hmppbuild import ir
from hmppbuild.analysis.sections.model import Direction
from hmppbuild.backend.lines import Line
from hmppbuild.backend.targets.directive_set import DirectiveSet, listed
from hmppbuild.transform.plan import Grid, PlannedKernel


class OpenMP(DirectiveSet):
    """OpenMP 4.5."""

    sentinel, device, routine = "omp", "target", "declare target"
    copying: ClassVar = {
        Direction.IN: "map(to: ",
        Direction.OUT: "map(from: ",
        Direction.INOUT: "map(tofrom: ",
    }
    allocating, releasing = "map(alloc: ", "map(release: "
    updating = "target update to(", "target update from("

    def loop_construct(self, kernel: PlannedKernel, grid: Grid, is_c: bool) -> list[str]:
        offloads = kernel.model.offloads
        words = ["target teams distribute"] * offloads
        words += (
            [] if kernel.inner else ["parallel", "for" if is_c else "do", *["simd"] * grid.simd]
        )
        words += [f"collapse({grid.collapse})"] * (grid.collapse > 1)
        return words + [f"thread_limit({grid.block_size})"] * bool(offloads and grid.block_size)

    def inner_construct(self, is_c: bool) -> str:
        return f"parallel {'for' if is_c else 'do'} simd"

    def single_thread(self, present: Sequence[str]) -> Line:
        return self.construct("target", *listed(self.allocating, present))

    def array_construct(self) -> str:
        return "parallel workshare"

    def declare_global(self, variable: ir.Variable) -> Line:
        return self.construct(f"declare target ({variable.name})")
