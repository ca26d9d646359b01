"""Reads the emulated device's logs, and turns their addresses into lines and names."""

import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from functools import cache
from pathlib import Path

import msgspec

from hmppbuild.profile.cpu.symbols import FORTRAN_FILE, resolve, source_name
from hmppbuild.profile.executable import read_executable
from hmppbuild.verify.device.item_names import DUMPS, ItemNames
from hmppbuild.verify.results import Traffic

_GLOBAL_ITEM = -2
_EARLY_SCALAR = "early-scalar"
"""A missing wait for a scalar. On a directive's own line it is GCC that copies a loop's index."""


class DataFaultKind(Enum):
    """By the names in the device's log."""

    STALE_ON_HOST = "stale-on-host"
    STALE_ON_DEVICE = "stale-on-device"
    UNSET_ON_HOST = "unset-on-host"
    UNSET_ON_DEVICE = "unset-on-device"
    OUTSIDE_SECTION = "outside-section"
    HOST_POINTER = "host-pointer"
    DEVICE_POINTER = "device-pointer"
    NULL_POINTER = "null-pointer"
    NOT_PRESENT = "not-present"
    PARTLY_PRESENT = "partly-present"
    MISSING_WAIT = "missing-wait"
    REFUSED = "refused"
    """libgomp ended the program at a directive, for a reason that only its message gives."""
    OUT_OF_MEMORY = "out-of-memory"


class RemarkKind(Enum):
    """What is no fault of the data clauses, but bears on what the run proves."""

    CRASH = "crash"
    """One for each call that led to a fatal signal, innermost first."""
    LOST_DEPENDENCES = "lost-dependences"
    """A `nowait` kernel was taken to depend on all memory."""
    SHARED_QUEUES = "shared-queues"
    """There were too many queues to tell apart."""
    OWN_MAPPING = "own-mapping"
    """The program tied device memory of its own to a host array."""


@dataclass(frozen=True, slots=True, order=True)
class CodeLine:
    """A line of a file as it was compiled."""

    file: Path
    line: int


@dataclass(frozen=True, slots=True)
class DataFault:
    """An access, or a directive, that goes wrong because the device has its own memory."""

    kind: DataFaultKind
    at: CodeLine | None
    writes: bool
    array: str
    """Empty if it has no name that we know."""
    mapped_at: CodeLine | None


@dataclass(frozen=True, slots=True)
class DeviceTally:
    """What one process did at one directive: its launches, or else its copies of one array."""

    process: int
    at: CodeLine | None
    address: int
    """Of the directive's call, in its program or library."""
    array: str
    launches: int
    argument_bytes: int
    """Scalars, descriptors and addresses, which travel with a launch."""
    to_device: Traffic
    to_host: Traffic


@dataclass(frozen=True, slots=True)
class DeviceLog:
    """What all the processes of one run did on the device."""

    faults: tuple[DataFault, ...]
    tallies: tuple[DeviceTally, ...]
    processes: int
    """Those that used the device."""
    is_whole: bool
    """Whether each of them lived to write its counts."""
    remarks: tuple[tuple[RemarkKind, CodeLine | None], ...]

    def remarked(self, kind: RemarkKind) -> list[CodeLine | None]:
        return [at for own, at in self.remarks if own is kind]

    @property
    def launches(self) -> int:
        return sum(tally.launches for tally in self.tallies)

    @property
    def to_device(self) -> Traffic:
        return sum((tally.to_device for tally in self.tallies), Traffic())

    @property
    def to_host(self) -> Traffic:
        return sum((tally.to_host for tally in self.tallies), Traffic())


class _Origin(msgspec.Struct, frozen=True):
    module: str
    address: int
    item: int


class _FaultLine(msgspec.Struct, tag="fault"):
    kind: str
    writes: bool
    at: _Origin | None = None
    array: _Origin | None = None


class _TallyLine(msgspec.Struct, tag="tally"):
    launches: int
    argument_bytes: int
    to_device: Traffic
    to_host: Traffic
    at: _Origin | None = None
    array: _Origin | None = None


class _RemarkLine(msgspec.Struct, tag="remark"):
    kind: RemarkKind
    at: _Origin | None = None
    array: None = None


class _EndLine(msgspec.Struct, tag="end"):
    checked: bool


def read_log(folder: Path, build: Path) -> DeviceLog:
    """`folder` holds the logs, and `build` the compiler's dumps. The programs must still exist."""
    decoder = msgspec.json.Decoder(_FaultLine | _TallyLine | _RemarkLine | _EndLine)
    # A process that was killed may leave half a line.
    logs = [
        [decoder.decode(line) for line in path.read_bytes().split(b"\n")[:-1]]
        for path in sorted(folder.glob("*.jsonl"))
    ]
    lines = [line for log in logs for line in log if not isinstance(line, _EndLine)]
    symbols = _Symbols((o for line in lines for o in (line.at, line.array) if o), build)
    faults = [
        DataFault(
            DataFaultKind.MISSING_WAIT if x.kind == _EARLY_SCALAR else DataFaultKind(x.kind),
            symbols.line(x.at),
            x.writes,
            symbols.name(x.array),
            symbols.line(x.array),
        )
        for x in lines
        if isinstance(x, _FaultLine)
        and not (x.kind == _EARLY_SCALAR and symbols.is_construct(x.at))
    ]
    tallies = [
        DeviceTally(
            process,
            symbols.line(line.at),
            line.at.address if line.at else 0,
            symbols.name(line.at) or symbols.name(line.array),
            line.launches,
            line.argument_bytes,
            line.to_device,
            line.to_host,
        )
        for process, log in enumerate(logs)
        for line in log
        if isinstance(line, _TallyLine)
    ]
    is_whole = all(log and isinstance(log[-1], _EndLine) for log in logs)
    remarks = dict.fromkeys(
        (x.kind, symbols.line(x.at)) for x in lines if isinstance(x, _RemarkLine)
    )
    return DeviceLog(
        tuple(dict.fromkeys(faults)), tuple(tallies), len(logs), is_whole, tuple(remarks)
    )


class _Symbols:
    def __init__(self, origins: Iterable[_Origin], build: Path) -> None:
        self._items = ItemNames(sorted(build.rglob(DUMPS)))
        self._variables = cache(_variables)
        self._lines: dict[tuple[str, int], CodeLine] = {}
        calls = defaultdict(set)
        for origin in origins:
            if origin.item != _GLOBAL_ITEM:
                calls[origin.module].add(origin.address - 1)
        for module, addresses in calls.items():
            program = read_executable(_path(module))
            for address, stack in (resolve(program, addresses) if program else {}).items():
                for frame in stack:
                    if frame.file and frame.line and not frame.file.startswith("/usr/include/"):
                        self._lines[module, address + 1] = CodeLine(Path(frame.file), frame.line)

    def line(self, origin: _Origin | None) -> CodeLine | None:
        return self._lines.get((origin.module, origin.address)) if origin else None

    def is_construct(self, origin: _Origin | None) -> bool:
        place = self.line(origin)
        return place is not None and self._items.has_construct(place.file, place.line)

    def name(self, origin: _Origin | None) -> str:
        if origin and origin.item == _GLOBAL_ITEM:
            variables = self._variables(origin.module)
            return next((name for span, name in variables if origin.address in span), "")
        if not origin or not (place := self.line(origin)):
            return ""
        names = self._items.at(place.file, place.line)
        name = names[origin.item] if origin.item in range(len(names)) else ""
        return re.sub(r"\.|->", "%", name) if FORTRAN_FILE.search(place.file.name) else name


def _path(module: str) -> Path:
    return Path(os.fsdecode(module.encode("latin-1")))


def _variables(module: str) -> list[tuple[range, str]]:
    command = ["nm", "--portability", "--defined-only", str(_path(module))]
    listing = subprocess.run(command, capture_output=True, text=True, errors="replace").stdout
    rows = (row for row in map(str.split, listing.splitlines()) if len(row) == 4)
    return [
        (range(int(start, 16), int(start, 16) + int(size, 16)), source_name(name, fortran=False))
        for name, _, start, size in rows
    ]
