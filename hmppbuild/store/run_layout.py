"""A CPU run as JSON.

The layout is spelt out here and not derived from the classes, so that renaming a field cannot
change it. Readers ignore keys that they do not know; `FORMAT` rises only when that would mislead.

Format 1 has an object for each sample. Format 2 lists each stack once for the whole run, and gives
a process's samples as columns, so that a thousand ranks cost little more than their numbers.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from hmppbuild.profile.cpu.model import (
    CallCount,
    CpuRun,
    HardwareCounters,
    Process,
    ProfiledFunction,
    Sample,
    Stack,
    StackFrame,
    ThreadTimeline,
)
from hmppbuild.store.run_files import amount, optional, typed

FORMAT = 2
_MICROSECONDS = 1_000_000
_SAMPLES_SHARED = 1 << 18


def encode(run: CpuRun) -> dict[str, Any]:
    tables = _Tables()
    processes = [_encode_process(process, tables) for process in run.processes]
    return {
        "format": FORMAT,
        "name": run.name,
        "tool": run.tool,
        "sampler": run.sampler,
        "command": run.command,
        "recorded": run.recorded,
        "status": run.status,
        "cpu_seconds": run.cpu_seconds,
        "wall_seconds": run.wall_seconds,
        "period_seconds": run.period_seconds,
        "slot_seconds": run.slot_seconds,
        "warnings": run.warnings,
        "sources": [{"path": path, "sha256": digest} for path, digest in run.sources],
        "line_hashes": [{"path": path, "lines": lines} for path, lines in run.line_hashes],
        "processes": processes,
        "stacks": list(tables.stacks),
        "frames": [
            {"function": tables.function(f.function), "file": f.file, "line": f.line}
            | ({"inlined": True} if f.inlined else {})
            | ({"outlined": True} if f.outlined else {})
            for f in tables.frames
        ],
        "functions": [
            {"name": f.name, "file": f.file, "module": f.module} for f in tables.functions
        ],
    }


class _Tables:
    """Numbers the functions, frames and stacks of a run, which must outlive it."""

    def __init__(self) -> None:
        self.functions: dict[ProfiledFunction, int] = {}
        self.frames: dict[StackFrame, int] = {}
        self.stacks: dict[tuple[int, ...], int] = {}
        self._by_identity: dict[int, int] = {}

    def function(self, function: ProfiledFunction) -> int:
        return self.functions.setdefault(function, len(self.functions))

    def stack(self, stack: Stack) -> int:
        if id(stack) not in self._by_identity:
            frames = tuple(self.frames.setdefault(frame, len(self.frames)) for frame in stack)
            self._by_identity[id(stack)] = self.stacks.setdefault(frames, len(self.stacks))
        return self._by_identity[id(stack)]


def _encode_process(process: Process, tables: _Tables) -> dict[str, Any]:
    samples = process.samples
    columns: dict[str, list[Any]] = {
        "stacks": [tables.stack(sample.stack) for sample in samples],
        "microseconds": [round(sample.seconds * _MICROSECONDS) for sample in samples],
    }
    if any(sample.thread for sample in samples):
        columns["threads"] = [sample.thread for sample in samples]
    if any(sample.counters for sample in samples):
        counters = (sample.counters for sample in samples)
        columns["counters"] = [c and (c.cycles, c.instructions, c.cache_misses) for c in counters]
    return {
        "program": process.program,
        "build_id": process.build_id,
        "pid": process.pid,
        "host": process.host,
        "rank": process.rank,
        "cpu_seconds": process.cpu_seconds,
        "samples": columns,
        "calls": [
            {"site": tables.stack(c.site), "callee": tables.function(c.callee), "count": c.count}
            for c in process.calls
        ],
        "timelines": [
            {"thread": line.thread, "stacks": [s and tables.stack(s) for s in line.stacks]}
            for line in process.timelines
        ],
    }


def decode(data: Any) -> CpuRun:
    """Empties `data` as it goes, so that a large run is not in memory twice."""
    reader = _Reader(data)
    pending = typed(list, data["processes"])[::-1]
    data["processes"].clear()
    return CpuRun(
        name=typed(str, data["name"]),
        tool=typed(str, data["tool"]),
        command=tuple(typed(str, word) for word in data["command"]),
        recorded=typed(str, data["recorded"]),
        status=typed(int, data["status"]),
        cpu_seconds=amount(data["cpu_seconds"]),
        wall_seconds=amount(data["wall_seconds"]),
        period_seconds=amount(data["period_seconds"]),
        warnings=tuple(typed(str, warning) for warning in data["warnings"]),
        sources=tuple((typed(str, s["path"]), typed(str, s["sha256"])) for s in data["sources"]),
        processes=tuple(reader.process(typed(dict, pending.pop())) for _ in range(len(pending))),
        sampler=optional(data.get("sampler")),
        slot_seconds=amount(data.get("slot_seconds", 0.0)),
        line_hashes=tuple(
            (typed(str, file["path"]), tuple(typed(int, line) for line in file["lines"]))
            for file in data.get("line_hashes", ())
        ),
    )


class _Reader:
    def __init__(self, data: Any) -> None:
        self._first_format = data["format"] == 1
        self._functions = [
            ProfiledFunction(typed(str, f["name"]), optional(f["file"]), optional(f.get("module")))
            for f in data["functions"]
        ]
        self._frames = [
            StackFrame(
                self._functions[f["function"]],
                optional(f["file"]),
                typed(int, f["line"]),
                typed(bool, f.get("inlined", False)),
                typed(bool, f.get("outlined", False)),
            )
            for f in data["frames"]
        ]
        self._shared: dict[tuple[int, ...], Stack] = {}
        self._stacks = [] if self._first_format else list(map(self._stack, data["stacks"]))
        # Most samples are one tick in a stack, alike from rank to rank.
        self._sample = lru_cache(_SAMPLES_SHARED)(self._new_sample)

    def process(self, data: Any) -> Process:
        site = self._stack if self._first_format else self._stacks.__getitem__
        spent = data.get("cpu_seconds")
        return Process(
            program=typed(str, data["program"]),
            build_id=optional(data["build_id"]),
            samples=self._samples(data["samples"]),
            calls=tuple(
                CallCount(site(c["site"]), self._functions[c["callee"]], _count(c["count"]))
                for c in data["calls"]
            ),
            pid=None if data.get("pid") is None else _count(data["pid"]),
            host=optional(data.get("host")),
            rank=None if data.get("rank") is None else _count(data["rank"]),
            cpu_seconds=None if spent is None else amount(spent),
            timelines=tuple(
                ThreadTimeline(
                    _count(line["thread"]),
                    tuple(None if n is None else self._stacks[n] for n in line["stacks"]),
                )
                for line in data.get("timelines", ())
            ),
        )

    def _samples(self, data: Any) -> tuple[Sample, ...]:
        if self._first_format:
            return tuple(Sample(self._stack(s["stack"]), amount(s["seconds"])) for s in data)
        stacks = data["stacks"]
        threads = data.get("threads") or [0] * len(stacks)
        rows = zip(stacks, data["microseconds"], threads, strict=True)
        if "counters" not in data:
            return tuple(self._sample(*row) for row in rows)
        return tuple(
            self._new_sample(*row, HardwareCounters(*map(_count, counts)) if counts else None)
            for row, counts in zip(rows, data["counters"], strict=True)
        )

    def _new_sample(
        self, stack: int, microseconds: int, thread: int, counters: HardwareCounters | None = None
    ) -> Sample:
        seconds = amount(microseconds) / _MICROSECONDS
        return Sample(self._stacks[stack], seconds, _count(thread), counters)

    def _stack(self, numbers: Sequence[int]) -> Stack:
        key = tuple(numbers)
        if key not in self._shared:
            first, *rest = [self._frames[number] for number in key]
            self._shared[key] = (first, *rest)
        return self._shared[key]


def _count(value: float) -> int:
    return int(amount(value))
