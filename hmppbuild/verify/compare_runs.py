"""What the checks share: building the patched code, and holding a run against the original's."""

import signal
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hmppbuild.errors import UserError
from hmppbuild.profile.child import signal_name
from hmppbuild.verify import toolchain
from hmppbuild.verify.comparison import STDERR, Comparison, Tolerance, compare
from hmppbuild.verify.patched_sources import PatchedProject, uncompiled
from hmppbuild.verify.scratch_build import Bench, ScratchBuild, ScratchRun
from hmppbuild.verify.toolchain import Setup, UnavailableError

_LEAST_SECONDS = 30
_SLOWDOWN = 20
_SANITIZED_SLOWDOWN = 300


class FailedError(Exception):
    """Says what is wrong with the patch."""


@dataclass(frozen=True, slots=True)
class Limits:
    tolerance: Tolerance
    seconds: float | None
    """For each run of the patched program. None to go by the original's time."""


class Trials:
    def __init__(
        self, bench: Bench, subject: PatchedProject, limits: Limits, note: Callable[[str], None]
    ) -> None:
        self.bench, self.subject, self.limits, self.note = bench, subject, limits, note
        self.families: set[str] = set()
        """Of the compilers that the user's build runs."""
        note("Building and running the original.")
        self.original = self._run_original()

    def build(self, setup: Setup, texts: Mapping[Path, str | None] | None = None) -> ScratchBuild:
        """Build the patched code, or `texts` in its place, and see that the flags reach it."""
        build = self.bench.build(setup, self.subject.texts if texts is None else texts)
        if build.failure:
            return build
        if missed := uncompiled(self.subject, build.entries, self.bench.copies):
            raise UnavailableError(
                f"the build did not compile {', '.join(map(str, missed))} with a compiler that we "
                "could add flags to; give --build a command that compiles it, and finds its "
                "compiler on PATH or names it in full"
            )
        flagged = [entry for entry in build.entries if entry.flagged]
        missed = uncompiled(self.subject, flagged, self.bench.copies)
        if missed and (self.subject.models or setup.sanitizer):
            other = next(entry for entry in build.entries if not entry.flagged)
            raise UnavailableError(
                f"we know no flags for this with {other.compiler} ({other.family}), which compiles "
                f"{missed[0]}; build with GCC"
            )
        return build

    def run(self, setup: Setup) -> ScratchRun:
        slowdown = _SANITIZED_SLOWDOWN if setup.sanitizer else _SLOWDOWN
        usual = (
            _LEAST_SECONDS * (4 if setup.sanitizer else 1) + slowdown * self.original.exit.seconds
        )
        run = self.bench.run(setup, self.limits.seconds or usual)
        if setup.sanitizer and run.log is None:
            raise UnavailableError(f"no process ran under the sanitizer\n{self.complaint(run)}")
        return run

    def ending(self, run: ScratchRun) -> str | None:
        """How it ended, if not as the original did."""
        if run.exit.status is None:
            return (
                f"the patched program was stopped after {run.exit.seconds:.0f} s, where the "
                f"original took {self.original.exit.seconds:.2f} s; --timeout gives it longer"
            )
        if run.exit.status == self.original.exit.status:
            return None
        return (
            f"the patched program {_ended(run)}, and the original {_ended(self.original)}\n"
            + self.complaint(run)
        )

    def compared(self, run: ScratchRun) -> Comparison:
        """The original runs a second time only if there is a difference to explain."""
        outputs, tolerance = self.original.outputs, self.limits.tolerance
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

    def _run_original(self) -> ScratchRun:
        setup = toolchain.as_it_is()
        if failure := self.bench.build(setup, {}).failure:
            raise UserError(
                "the original does not build in a copy of the current folder; --build must work "
                f"from here, and reach nothing through `..`. It says:\n{failure}"
            )
        run = self.bench.run(setup, None)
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
