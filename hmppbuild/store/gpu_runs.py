"""Recorded GPU runs, one JSON file each. They are the user's data: later versions must read them.

As with CPU runs, the layout is spelt out here, and readers ignore keys that they do not know.
Timelines are stored by column, in whole nanoseconds, each start counted from the one before.
"""

from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

from hmppbuild.profile.gpu.model import (
    CopyDirection,
    GpuCounter,
    GpuRun,
    MeasuredKernel,
    Profile,
    Shape,
    Statistic,
    TimelineEvent,
    Transfers,
)
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.run_files import Loaded, RunFiles, amount, typed

FORMAT = 1
_SUFFIX = ".gpu.json"
_LARGEST = 1e100


def save_gpu_run(folder: ReportFolder, run: GpuRun) -> GpuRun:
    """Store a new run, and return it under the name that it got from `RunFiles.reserve`."""
    run = replace(run, name=RunFiles(folder, _SUFFIX).reserve(run.name))
    update_gpu_run(folder, run)
    return run


def update_gpu_run(folder: ReportFolder, run: GpuRun) -> None:
    """Replace the stored run of that name, as when it has gained a pass."""
    data = {
        "format": FORMAT,
        "name": run.name,
        "tool": run.tool,
        "command": run.command,
        "recorded": run.recorded,
        "status": run.status,
        "warnings": run.warnings,
        "passes": [_encode(profile) for profile in run.passes],
    }
    RunFiles(folder, _SUFFIX).write(run.name, data)


def remove_gpu_run(folder: ReportFolder, name: str) -> None:
    RunFiles(folder, _SUFFIX).path(name).unlink(missing_ok=True)


def load_gpu_runs(folder: ReportFolder) -> Loaded[GpuRun]:
    return RunFiles(folder, _SUFFIX).read(FORMAT, _run)


def _encode(profile: Profile) -> dict[str, Any]:
    def statistic(values: Statistic) -> list[float | None]:
        return [values.count, values.total, values.minimum, values.maximum]

    tracks: dict[tuple[str | CopyDirection, str], int] = {}
    events = profile.events
    numbers = [tracks.setdefault((event.subject, event.lane), len(tracks)) for event in events]
    starts = [0, *(round(event.start_us * 1000) for event in events)]
    return {
        "profiler": profile.profiler,
        "source": profile.source,
        "origin_ns": profile.origin_ns,
        "truncated": profile.truncated,
        "devices": profile.devices,
        "warnings": profile.warnings,
        "kernels": [
            {
                "name": kernel.name,
                "launches": kernel.launches,
                "time_us": kernel.time and statistic(kernel.time),
                "shapes": [[shape.grid, shape.block, count] for shape, count in kernel.shapes],
                "counters": [[c.name, c.unit, statistic(c.values)] for c in kernel.counters],
            }
            for kernel in profile.kernels
        ],
        "transfers": [
            {"direction": t.direction.value, "count": t.count, "bytes": t.bytes, "us": t.total_us}
            for t in profile.transfers
        ],
        "tracks": [
            {"kernel": what, "lane": lane}
            if isinstance(what, str)
            else {"copy": what.value, "lane": lane}
            for what, lane in tracks
        ],
        "events": {
            "track": numbers,
            "step_ns": [later - earlier for earlier, later in pairwise(starts)],
            "duration_ns": [round(event.duration_us * 1000) for event in events],
        },
    }


def _run(data: Any) -> GpuRun:
    return GpuRun(
        name=typed(str, data["name"]),
        tool=typed(str, data["tool"]),
        command=_texts(data["command"]),
        recorded=typed(str, data["recorded"]),
        passes=tuple(_profile(profile) for profile in data["passes"]),
        status=typed(int, data["status"]),
        warnings=_texts(data["warnings"]),
    )


def _profile(data: Any) -> Profile:
    tracks = [
        (
            typed(str, t["kernel"]) if "kernel" in t else CopyDirection(t["copy"]),
            typed(str, t["lane"]),
        )
        for t in data["tracks"]
    ]
    events = data["events"]
    columns = zip(
        events["track"], accumulate(events["step_ns"]), events["duration_ns"], strict=True
    )
    return Profile(
        profiler=typed(str, data["profiler"]),
        kernels=tuple(_kernel(kernel) for kernel in data["kernels"]),
        transfers=tuple(
            Transfers(
                CopyDirection(t["direction"]),
                _count(t["count"]),
                None if t["bytes"] is None else int(amount(t["bytes"])),
                None if t["us"] is None else amount(t["us"]),
            )
            for t in data["transfers"]
        ),
        events=tuple(
            TimelineEvent(tracks[n][0], amount(start) / 1000, amount(duration) / 1000, tracks[n][1])
            for n, start, duration in columns
        ),
        devices=_texts(data["devices"]),
        warnings=_texts(data["warnings"]),
        source=typed(str, data["source"]),
        origin_ns=typed(int, data.get("origin_ns", 0)),
        truncated=typed(bool, data.get("truncated", False)),
    )


def _kernel(data: Any) -> MeasuredKernel:
    return MeasuredKernel(
        name=typed(str, data["name"]),
        launches=_count(data["launches"]),
        time=None if data["time_us"] is None else _statistic(data["time_us"]),
        shapes=tuple(
            (Shape(tuple(map(_count, grid)), tuple(map(_count, block))), _count(count))
            for grid, block, count in data["shapes"]
        ),
        counters=tuple(
            GpuCounter(typed(str, name), typed(str, unit), _statistic(values))
            for name, unit, values in data["counters"]
        ),
    )


def _statistic(data: Any) -> Statistic:
    count, total, least, most = data
    return Statistic(
        _count(count),
        _finite(total),
        None if least is None else _finite(least),
        None if most is None else _finite(most),
    )


def _finite(value: float) -> float:
    if not abs(value) < _LARGEST:
        raise ValueError(value)
    return value


def _count(value: object) -> int:
    if not 0 < (count := typed(int, value)) < _LARGEST:
        raise ValueError(value)
    return count


def _texts(data: Any) -> tuple[str, ...]:
    return tuple(typed(str, text) for text in data)
