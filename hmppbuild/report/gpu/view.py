"""A GPU run as the page and the terminal show it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from hmppbuild.profile.gpu.model import CopyDirection
from hmppbuild.profile.gpu.names import signature
from hmppbuild.report.gpu.entries import Gpu, GpuRunEntry, KernelEntry, Track

_DIRECTIONS = {
    CopyDirection.UNKNOWN: "copy, direction unknown",
    CopyDirection.FILL: "fill (memset)",
}
_SHADES = 3
_LONGEST_NAME = 60


@dataclass(frozen=True, slots=True)
class RunView:
    """A GPU run together with its own kernels, for the renderers."""

    run: GpuRunEntry
    kernels: tuple[KernelEntry, ...]
    """The greatest time first."""

    @property
    def launches(self) -> int:
        return sum(kernel.launches for kernel in self.kernels)

    def share(self, *kernels: KernelEntry) -> float | None:
        """Of the run's kernel time."""
        times = [kernel.total_us for kernel in kernels if kernel.total_us is not None]
        return min(1, sum(times) / self.run.kernel_us) if times and self.run.kernel_us else None


def newest_first(gpu: Gpu) -> list[RunView]:
    return [
        RunView(run, tuple(kernel for kernel in gpu.kernels if kernel.run == run.name))
        for run in reversed(gpu.runs)
    ]


def short_name(name: str) -> str:
    """A C++ name can run to pages, and its start is mostly namespaces."""
    if len(name) > _LONGEST_NAME and (parts := signature(name)):
        name = parts.name + "<...>" * parts.template + "(...)" * (parts.parameters is not None)
    return f"{name[: _LONGEST_NAME - 3]}..." if len(name) > _LONGEST_NAME else name


def direction_text(direction: CopyDirection) -> str:
    return _DIRECTIONS.get(direction, direction.value.replace("-", " "))


def outlines(track: Track) -> Iterator[tuple[float, str]]:
    """For each shade, its opacity and the SVG path of its slices. A slice is 1 by 1."""
    paths: dict[int, str] = defaultdict(str)
    start = 0
    for shade, slices in groupby(track.busy, _shade):
        width = len(list(slices))
        if shade:
            paths[shade] += f"M{start} 0h{width}v1h-{width}z"
        start += width
    return ((shade / _SHADES, path) for shade, path in sorted(paths.items()))


def _shade(busy: float) -> int:
    return min(_SHADES, 1 + int(busy * _SHADES)) if busy else 0
