"""The GPU and the host that the model compares: published peaks, or the user's own figures."""

import math
from dataclasses import dataclass, replace

from hmppbuild.errors import UsageError
from hmppbuild.plan.entries import Device, Host, Provenance

GPUS = {
    # The makers' peaks without matrix units: GB/s, FP64 and FP32 GFLOP/s, link GB/s, memory GB.
    "v100": Device("NVIDIA V100 SXM2 32 GB", 900, 7_800, 15_700, 16, 32),
    "a100": Device("NVIDIA A100 SXM 80 GB", 2_039, 9_700, 19_500, 32, 80),
    "h100": Device("NVIDIA H100 SXM", 3_350, 34_000, 67_000, 64, 80),
    "h200": Device("NVIDIA H200 SXM", 4_800, 34_000, 67_000, 64, 141),
    "rtx4090": Device("NVIDIA GeForce RTX 4090", 1_008, 1_290, 82_600, 32, 24),
    "mi250x": Device("AMD Instinct MI250X, one die", 1_638, 23_950, 23_950, 32, 64),
    "mi300x": Device("AMD Instinct MI300X", 5_300, 81_700, 163_400, 64, 192),
}
DEFAULT_GPU = "a100"
_GPU_FIGURES = {
    "bandwidth": "gb_per_s",
    "fp64": "fp64_gflops",
    "fp32": "fp32_gflops",
    "link": "link_gb_per_s",
    "memory": "memory_gb",
}
_HOST_FIGURES = {"bandwidth": "core_gb_per_s", "node": "node_gb_per_s", "fp64": "core_gflops"}
_LEAST, _MOST = 1e-3, 1e9


@dataclass(frozen=True, slots=True)
class HostNode:
    """The host. The defaults are those of an ordinary two-socket server."""

    core_gb_per_s: float = 12.0
    node_gb_per_s: float = 200.0
    """With all its cores at work."""
    core_gflops: float = 10.0
    origin: Provenance = Provenance.ASSUMED

    def with_cores(self, cores: int) -> Host:
        most = max(self.node_gb_per_s, self.core_gb_per_s)
        bandwidth = min(cores * self.core_gb_per_s, most)
        return Host(cores, round(bandwidth, 3), round(cores * self.core_gflops, 3), self.origin)


@dataclass(frozen=True, slots=True)
class Machines:
    """The GPU and the host node between which speed-ups are estimated."""

    gpu: Device = GPUS[DEFAULT_GPU]
    node: HostNode = HostNode()


def read_gpu(text: str) -> Device:
    """Read `h100`, `h100,link=450` or `bandwidth=2000,fp64=9700`."""
    first, _, rest = text.partition(",")
    name = DEFAULT_GPU if "=" in first else first.strip().lower()
    if name not in GPUS:
        raise UsageError(
            f"--gpu and HMPP_GPU know no GPU {first!r}; choose from {', '.join(GPUS)}, "
            "or give figures, as in bandwidth=2000,fp64=9700."
        )
    figures = _figures(text if "=" in first else rest, _GPU_FIGURES, "the GPU")
    if not figures:
        return GPUS[name]
    label = "your GPU" if "=" in first else f"{GPUS[name].name}, with your figures"
    return replace(GPUS[name], name=label, published=False, **figures)


def read_node(text: str, origin: Provenance) -> HostNode:
    return HostNode(**_figures(text, _HOST_FIGURES, "the host"), origin=origin)


def _figures(text: str, names: dict[str, str], machine: str) -> dict[str, float]:
    figures = {}
    for item in filter(str.strip, text.split(",")):
        name, _, value = (part.strip().lower() for part in item.partition("="))
        try:
            number = float(value)
        except ValueError:
            number = math.nan
        if name not in names or not _LEAST <= number <= _MOST:
            raise UsageError(
                f"{item!r} is no figure of {machine}; write NAME=NUMBER with a positive number, "
                f"where NAME is one of {', '.join(names)}."
            )
        figures[names[name]] = number
    return figures
