"""Reads a `perf.data` that was recorded elsewhere, through this machine's perf."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from hmppbuild.errors import UserError
from hmppbuild.profile.cpu.collect import Collected
from hmppbuild.profile.cpu.sampling.log import (
    SCRIPT_OPTIONS,
    Clock,
    LoadedModule,
    Log,
    RawStacks,
    read_log,
)
from hmppbuild.profile.cpu.sampling.processes import processes_of, shortcomings, slot_seconds
from hmppbuild.profile.cpu.sampling.samplers import PERF
from hmppbuild.profile.cpu.sampling.stacks import SymbolFault, name_of, resolve_stacks, same_build
from hmppbuild.profile.executable import identify

MAGIC = (b"PERFILE2", b"2ELIFREP")
_RECORD = "record it with `perf record -F 251 --call-graph dwarf --user-callchains PROGRAM`"
_EVENT = re.compile(r"^(\S+): .*?sample_freq \}: (\d+)(.*)", re.MULTILINE)
_SPAN = re.compile(r"^# time of (?:first|last) sample : (\d+\.\d+)", re.MULTILINE)
_BUILD_ID = re.compile(r"^([0-9a-f]{8,40}) +(/.*)", re.MULTILINE)


def read_perf_data(file: Path, programs: Sequence[Path]) -> tuple[Collected, float]:
    """With the wall time. `programs` stand in for the files whose build ids they have."""
    header = _ask(file, "script", "--header-only")
    first, last = [*map(float, _SPAN.findall(header)), 0.0, 0.0][:2]
    clock = replace(_clock(file), origin=first)
    if last > first:
        clock = replace(clock, slot_seconds=slot_seconds(last - first, 1))
    ids = {path: found for found, path in _BUILD_ID.findall(_ask(file, "buildid-list"))}
    moved = dict(_moved(ids, programs, [file.parent, Path.cwd()]))
    raw = RawStacks()
    log = _script(file, raw, clock, {ids[old]: new for old, new in moved.items()})
    if not log.samples:
        raise UserError(f"{file} holds no sample; copy it again if it was cut, or {_RECORD}.")

    @cache
    def located(module: LoadedModule) -> LoadedModule:
        if build_id := module.build_id or ids.get(module.path):
            return LoadedModule(str(moved.get(module.path, module.path)), build_id)
        # perf notes no id for a file that only calls others. Then the user's word counts.
        named = next((path for path in programs if path.name == name_of(module)), None)
        return LoadedModule(str(named.resolve()), identify(named)) if named else module

    stacks = [tuple((located(module), offset) for module, offset in s) for s in raw.stacks]
    resolved = resolve_stacks(stacks, file.stat().st_mtime)
    for image in log.images:
        image.modules = {path: located(module) for path, module in image.modules.items()}
    busiest = max(log.images, key=lambda image: image.seconds).program
    if (fault := resolved.faults.get(busiest)) in (SymbolFault.MISSING, SymbolFault.REBUILT):
        raise UserError(
            f"{file} is a profile of {busiest.path}, which {fault.value}; name the very build that "
            f"ran, as in `hmppbuild import {file.name} PATH/{name_of(busiest)}`, or record again."
        )
    period = sum(image.seconds for image in log.images) / log.samples
    host = re.search(r"^# hostname : (.+)", header, re.MULTILINE)
    log.host = host[1] if host else None
    processes = tuple(processes_of(log, resolved.stacks, {}, 1))
    warnings = tuple(shortcomings(processes, resolved, _RECORD))
    return Collected(processes, period, warnings, PERF, clock.slot_seconds), max(last - first, 0)


def _clock(file: Path) -> Clock:
    events = _EVENT.findall(_ask(file, "evlist", "--verbose"))
    for name, _, _ in events:
        if name.startswith(("cpu-clock", "task-clock")):
            return Clock(event=name.encode())
    for name, rate, details in events:
        # perf sets the period anew as it goes, so as to keep to this rate while a thread runs.
        if "cycles" in name and " freq: 1" in details and int(rate):
            return Clock(event=name.encode(), sample_seconds=1 / int(rate))
    raise UserError(f"{file} has no event that tells time, as cycles at a rate do; {_RECORD}.")


def _moved(
    ids: Mapping[str, str], programs: Sequence[Path], folders: Sequence[Path]
) -> Iterator[tuple[str, Path]]:
    for old, wanted in ids.items():
        for path in (Path(old), *programs, *(folder / Path(old).name for folder in folders)):
            if path.is_file() and same_build(identify(path), wanted):
                if path != Path(old):
                    yield old, path.resolve()
                break


def _script(file: Path, raw: RawStacks, clock: Clock, elsewhere: Mapping[str, Path]) -> Log:
    with TemporaryDirectory() as home, Path(home, "errors").open("w+b") as errors:
        # To unwind, perf looks for files by build id in a folder of this layout.
        for build_id, path in elsewhere.items():
            entry = Path(home, ".build-id", build_id[:2], build_id[2:])
            entry.mkdir(parents=True, exist_ok=True)
            (entry / "elf").symlink_to(path)
        options = ["--buildid-dir", home] if elsewhere else []
        with _start(file, [*options, "script", *SCRIPT_OPTIONS], errors.fileno()) as script:
            assert script.stdout
            log = read_log(script.stdout, raw, clock)
        errors.seek(0)
        if script.returncode:
            raise _unreadable(file, errors.read())
    return log


def _ask(file: Path, *words: str) -> str:
    with _start(file, words, subprocess.PIPE) as perf:
        answer, errors = perf.communicate()
    if perf.returncode:
        raise _unreadable(file, errors)
    return os.fsdecode(answer)


def _start(file: Path, words: Sequence[str], errors: int) -> "subprocess.Popen[bytes]":
    if not shutil.which("perf"):
        raise UserError(f"{file} cannot be read without `perf`; install linux-perf.")
    return subprocess.Popen(
        ["perf", *words, "--force", f"--input={file.absolute()}"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=errors,
        env={**os.environ, "LC_ALL": "C", "DEBUGINFOD_URLS": "", "PERF_CONFIG": os.devnull},
    )


def _unreadable(file: Path, errors: bytes) -> UserError:
    reason = errors.decode(errors="replace").strip().partition("\n")[0].rstrip(".")
    return UserError(
        f"perf cannot read {file} ({reason or 'no reason given'}); copy it again if it was cut "
        "short, or use a perf as new as the one that recorded it."
    )
