"""Runs a program once for each pass of GPU counters, and stores each pass as it ends."""

import os
import signal
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import gettempdir

from hmppbuild.errors import UserError
from hmppbuild.profile.gpu.collect.legacy import legacy_passes
from hmppbuild.profile.gpu.collect.ncu import ncu_passes
from hmppbuild.profile.gpu.collect.passes import Pass, PassResult
from hmppbuild.profile.gpu.model import GpuRun
from hmppbuild.report.terminal import print_notes
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.gpu_options import DEFAULT_PASSES, GpuOptions
from hmppbuild.store.runs import save_run, timestamp, update_run
from hmppbuild.store.scratch import scratch_folder
from hmppbuild.store.tools import Tool

_INPUT = 0


@dataclass(frozen=True, slots=True)
class GpuMeasurement:
    """The outcome of a program's GPU counter passes: the run so far, and why they stopped."""

    run: GpuRun | None = None
    problem: str = ""
    """Why the passes stopped or never began, with the next step."""
    status: int = 0
    """Of the last pass that was started."""
    started: bool = False
    interrupted: bool = False


class GpuPasses:
    """Runs a command once for each pass of GPU counters.

    Make it before the program first runs: each pass then finds standard input as it is now.
    """

    def __init__(self, folder: ReportFolder, command: Sequence[str], options: GpuOptions) -> None:
        self._folder = folder
        self._command = tuple(command)
        self._options = options
        self._input_start: int | None = None
        with suppress(OSError):
            self._input_start = os.lseek(_INPUT, 0, os.SEEK_CUR)

    def run(self, name: str, *, reserved: bool = False) -> GpuMeasurement:
        """Stops at the first pass that fails. A `reserved` name is this command's CPU run's."""
        architecture = self._options.architecture
        try:
            passes = legacy_passes(architecture) if architecture else ncu_passes()
        except UserError as error:
            return GpuMeasurement(problem=str(error))
        wanted = passes[: self._options.passes or DEFAULT_PASSES]
        now = timestamp()
        empty = GpuRun(name, Tool.PERFANALYZER.value, self._command, now, ())
        record = _Record(self._folder, empty, reserved=reserved)
        try:
            for number, one in enumerate(wanted, 1):
                print_notes(f"GPU pass {number} of {len(wanted)}")
                result = self._run_one(one)
                record.add(result, number, len(wanted), len(passes))
                if result.problem:
                    break
        except KeyboardInterrupt:
            problem, status = "The passes were interrupted; run again.", 128 + signal.SIGINT
            return GpuMeasurement(record.stored, problem, status, started=True, interrupted=True)
        except OSError as error:
            problem = f"A pass failed: {error}; check the program, the rights and the free space."
            return GpuMeasurement(record.stored, problem, 1, started=record.stored is not None)
        status, interrupted = result.outcome.status, result.outcome.interrupted
        return GpuMeasurement(
            record.stored, result.problem, status, started=True, interrupted=interrupted
        )

    def _run_one(self, one: Pass) -> PassResult:
        if self._input_start is not None:
            os.lseek(_INPUT, self._input_start, os.SEEK_SET)
        with _scratch(self._folder) as scratch:
            return one(self._command, scratch)


class _Record:
    """The run so far. What is stored is true even if we are killed before the next pass ends."""

    def __init__(self, folder: ReportFolder, empty: GpuRun, *, reserved: bool) -> None:
        self._folder = folder
        self._empty = empty
        self._reserved = reserved
        self._left_out: tuple[str, ...] = ()
        self.stored: GpuRun | None = None

    def add(self, result: PassResult, number: int, wanted: int, offered: int) -> None:
        run = self.stored or self._empty
        # A pass that broke off saw other launches than those before it, so it cannot join them.
        if result.profile and not (result.problem and run.passes):
            run = replace(run, passes=(*run.passes, result.profile))
            self._left_out = self._left_out or result.left_out
        if not run.passes:
            return
        progress = _progress(result.problem, number, wanted, offered)
        run = replace(run, status=result.outcome.status, warnings=(*self._left_out, *progress))
        if self.stored or self._reserved:
            update_run(self._folder, run)
        else:
            run = save_run(self._folder, run)
        self.stored = run


def _progress(problem: str, number: int, wanted: int, offered: int) -> tuple[str, ...]:
    if problem:
        kept = "what it recorded is" if number == 1 else "the passes before it are"
        return (f"GPU pass {number} of {wanted} did not finish, and {kept} kept. {problem}",)
    if number < wanted:
        return (f"Only {number} of {wanted} GPU passes finished; run again for the rest.",)
    if number < offered:
        return (
            f"{number} of {offered} GPU passes were asked for, so some counters are missing; "
            f"`--gpu-passes {offered}` collects them all.",
        )
    return ()


def _scratch(folder: ReportFolder) -> AbstractContextManager[Path]:
    """In the report folder, which other hosts share, unless a profiler would expand its `%`."""
    return scratch_folder(Path(gettempdir()) if "%" in str(folder.runs) else folder.runs)
