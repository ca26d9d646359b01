"""Recorded heap runs, one JSON file each. They are the user's data: later versions must read them.

The layout is spelt out here, so that renaming a field cannot change it. Readers ignore keys that
they do not know; `FORMAT` rises only when that would mislead.
"""

from dataclasses import replace
from typing import Any

from hmppbuild.profile.cpu.model import ProfiledFunction, Stack, StackFrame
from hmppbuild.profile.heap.model import Allocations, HeapProcess, HeapRun, HeapUsage, Profiler
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.run_files import Loaded, RunFiles, amount, optional, typed

FORMAT = 1
_SUFFIX = ".heap.json"


def save_heap_run(folder: ReportFolder, run: HeapRun, *, reserved: bool = False) -> HeapRun:
    """Store `run`, and return it under the name that it got from `RunFiles.reserve`.

    `reserved` says that the name is already that of another half of the same measurement.
    """
    files = RunFiles(folder, _SUFFIX)
    run = run if reserved else replace(run, name=files.reserve(run.name))
    files.write(run.name, _encode(run))
    return run


def load_heap_runs(folder: ReportFolder) -> Loaded[HeapRun]:
    return RunFiles(folder, _SUFFIX).read(FORMAT, _decode)


def _encode(run: HeapRun) -> dict[str, Any]:
    stacks: dict[Stack, int] = {}
    frames: dict[StackFrame, int] = {}

    def row(each: Allocations) -> list[int]:
        number, used = stacks.setdefault(each.stack, len(stacks)), each.usage
        return [number, used.allocations, used.allocated_bytes, used.peak_bytes, used.leaked_bytes]

    hashes = dict(run.line_hashes)
    return {
        "format": FORMAT,
        "name": run.name,
        "profiler": run.profiler.value,
        "command": run.command,
        "recorded": run.recorded,
        "status": run.status,
        "warnings": run.warnings,
        "sources": [
            {"path": path, "sha256": digest, "lines": hashes.get(path, ())}
            for path, digest in run.sources
        ],
        "processes": [
            {
                "program": process.program,
                "rank": process.rank,
                "ended": process.ended,
                "static_bytes": process.static_bytes,
                "allocations": [row(each) for each in process.allocations],
            }
            for process in run.processes
        ],
        "stacks": [[frames.setdefault(f, len(frames)) for f in stack] for stack in stacks],
        "frames": [
            {
                "function": frame.function.name,
                "home": frame.function.file,
                "module": frame.function.module,
                "file": frame.file,
                "line": frame.line,
                "inlined": frame.inlined,
                "outlined": frame.outlined,
            }
            for frame in frames
        ],
    }


def _decode(data: Any) -> HeapRun:
    frames = [
        StackFrame(
            ProfiledFunction(typed(str, f["function"]), optional(f["home"]), optional(f["module"])),
            optional(f["file"]),
            typed(int, f["line"]),
            typed(bool, f["inlined"]),
            typed(bool, f["outlined"]),
        )
        for f in data["frames"]
    ]
    stacks = [(frames[first], *(frames[n] for n in rest)) for first, *rest in data["stacks"]]

    def allocations(row: list[int]) -> Allocations:
        number, count, allocated, peak, leaked = (int(amount(figure)) for figure in row)
        return Allocations(stacks[number], HeapUsage(count, allocated, peak, leaked))

    return HeapRun(
        name=typed(str, data["name"]),
        profiler=Profiler(data["profiler"]),
        command=tuple(typed(str, word) for word in data["command"]),
        recorded=typed(str, data["recorded"]),
        status=typed(int, data["status"]),
        processes=tuple(
            HeapProcess(
                typed(str, process["program"]),
                None if process["rank"] is None else typed(int, process["rank"]),
                typed(bool, process["ended"]),
                tuple(map(allocations, process["allocations"])),
                int(amount(process["static_bytes"])),
            )
            for process in data["processes"]
        ),
        sources=tuple((typed(str, s["path"]), typed(str, s["sha256"])) for s in data["sources"]),
        line_hashes=tuple(
            (s["path"], tuple(typed(int, line) for line in s["lines"]))
            for s in data["sources"]
            if s["lines"]
        ),
        warnings=tuple(typed(str, warning) for warning in data["warnings"]),
    )
