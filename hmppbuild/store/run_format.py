"""The one format of recorded runs: the dataclasses of `profile`, as msgspec lays them out.

Only a run's bulk is laid out here. Each stack is listed once and referred to by its number, and
samples and GPU events are stored by column, so that a thousand ranks cost little more than their
numbers. A field's name is a key in users' files: `FORMAT` must rise, with a step in
`run_migrations`, when one is renamed or changes its meaning.
"""

from dataclasses import fields
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Annotated, Any, Self, TypeVar

from msgspec import Meta, Struct, convert

from hmppbuild.profile.bounds import Amount, Count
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
from hmppbuild.profile.gpu.model import CopyDirection, GpuRun, Profile, TimelineEvent
from hmppbuild.profile.heap.model import Allocations, HeapProcess, HeapRun, HeapUsage

FORMAT = 3
RunT = TypeVar("RunT", CpuRun, GpuRun, HeapRun)
Fields = dict[str, Any]
_SAMPLES_SHARED = 1 << 18


def encode(run: RunT) -> Fields:
    """The run as `write_json` takes it."""
    key, columns = _BULK[type(run)]
    numbers = _StackNumbers()
    parts = [_fields(part) | columns.pack(part, numbers) for part in getattr(run, key)]
    return {"format": FORMAT} | _fields(run) | {key: parts} | numbers.tables()


def decode(data: Fields, kind: type[RunT]) -> RunT:
    """Overwrites `data` as it goes, so that a large run is not in memory twice."""
    key, columns = _BULK[kind]
    stacks = _StackLookup(convert(data, _StackTables))
    for part in data[key]:
        part |= convert(part, columns).unpack(stacks)
    return convert(data, kind)


def _fields(value: Any) -> Fields:
    return {field.name: getattr(value, field.name) for field in fields(value)}


class _FrameRow(Struct, omit_defaults=True):
    function: Count
    file: str | None
    line: int
    inlined: bool = False
    outlined: bool = False


class _StackTables(Struct):
    functions: list[ProfiledFunction] = []
    frames: list[_FrameRow] = []
    stacks: list[Annotated[list[Count], Meta(min_length=1)]] = []


class _StackNumbers:
    """Numbers the functions, frames and stacks of a run as it is written."""

    def __init__(self) -> None:
        self._functions: dict[ProfiledFunction, int] = {}
        self._frames: dict[StackFrame, int] = {}
        self._stacks: dict[tuple[int, ...], int] = {}
        # Hashing a stack is slow, and a run repeats each stack object many times.
        self._by_identity: dict[int, int] = {}

    def function(self, function: ProfiledFunction) -> int:
        return self._functions.setdefault(function, len(self._functions))

    def stack(self, stack: Stack) -> int:
        if id(stack) not in self._by_identity:
            frames = tuple(self._frames.setdefault(frame, len(self._frames)) for frame in stack)
            self._by_identity[id(stack)] = self._stacks.setdefault(frames, len(self._stacks))
        return self._by_identity[id(stack)]

    def tables(self) -> Fields:
        frames = [
            _FrameRow(self.function(f.function), f.file, f.line, f.inlined, f.outlined)
            for f in self._frames
        ]
        return {"functions": [*self._functions], "frames": frames, "stacks": [*self._stacks]}


class _StackLookup:
    """The functions and stacks of a run that is being read, by number."""

    def __init__(self, tables: _StackTables) -> None:
        self.functions = tables.functions
        frames = [
            StackFrame(self.functions[f.function], f.file, f.line, f.inlined, f.outlined)
            for f in tables.frames
        ]
        self.stacks = [tuple(frames[number] for number in stack) for stack in tables.stacks]
        # Most samples are one tick in a stack, alike from rank to rank.
        self.sample = lru_cache(_SAMPLES_SHARED)(self._sample)

    def _sample(
        self, stack: int, microseconds: float, thread: int, counts: tuple[int, int, int] | None
    ) -> Sample:
        counters = HardwareCounters(*counts) if counts else None
        return Sample(self.stacks[stack], microseconds / 1e6, thread, counters)


class _SampleColumns(Struct, omit_defaults=True):
    stacks: list[Count]
    microseconds: list[Amount]
    threads: list[Count] = []
    counters: list[tuple[Count, Count, Count] | None] = []
    """This and `threads` are empty where they would hold nothing but their default."""

    @classmethod
    def of(cls, samples: tuple[Sample, ...], numbers: _StackNumbers) -> Self:
        threads = [sample.thread for sample in samples]
        counters = [
            (c.cycles, c.instructions, c.cache_misses) if (c := sample.counters) else None
            for sample in samples
        ]
        return cls(
            [numbers.stack(sample.stack) for sample in samples],
            [round(sample.seconds * 1e6) for sample in samples],
            threads if any(threads) else [],
            counters if any(counters) else [],
        )

    def samples(self, lookup: _StackLookup) -> list[Sample]:
        threads = self.threads or [0] * len(self.stacks)
        counters = self.counters or [None] * len(self.stacks)
        rows = zip(self.stacks, self.microseconds, threads, counters, strict=True)
        return [lookup.sample(*row) for row in rows]


class _CallRow(Struct):
    site: Count
    callee: Count
    count: Count


class _TimelineRow(Struct):
    thread: Count
    stacks: list[Count | None]


class _CpuBulk(Struct):
    samples: _SampleColumns
    calls: list[_CallRow]
    timelines: list[_TimelineRow] = []

    @staticmethod
    def pack(process: Process, numbers: _StackNumbers) -> Fields:
        return {
            "samples": _SampleColumns.of(process.samples, numbers),
            "calls": [
                _CallRow(numbers.stack(call.site), numbers.function(call.callee), call.count)
                for call in process.calls
            ],
            "timelines": [
                _TimelineRow(line.thread, [numbers.stack(s) if s else None for s in line.stacks])
                for line in process.timelines
            ],
        }

    def unpack(self, lookup: _StackLookup) -> Fields:
        stacks, functions = lookup.stacks, lookup.functions
        return {
            "samples": self.samples.samples(lookup),
            "calls": [CallCount(stacks[c.site], functions[c.callee], c.count) for c in self.calls],
            "timelines": [
                ThreadTimeline(row.thread, tuple(n if n is None else stacks[n] for n in row.stacks))
                for row in self.timelines
            ],
        }


class _HeapBulk(Struct):
    allocations: list[tuple[Count, Count, Count, Count, Count]]
    """The number of a stack, then the fields of `HeapUsage`."""

    @staticmethod
    def pack(process: HeapProcess, numbers: _StackNumbers) -> Fields:
        rows = [(numbers.stack(a.stack), *_fields(a.usage).values()) for a in process.allocations]
        return {"allocations": rows}

    def unpack(self, lookup: _StackLookup) -> Fields:
        found = [Allocations(lookup.stacks[n], HeapUsage(*usage)) for n, *usage in self.allocations]
        return {"allocations": found}


class _Track(Struct, frozen=True, omit_defaults=True):
    """The launches of one kernel, or the copies in one direction, on one lane."""

    lane: str
    kernel: str = ""
    copy: CopyDirection | None = None

    def event(self, start_ns: float, duration_ns: float) -> TimelineEvent:
        return TimelineEvent(self.kernel, self.copy, start_ns / 1000, duration_ns / 1000, self.lane)


class _EventColumns(Struct):
    track: list[Count]
    step_ns: list[Amount]
    """From the start of the event before."""
    duration_ns: list[Amount]


class _GpuBulk(Struct):
    tracks: list[_Track]
    events: _EventColumns

    @staticmethod
    def pack(profile: Profile, numbers: _StackNumbers) -> Fields:
        tracks: dict[_Track, int] = {}
        starts = [0, *(round(event.start_us * 1000) for event in profile.events)]
        events = _EventColumns(
            [
                tracks.setdefault(_Track(e.lane, e.kernel, e.copy), len(tracks))
                for e in profile.events
            ],
            [later - earlier for earlier, later in pairwise(starts)],
            [round(event.duration_us * 1000) for event in profile.events],
        )
        return {"tracks": [*tracks], "events": events}

    def unpack(self, lookup: _StackLookup) -> Fields:
        events = self.events
        rows = zip(events.track, accumulate(events.step_ns), events.duration_ns, strict=True)
        return {"events": [self.tracks[n].event(start, duration) for n, start, duration in rows]}


_BULK: dict[type, tuple[str, Any]] = {
    CpuRun: ("processes", _CpuBulk),
    HeapRun: ("processes", _HeapBulk),
    GpuRun: ("passes", _GpuBulk),
}
"""For each kind of run, the field that lists its parts, and the layout of a part's bulk."""
