"""Reads the `gmon.out` that glibc writes: a histogram of addresses, and counted call arcs.

The records are those of `<sys/gmon_out.h>`. Addresses are the linker's, also in a
position-independent program, since glibc subtracts the load address.
"""

import struct
from dataclasses import dataclass

_HEADER_SIZE = 20
_HISTOGRAM, _ARC = 0, 1
_SCALE_ONE_TO_ONE = 0x10000


class GmonError(ValueError):
    """A `gmon.out` cannot be read. The message ends a sentence about the file."""


@dataclass(frozen=True, slots=True)
class Arc:
    """An edge of gprof's call graph: how often one call site called one function."""

    returns_to: range
    """glibc keeps only the block of two words that holds the call's return address."""
    callee: int
    """An address near the callee's start."""
    count: int


@dataclass(frozen=True, slots=True)
class Gmon:
    """The content of one `gmon.out`: samples by address, and call counts."""

    code_end: int
    period_seconds: float
    ticks: dict[int, int]
    """For each address that was seen running, how often."""
    arcs: tuple[Arc, ...]


def read_gmon(data: bytes) -> Gmon:
    if data[:4] != b"gmon":
        raise GmonError("is no gprof profile")
    order = {b"\1\0\0\0": "<", b"\0\0\0\1": ">"}.get(data[4:8])
    if order is None:
        raise GmonError("has a version that is not known")
    # The file does not state its word size, but the histogram's unit lies after two addresses.
    for word in "QI":
        header = struct.Struct(f"{order}B2{word}2I15sc")
        if data.startswith(b"seconds", _HEADER_SIZE + header.size - 16):
            try:
                return _records(data, header, order, word)
            except struct.error:
                raise GmonError("is cut short") from None
    raise GmonError("has no histogram of times")


def _records(data: bytes, header: struct.Struct, order: str, word: str) -> Gmon:
    tag, low, high, bins, rate, _, _ = header.unpack_from(data, _HEADER_SIZE)
    if tag != _HISTOGRAM or not rate or not 0 < 2 * bins <= high - low <= bins * _SCALE_ONE_TO_ONE:
        raise GmonError("has a damaged histogram")
    offset = _HEADER_SIZE + header.size
    counts = struct.unpack_from(f"{order}{bins}H", data, offset)
    scale = _scale(2 * bins, high - low)
    # A bin's first byte may be the tail of an instruction that began in the bin before. Its last
    # byte always belongs to one that began in it.
    ticks = {low + _bin_start(i + 1, scale) - 1: n for i, n in enumerate(counts) if n}

    offset += 2 * bins
    record = struct.Struct(f"{order}B2{word}I")
    block = 2 * struct.calcsize(order + word)
    arcs = []
    while offset < len(data) and data[offset] == _ARC:
        _, caller, callee, count = record.unpack_from(data, offset)
        arcs.append(Arc(range(caller, caller + block), callee, count))
        offset += record.size
    return Gmon(high, 1 / rate, ticks, tuple(arcs))


def _scale(histogram_bytes: int, code_bytes: int) -> int:
    """The scale that `profil` was given. glibc works it out in single precision and truncates."""

    def single(value: float) -> float:
        return float(struct.unpack("f", struct.pack("f", value))[0])

    return int(single(single(histogram_bytes) / single(code_bytes)) * _SCALE_ONE_TO_ONE)


def _bin_start(index: int, scale: int) -> int:
    """The least offset that `profil` counts in that bin: it takes `offset // 2 * scale >> 16`."""
    return 2 * -(-index * _SCALE_ONE_TO_ONE // scale)
