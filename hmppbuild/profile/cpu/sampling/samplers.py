"""The two samplers: what the recorder is told to do for each, and which of them works here.

Only trying tells. Containers, kernel settings and builds of perf each forbid it in their own way.
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from hmppbuild.errors import UsageError, UserError
from hmppbuild.profile.cpu.sampling.building import built_preload, built_recorder
from hmppbuild.profile.cpu.sampling.log import SCRIPT_OPTIONS, Log, RawStacks, read_log
from hmppbuild.profile.launchers import RANK_VARIABLES

PERF, GPERFTOOLS = "perf", "gperftools"
COUNTER_EVENTS = {"cycles": "cycles", "instructions": "instructions", "misses": "cache-misses"}
"""By the names that the log gives them."""

_STACK_BYTES = 32768
# Primes, so as not to keep step with anything that the program does by the clock.
_RATE, _LOW_RATE, _COUNTER_RATE = 199, 101, 31
_MANY_PROCESSORS = 16
_LIMIT_SECONDS = 60
_LIBPROFILER = "libprofiler.so.0"
_PARANOIA = Path("/proc/sys/kernel/perf_event_paranoid")


@dataclass(frozen=True, slots=True)
class Sampler:
    """A way to sample call stacks, by perf or by gperftools, as the recorder is to run it."""

    name: str
    record: tuple[str, ...] = ()
    """perf's command."""
    preload: tuple[str, ...] = ()
    """Our library and libprofiler. Beside `record`, they serve the ranks that perf fails."""

    @property
    def has_counters(self) -> bool:
        return any("name=" in word for word in self.record[1:])

    def instruct(self, scratch: Path, *, forward: bool) -> None:
        """Write the files that native/recorder.c reads."""
        files = {
            "record": self.record,
            "script": self.record and (self.record[0], "script", "--input=-", *SCRIPT_OPTIONS),
            "preload": self.preload,
            "variables": RANK_VARIABLES,
            "forward": ("yes",) if forward else (),
        }
        for name, words in files.items():
            if words:
                (scratch / name).write_bytes(b"".join(os.fsencode(w) + b"\0" for w in words))


def choose_sampler() -> Sampler:
    """That of `HMPP_SAMPLER`, else the first that works. Raises `UserError` if none does."""
    problems = []
    for name in allowed_samplers():
        try:
            return working(name)
        except UserError as error:
            problems.append(f"{name}: {error}.")
    raise UserError(f"No sampler works here. {' '.join(problems)}")


def allowed_samplers() -> tuple[str, ...]:
    forced = os.environ.get("HMPP_SAMPLER", "")
    if forced not in ("", PERF, GPERFTOOLS):
        raise UsageError(f"HMPP_SAMPLER is {forced!r}; set it to perf or gperftools, or unset it.")
    return (forced,) if forced else (PERF, GPERFTOOLS)


def with_fallback(sampler: Sampler) -> Sampler:
    """Another host may forbid perf, and many ranks may use up its locked memory."""
    if sampler.name == PERF and GPERFTOOLS in allowed_samplers():
        with suppress(UserError):
            return replace(sampler, preload=working(GPERFTOOLS).preload)
    return sampler


def working(name: str) -> Sampler:
    """Raises `UserError`, with the end of a sentence that says how to get it."""
    candidates = list(_perf_candidates() if name == PERF else _gperftools_candidates())
    for candidate in candidates:
        if _stamp(candidate, candidates).exists():
            return candidate
    for candidate in candidates:
        stacks = RawStacks()
        log, complaint = _trial(candidate, stacks)
        if any(len(stack) > 2 for stack in stacks.stacks):
            with suppress(OSError):
                _stamp(candidate, candidates).touch()
            return candidate
    if name == GPERFTOOLS:
        raise UserError(
            "libprofiler is missing or cannot walk stacks; install libgoogle-perftools4, "
            "or gperftools from conda-forge"
        )
    if re.fullmatch(r"[3-9]\s*", _text(_PARANOIA)):
        raise UserError("it is forbidden; ask for `sysctl kernel.perf_event_paranoid=2`")
    if log and log.sampler:
        raise UserError("it gives no call stacks; install a perf built with libunwind or libdw")
    raise UserError(f"it cannot record ({complaint or 'no reason given'}); ask for access to it")


def perf_complaint(log: Path) -> str:
    lines = (line.strip() for line in _text(log.with_name(f"{log.name}.err")).splitlines())
    return next((n.rstrip(".") for n in lines if n and n != "Error:" and n[0] != "["), "")


def _perf_candidates() -> Iterator[Sampler]:
    if not (perf := shutil.which("perf")):
        raise UserError("it is not on PATH; install linux-perf")
    plain = (
        *(str(Path(perf).absolute()), "record", "--output=-", "--no-buildid"),
        *("--clockid=monotonic", f"--call-graph=dwarf,{_STACK_BYTES}"),
    )
    # Newer kernels refuse a user who leaves the kernel's part of the stack switched on.
    quick = (*plain, "--no-bpf-event", "--user-callchains")
    for base in ((*quick, "--buildid-mmap"), quick):
        for counters in (3, 2, 0) if _has_counters() else (0,):
            yield Sampler(PERF, (*base, *_events(counters)))
    yield Sampler(PERF, (*plain, *_events(0)))


def _events(counters: int) -> Iterator[str]:
    """The kernel is left out for root too, so that all users get the same profile."""
    # One `perf script` has to keep up with all threads of a process, and with the counters.
    is_busy = counters or len(os.sched_getaffinity(0)) > _MANY_PROCESSORS
    yield f"--event=cpu-clock/period={10**9 // (_LOW_RATE if is_busy else _RATE)}/u"
    # Inherited events cannot be read as a group, so each counter is sampled by itself.
    for name, event in list(COUNTER_EVENTS.items())[:counters]:
        yield f"--event={event}/freq={_COUNTER_RATE},name={name}/u"


def _has_counters() -> bool:
    """A processor's own event source lists the events that perf knows by name."""
    sources = Path("/sys/bus/event_source/devices")
    return any(sources.glob("*/events/cpu[-_]cycles"))


def _gperftools_candidates() -> Iterator[Sampler]:
    prefixes = filter(None, (os.environ.get("CONDA_PREFIX"), sys.prefix, sys.base_prefix))
    paths = dict.fromkeys(Path(prefix, "lib", _LIBPROFILER) for prefix in prefixes)
    for library in [_LIBPROFILER, *(str(path) for path in paths if path.exists())]:
        yield Sampler(GPERFTOOLS, preload=(str(built_preload()), library))


def _trial(sampler: Sampler, stacks: RawStacks) -> tuple[Log | None, str]:
    recorder = built_recorder()
    with TemporaryDirectory() as name:
        scratch = Path(name)
        sampler.instruct(scratch, forward=True)
        with suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(
                [recorder, scratch, recorder],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=_LIMIT_SECONDS,
            )
        for path in scratch.glob("*.log"):
            with path.open("rb") as lines:
                return read_log(lines, stacks), perf_complaint(path)
    return None, ""


def _stamp(sampler: Sampler, among: Sequence[Sampler]) -> Path:
    """A trial's success holds until anything changes that could forbid the sampler."""
    limits = re.findall(r"(?:Seccomp\w*|CapEff):.*", _text(Path("/proc/self/status")))
    boot = _text(Path("/proc/sys/kernel/random/boot_id"))
    files = (*sampler.record[:1], *sampler.preload, "/etc/ld.so.cache")
    times = [Path(file).stat().st_mtime_ns for file in files if Path(file).exists()]
    facts = (
        sampler,
        among,
        limits,
        boot,
        times,
        _text(_PARANOIA),
        os.environ.get("LD_LIBRARY_PATH"),
    )
    digest = hashlib.sha256(ascii(facts).encode()).hexdigest()
    return built_recorder().with_name(f"works-{digest[:16]}")


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""
