"""Reads the stream that heaptrack's preloaded library writes (its `libheaptrack.cpp`).

Each line is a letter and hexadecimal numbers: `t` adds a frame to the tree of stacks, `+` and `-`
allocate and free, `m` lists a module. From format 3, a string comes after its length.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath

from hmppbuild.errors import UserError
from hmppbuild.profile.heap.model import HeapUsage

_FORMATS = (2, 3)
Address = tuple[str | None, int]
"""A module's path, and an address as its file has it. None outside all modules."""


@dataclass(frozen=True, slots=True)
class RawHeap:
    """One process's heap usage by call stack, before its addresses are resolved to lines."""

    program: str
    paths: tuple[tuple[tuple[Address, ...], HeapUsage], ...]
    """Outermost first. Each address lies inside its call."""


def read_raw(lines: Iterable[bytes]) -> RawHeap:
    """Raises `UserError`. A last line that was cut short is no fault: the program was killed."""
    stacks = _Stacks()
    blocks: dict[bytes, tuple[int, list[int]]] = {}
    traces: dict[bytes, list[int]] = {}
    """Allocations, bytes allocated, bytes held, bytes held at the peak, and that peak's number."""
    held = peak = peaks = 0
    try:
        for line in lines:
            if not line.endswith(b"\n"):
                break
            if line[0] == ord("+"):
                _, digits, number, pointer = line.split()
                if (trace := traces.get(number)) is None:
                    if stacks.is_heaptracks(int(number, 16)):
                        continue
                    trace = traces[number] = [0] * 5
                change = _size(digits)
                trace[0] += 1
                trace[1] += change
                blocks[pointer] = change, trace
            elif line[0] == ord("-"):
                if (block := blocks.pop(line[2:-1], None)) is None:
                    continue
                change, trace = -block[0], block[1]
            else:
                stacks.read(line[:-1])
                continue
            # Copying all traces at each new peak would be quadratic, so a trace notes what it
            # held at the last peak only when it first changes after it.
            if trace[4] != peaks:
                trace[3], trace[4] = trace[2], peaks
            trace[2] += change
            held += change
            if held > peak:
                peak, peaks = held, peaks + 1
        paths = tuple(
            (
                stacks.path(int(number, 16)),
                HeapUsage(n, size, then if last == peaks else left, left),
            )
            for number, (n, size, left, then, last) in traces.items()
        )
    except (ValueError, IndexError):
        raise UserError("heaptrack's output is damaged; check the disk, then run again.") from None
    return RawHeap(stacks.program, paths)


def _size(digits: bytes) -> int:
    if (number := int(digits, 16)) < 0:
        raise ValueError(digits)
    return number


class _Stacks:
    def __init__(self) -> None:
        self.program = ""
        self._sized_strings = True
        self._segments: list[tuple[int, int, int, str]] = []
        self._frames: list[tuple[Address, int]] = [((None, 0), 0)]

    def read(self, line: bytes) -> None:
        kind, _, rest = line.partition(b" ")
        if kind == b"t":
            address, parent = map(_size, rest.split())
            if parent >= len(self._frames):
                raise ValueError(line)
            self._frames.append((self._located(address), parent))
        elif kind == b"m":
            self._read_module(*self._string(rest))
        elif kind == b"x":
            self.program = self._string(rest)[0]
        elif kind == b"v":
            version = _size(rest.split()[1])
            if version not in _FORMATS:
                raise UserError(
                    f"This heaptrack writes format {version}, which this version cannot read; "
                    "set HMPP_HEAP_PROFILER=valgrind, or upgrade hmppbuild."
                )
            self._sized_strings = version >= 3

    def path(self, number: int) -> tuple[Address, ...]:
        path = []
        while number > 0:
            address, number = self._frames[number]
            path.append(address)
        return tuple(reversed(path))

    def is_heaptracks(self, number: int) -> bool:
        """Whether it is the pool that libstdc++ takes on loading, which heaptrack brings along."""
        names = [PurePath(module or "").name for module, _ in self.path(number)[-2:]]
        return len(names) == 2 and names[0].startswith("ld-") and names[1].startswith("libstdc++")

    def _string(self, text: bytes) -> tuple[str, bytes]:
        first, _, rest = text.partition(b" ")
        if not self._sized_strings:
            return os.fsdecode(first), rest
        return os.fsdecode(rest[: _size(first)]), rest[_size(first) :]

    def _read_module(self, name: str, numbers: bytes) -> None:
        if name == "-":
            self._segments = []
            return
        base, *spans = map(_size, numbers.split())
        path = self.program if name == "x" else name
        for start, size in zip(spans[::2], spans[1::2], strict=True):
            self._segments.append((base + start, base + start + size, base, path))

    def _located(self, address: int) -> Address:
        for start, end, base, path in self._segments:
            if start <= address < end:
                return path, address - base
        return None, 0
