"""Runs a command under heaptrack's preloaded library, and resolves what it wrote.

heaptrack's own script prints on the program's output and follows no child, so it is not used.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from hmppbuild.errors import UserError
from hmppbuild.profile.cpu.model import LOST, Stack, no_symbol_in
from hmppbuild.profile.cpu.symbols import SYSTEM_FOLDERS, name_only, resolve
from hmppbuild.profile.executable import read_executable
from hmppbuild.profile.heap.model import Allocations, HeapProcess, HeapUsage
from hmppbuild.profile.heap.raw import Address, read_raw
from hmppbuild.profile.heap.tools import heaptrack_library
from hmppbuild.profile.heap.wrapper import around_programs, shell
from hmppbuild.profile.launchers import LAUNCHER_PROGRAMS
from hmppbuild.profile.native import built

_MOST_FRAMES = 60
"""heaptrack keeps 64, of which it drops its own."""
_Path = tuple[tuple[Address, ...], bool]
"""With whether it reaches the start of its thread."""
_SETTINGS = (
    'export HMPP_HEAP_FOLDER="$1" HMPP_HEAP_LIBRARY="$2" LD_PRELOAD="$3${LD_PRELOAD:+:$LD_PRELOAD}"'
    # Otherwise AddressSanitizer ends the program for having any library preloaded.
    ' ASAN_OPTIONS="verify_asan_link_order=0${ASAN_OPTIONS:+:$ASAN_OPTIONS}"'
)
NO_PROFILE = (
    "heaptrack saw no program of yours. It cannot see one that is linked statically, built with a "
    "sanitizer or installed in /usr/bin; set HMPP_HEAP_PROFILER=valgrind for the last."
)


def wrapped(command: Sequence[str], scratch: Path) -> list[str]:
    """The command to run. Raises `UserError`."""
    arguments = [str(scratch), str(heaptrack_library()), str(_follower())]
    return around_programs(command, shell(_SETTINGS, arguments, '"$@"'))


def collect(scratch: Path) -> list[HeapProcess]:
    """Raises `UserError`."""
    numbers: dict[_Path, int] = {}
    found: list[tuple[Path, str, dict[int, HeapUsage]]] = []
    for file in sorted(scratch.glob("*.heaptrack")):
        with file.open("rb") as lines:
            raw = read_raw(lines)
        usages: dict[int, HeapUsage] = defaultdict(HeapUsage)
        for addresses, usage in raw.paths:
            path = _without_library_insides(addresses), 0 < len(addresses) < _MOST_FRAMES
            usages[numbers.setdefault(path, len(numbers))] += usage
        if raw.program:
            found.append((file, raw.program, usages))
    frames = _resolved({address for addresses, _ in numbers for address in addresses})
    stacks = [
        (
            *(() if whole else (LOST,)),
            *(frame for address in addresses for frame in frames[address]),
        )
        for addresses, whole in numbers
    ]
    return [
        HeapProcess(
            program=program,
            rank=rank if (rank := int(file.name.partition("_")[0])) >= 0 else None,
            ended=file.with_name(f"{file.name}.ended").exists(),
            allocations=tuple(Allocations(stacks[n], usage) for n, usage in usages.items()),
        )
        for file, program, usages in found
    ]


def _follower() -> Path:
    launchers = "".join(f'"{name}",' for name in sorted(LAUNCHER_PROGRAMS))
    # The start files would start gprof's timer in a -pg program, before the C library is ready.
    flags = ("-shared", "-fPIC", "-nostartfiles", "-Wl,-z,initfirst", f"-DLAUNCHERS={launchers}")
    try:
        return built("libhmpp-heap.so", Path(__file__).parent, ["follow.c"], flags)
    except UserError as error:
        raise UserError(f"heaptrack cannot be started: {error}.") from None


def _without_library_insides(path: tuple[Address, ...]) -> tuple[Address, ...]:
    """MPI alone allocates along thousands of paths through dozens of libraries."""
    kept: list[Address] = []
    for system, group in groupby(path, lambda at: (at[0] or "").startswith(SYSTEM_FOLDERS)):
        first, *rest = group
        # The last tells the C library's own buffers from what it hands to the user.
        kept += [first, *([at for at in rest[-1:] if at[0] == first[0]] if system else rest)]
    return tuple(kept)


def _resolved(addresses: set[Address]) -> dict[Address, Stack]:
    offsets: dict[str | None, set[int]] = defaultdict(set)
    for module, offset in addresses:
        offsets[module].add(offset)
    frames: dict[Address, Stack] = {}
    for module, wanted in offsets.items():
        name = Path(module).name if module else None
        stacks: dict[int, Stack] = {}
        if module and name and (file := read_executable(Path(module))):
            if module.startswith(SYSTEM_FOLDERS):
                stacks = name_only(file, wanted, name)
            else:
                stacks = resolve(file, wanted, name)
        nameless = no_symbol_in(name)
        frames.update({(module, offset): stacks.get(offset, nameless) for offset in wanted})
    return frames
