"""What the checks share: building the patched code, and holding a run against the original's."""

import os
import re
import signal
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from hmppbuild.analysis.findings import Advice
from hmppbuild.errors import UserError
from hmppbuild.plan.entries import Device
from hmppbuild.profile.child import signal_name
from hmppbuild.store.fragments import digest_of
from hmppbuild.verify import toolchain
from hmppbuild.verify.comparison import STDERR, Comparison, Tolerance, compare
from hmppbuild.verify.device import runtime
from hmppbuild.verify.device.log import DeviceLog, RemarkKind, read_log
from hmppbuild.verify.device.lost_dependences import loses_dependences, whole_kernels
from hmppbuild.verify.directives import TextForm
from hmppbuild.verify.patched_sources import (
    PatchedProject,
    PatchedSource,
    port_in,
    uncompiled,
    with_port,
)
from hmppbuild.verify.results import LineVersion, PatchedLine
from hmppbuild.verify.sanitizers import SanitizerEvent
from hmppbuild.verify.scratch_build import Bench, ScratchBuild, ScratchRun
from hmppbuild.verify.toolchain import DeviceBuildError, Setup, UnavailableError

_LEAST_SECONDS = 30
_SLOWDOWN = 20
_SANITIZED_SLOWDOWN = 300


class FailedError(Exception):
    """Says what is wrong with the patch."""


Analyser = Callable[[Path], tuple[list[Advice], set[Path]]]
"""From a `compile_commands.json` to our advice on it, and the files that were not read in full."""


@dataclass(frozen=True, slots=True)
class Limits:
    """What the patched program is held against, besides the original."""

    tolerance: Tolerance
    seconds: float | None
    """For each run of the patched program. None to go by the original's time."""
    gpu: Device


class Trials:
    """The builds and runs of one verification. With no `subject`, it takes the port as it is."""

    def __init__(
        self,
        bench: Bench,
        subject: PatchedProject | None,
        limits: Limits,
        note: Callable[[str], None],
        analyse: Analyser,
    ) -> None:
        self.bench, self.limits, self.note, self.analyse = bench, limits, note, analyse
        if subject is None:
            note("Building, to see which directives are compiled.")
            subject = port_in(self._build_original(toolchain.on_host(set())).entries, bench.copies)
        self.subject = subject
        self.host_build = ScratchBuild(None, ())
        """Of the patched code, with the user's own compilers."""
        self.directed: list[PatchedSource] = []
        """All the files of that build which hold directives."""
        self._on_device: dict[bool, tuple[ScratchRun, DeviceLog] | Exception] = {}
        note(f"Building and running the original{' on one thread' * (not subject.changes)}.")
        self.original = self._run_original()

    @property
    def families(self) -> set[str]:
        """Of the compilers that the user's build runs."""
        return {entry.family for entry in self.host_build.entries}

    def build(self, setup: Setup, texts: Mapping[Path, str | None] | None = None) -> ScratchBuild:
        """Build the patched code, or `texts` in its place, and see that the flags reach it."""
        build = self.bench.build(setup, self.subject.texts if texts is None else texts)
        if build.failure:
            return build
        # A template is known by its directives, which other texts may lack.
        sources = (s for s in self.subject.sources if texts is None or not s.is_template)
        subject = replace(self.subject, sources=tuple(sources))
        if missed := uncompiled(subject, build.entries, self.bench.copies):
            raise UnavailableError(
                f"the build did not compile {', '.join(map(str, missed))} with a compiler that we "
                "could add flags to; give --build a command that compiles it, and finds its "
                "compiler on PATH or names it in full"
            )
        flagged = [entry for entry in build.entries if entry.flagged]
        missed = uncompiled(subject, flagged, self.bench.copies)
        if missed and (self.subject.models or setup.sanitizer):
            other = next(entry for entry in build.entries if not entry.flagged)
            raise UnavailableError(
                f"we know no flags for this with {other.compiler} ({other.family}), which compiles "
                f"{missed[0]}; build with GCC"
            )
        return build

    def run(self, setup: Setup) -> ScratchRun:
        slowdown = _SANITIZED_SLOWDOWN if setup.is_slow else _SLOWDOWN
        usual = _LEAST_SECONDS * (4 if setup.is_slow else 1) + slowdown * self.original.exit.seconds
        run = self.bench.run(setup, self.limits.seconds or usual)
        if setup.sanitizer and run.log is None:
            raise UnavailableError(f"no process ran under the sanitizer\n{self.complaint(run)}")
        return run

    def take_in_port(self, build: ScratchBuild) -> bool:
        """Whether the patched build has more models than the patch. Then all builds get them."""
        models = self.subject.models
        self.subject = with_port(self.subject, build.entries, self.bench.copies)
        if self.subject.models == models:
            return False
        self.note("The build offloads, so both versions are built and run again as a port.")
        self.original = self._run_original()
        return True

    def on_device(self, *, checked: bool) -> tuple[ScratchRun, DeviceLog]:
        """Build for the emulated device, and run there. Several checks share one run."""
        if checked not in self._on_device:
            try:
                self._on_device[checked] = self._first_on_device(checked)
            except (UnavailableError, DeviceBuildError) as error:
                self._on_device[checked] = error
        if isinstance(found := self._on_device[checked], Exception):
            raise found
        return found

    def _first_on_device(self, checked: bool) -> tuple[ScratchRun, DeviceLog]:
        """Only a run tells the kernels' addresses, so it may take a second to check their order."""
        setup = toolchain.emulated_device(self.subject.models, checked=checked)
        if not loses_dependences(self.directed):
            return self._run_on_device(setup, {})
        run, log = self._run_on_device(setup, runtime.independent(()))
        whole = whole_kernels(self.directed, self.bench.copies.work)
        sites = {tally.address for tally in log.tallies if tally.launches and tally.at in whole}
        if checked and sites and log.remarked(RemarkKind.LOST_DEPENDENCES):
            return self._run_on_device(setup, runtime.independent(sites))
        return run, log

    def _run_on_device(
        self, setup: Setup, settings: Mapping[str, str]
    ) -> tuple[ScratchRun, DeviceLog]:
        setup = replace(setup, settings={**setup.settings, **settings})
        if failure := self.build(setup).failure:
            raise DeviceBuildError(f"GCC cannot build it for the emulated device\n{failure}")
        run = self.run(setup)
        return run, read_log(run.folder, self.bench.copies.work)

    def original_builds(self, setup: Setup) -> bool:
        self.note("Trying the original in the same way.")
        return not self.bench.build(setup, {}).failure

    def place(self, file: Path, line: int, action: str = "") -> PatchedLine | None:
        """A line of a file in the copy, in both versions. None for a file outside the project."""
        copies = self.bench.copies
        path = Path(os.path.realpath(copies.work / str(file).replace("\0", "")))
        if not (line and path.is_relative_to(copies.work) and path.is_file()):
            return None
        name = path.relative_to(copies.work)
        own = copies.origin / name
        for change in (each for each in self.subject.changes if each.file == name):
            before, after = (
                digest_of((t or "").encode("latin-1")) for t in (change.before, change.after)
            )
            original = LineVersion(before, change.original_line(line))
            return PatchedLine(str(own), action, original, LineVersion(after, line))
        version = LineVersion(digest_of(own.read_bytes() if own.is_file() else b""), line)
        return PatchedLine(str(own), action, version, version)

    def place_of(self, event: SanitizerEvent) -> PatchedLine | None:
        """Its innermost frame in the project."""
        places = (self.place(Path(file), line, event.action) for file, line in event.frames)
        return next(filter(None, places), None)

    def shown(self, place: PatchedLine) -> str:
        return f"{Path(place.file).relative_to(self.bench.copies.origin)}:{place.original.line}"

    def ending(self, run: ScratchRun, at: PatchedLine | None = None) -> str | None:
        """How it ended, if not as the original did. `at` is the place of a crash."""
        if run.exit.status is None:
            return (
                f"the patched program was stopped after {run.exit.seconds:.0f} s, where the "
                f"original took {self.original.exit.seconds:.2f} s; --timeout gives it longer"
            )
        if run.exit.status == self.original.exit.status:
            return None
        is_fortran = any(each.form is not TextForm.C for each in self.subject.sources)
        may_overflow = is_fortran and run.exit.status == 128 + signal.SIGSEGV
        where = f" at {self.shown(at)}" if at else ""
        return (
            f"the patched program {_ended(run)}{where}, and the original {_ended(self.original)}\n"
            + "Under OpenMP or OpenACC, local arrays lie on the stack; check `ulimit -s`.\n"
            * may_overflow
            + self.complaint(run)
        )

    def compared(self, run: ScratchRun, *ignored: re.Pattern[str]) -> Comparison:
        """The original runs a second time only if there is a difference to explain."""
        outputs, tolerance = self.original.outputs, self.limits.tolerance
        tolerance = replace(tolerance, ignored=(*tolerance.ignored, *ignored))
        result = compare(outputs, run.outputs, tolerance)
        if result.difference:
            result = compare(outputs, run.outputs, tolerance, self._second_run.outputs)
        return result

    def complaint(self, run: ScratchRun) -> str:
        return self.bench.excerpt(run.outputs[STDERR])

    @cached_property
    def _second_run(self) -> ScratchRun:
        self.note("Running the original again, to see what differs from run to run.")
        return self._run_original()

    def _build_original(self, setup: Setup) -> ScratchBuild:
        build = self.bench.build(setup, {})
        if build.failure:
            raise UserError(
                "the original does not build in a copy of the current folder; --build must work "
                f"from here, and reach nothing through `..`. It says:\n{build.failure}"
            )
        return build

    def _run_original(self) -> ScratchRun:
        """With the patched code's switches, so that both compile the same conditional lines."""
        models = self.subject.models
        setup = (
            toolchain.on_host(models) if self.subject.changes else toolchain.on_one_thread(models)
        )
        if not self.subject.changes or self.bench.build(setup, {}).failure:
            # The patch may mend the very directive at which the switch fails.
            setup = toolchain.on_host(set()) if self.subject.changes else setup
            self._build_original(setup)
        run = self.bench.run(setup, None)
        if run.exit.status == 128 + signal.SIGSEGV and models and not self.bench.has_large_stack:
            self.bench.has_large_stack = True
            if not (again := self.bench.run(setup, None)).exit.status:
                self.note(
                    "With the compiler's switch even the original overflows its stack, so all runs "
                    "get 1 GB of that. Yours will need `ulimit -s` too."
                )
                return again
        if run.exit.status in range(128 + 1, 128 + signal.NSIG):
            raise UserError(
                f"the original program {_ended(run)}; mend that first.\n{self.complaint(run)}"
            )
        return run


def _ended(run: ScratchRun) -> str:
    status = run.exit.status or 0
    if killer := signal_name(status):
        return f"died of {killer}"
    return f"ended with status {status}"
