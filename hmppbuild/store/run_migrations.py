"""Rewrites the JSON of a run in an earlier format, in place, to that of the next format.

No step checks a type, since `run_format` checks the result.
"""

from collections.abc import Callable
from typing import Any

from hmppbuild.profile.cpu.model import CpuRun
from hmppbuild.profile.gpu.model import GpuRun
from hmppbuild.profile.heap.model import HeapRun
from hmppbuild.store.run_format import FORMAT, Fields


def migrate(run: Fields, kind: type) -> None:
    while run["format"] != FORMAT:
        step, run["format"] = _STEPS[kind, run["format"]]
        step(run)


def _cpu_from_1(run: Fields) -> None:
    """Format 1 has an object for each sample, with its stack spelt out."""
    stacks: dict[tuple[int, ...], int] = {}

    def number(stack: list[int]) -> int:
        return stacks.setdefault(tuple(stack), len(stacks))

    for process in run["processes"]:
        process["samples"] = {
            "stacks": [number(sample["stack"]) for sample in process["samples"]],
            "microseconds": [sample["seconds"] * 1e6 for sample in process["samples"]],
        }
        for call in process["calls"]:
            call["site"] = number(call["site"])
    run["stacks"] = list(stacks)


def _cpu_from_2(run: Fields) -> None:
    files = run.get("line_hashes", ())
    run["line_hashes"] = [(file["path"], file["lines"]) for file in files]
    run["sources"] = [(source["path"], source["sha256"]) for source in run["sources"]]


def _heap_from_1(run: Fields) -> None:
    """Format 1 keeps a function in each of its frames, and the line hashes with the sources."""
    run["line_hashes"] = [source for source in run["sources"] if source["lines"]]
    _cpu_from_2(run)
    run["functions"] = [
        {"name": frame["function"], "file": frame["home"], "module": frame["module"]}
        for frame in run["frames"]
    ]
    for number, frame in enumerate(run["frames"]):
        frame["function"] = number


def _gpu_from_1(run: Fields) -> None:
    """Format 1 has lists where the model has classes, and other names for two times."""

    def statistic(values: list[Any]) -> Fields:
        return dict(zip(("count", "total", "minimum", "maximum"), values, strict=True))

    for profile in run["passes"]:
        for transfers in profile["transfers"]:
            transfers["total_us"] = transfers["us"]
        for kernel in profile["kernels"]:
            kernel["time"] = kernel["time_us"] and statistic(kernel["time_us"])
            kernel["shapes"] = [
                ({"grid": grid, "block": block}, count) for grid, block, count in kernel["shapes"]
            ]
            kernel["counters"] = [
                {"name": name, "unit": unit, "values": statistic(values)}
                for name, unit, values in kernel["counters"]
            ]


_STEPS: dict[tuple[type, int], tuple[Callable[[Fields], None], int]] = {
    (CpuRun, 1): (_cpu_from_1, 2),
    (CpuRun, 2): (_cpu_from_2, 3),
    (HeapRun, 1): (_heap_from_1, 3),
    (GpuRun, 1): (_gpu_from_1, 3),
}
"""By kind of run and format: the step, and the format that it leads to."""
