"""Runs the checks that a patch, or a port that is already there, calls for."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hmppbuild.errors import UserError
from hmppbuild.store.folder import ReportFolder
from hmppbuild.verify.checks.audit import check_audit
from hmppbuild.verify.checks.coverage import check_reach
from hmppbuild.verify.checks.gpu import check_gpu_build, check_gpu_run
from hmppbuild.verify.checks.maps import MapsError, check_maps
from hmppbuild.verify.checks.races import RacyError, check_races
from hmppbuild.verify.checks.results import check_results, run_on_host
from hmppbuild.verify.checks.transfers import TRANSFERS, check_transfers
from hmppbuild.verify.compare_runs import Analyser, FailedError, Limits, Trials
from hmppbuild.verify.copies import remove_tree
from hmppbuild.verify.directives import OFFLOADING, PatchModel
from hmppbuild.verify.patched_sources import subject_of
from hmppbuild.verify.patches import changes_of, read_patch
from hmppbuild.verify.processes import interruptible
from hmppbuild.verify.results import Check, CheckState, Outcome
from hmppbuild.verify.scratch_build import Bench
from hmppbuild.verify.toolchain import BrokenToolError, UnavailableError

RESULTS, RACES, MAPS = "results", "races", "maps"


class _LaterCheck(NamedTuple):
    name: str
    run: Callable[[Trials], str | Check]
    models: frozenset[PatchModel] | None
    """Those that call for it. None is for any change of a source."""


_LATER = (
    _LaterCheck("audit", check_audit, frozenset(PatchModel)),
    _LaterCheck("coverage", check_reach, None),
    _LaterCheck(RACES, check_races, frozenset(PatchModel) - {PatchModel.HMPP}),
    _LaterCheck(MAPS, check_maps, OFFLOADING),
    _LaterCheck(TRANSFERS, check_transfers, OFFLOADING),
    _LaterCheck("GPU build", check_gpu_build, OFFLOADING),
    _LaterCheck("GPU run", check_gpu_run, OFFLOADING),
)
_NEED_DATA_CLAUSES = MAPS, TRANSFERS, "GPU run"
_OBJECTIONS = FailedError, UnavailableError, BrokenToolError


@dataclass(frozen=True, slots=True)
class VerifyRequest:
    """What the user asks to have verified."""

    patch: bytes | None
    roots: Sequence[Path]
    """Where the patch's paths may start."""
    build: str
    program: Sequence[str]
    limits: Limits
    exclude: Sequence[str]
    analyse: Analyser
    is_unified: bool = False
    """The port is for a device that works in the host's memory."""


def verify(request: VerifyRequest, folder: ReportFolder, note: Callable[[str], None]) -> Outcome:
    patch = None if request.patch is None else read_patch(request.patch)
    subject = None if patch is None else subject_of(changes_of(patch, Path.cwd(), request.roots))
    with interruptible(), _scratch() as home:
        bench = Bench(home, request.build, request.program, folder, request.exclude)
        for notice in bench.copies.notices:
            note(notice)
        trials = Trials(bench, subject, request.limits, note, request.analyse)
        note(f"Building and running the {'patched code' if subject else 'port'}.")
        try:
            run = run_on_host(trials)
        except _OBJECTIONS as error:
            seconds, checks = None, [_objection(RESULTS, error, bench)]
        else:
            seconds = None if run.exit.status is None else run.exit.seconds
            checks = []
        subject = trials.subject
        due = (c for c in _LATER if (c.models & subject.models if c.models else subject.sources))
        for check in due:
            checks.append(_later(check, trials, request, has_run=seconds is not None))
        if not any(check.name == RESULTS for check in checks):
            checks.insert(0, _checked(RESULTS, partial(check_results, run=run), trials))
    if PatchModel.HMPP in subject.models:
        remedy = "no current compiler takes HMPP's; verify the patch for another model"
        checks.append(Check("directives", CheckState.UNCHECKED, remedy))
    elif not subject.models:
        remedy = "the patched files have no directive, so the checks of parallel code did not run"
        checks.append(Check(RACES, CheckState.UNCHECKED, remedy))
    return Outcome(
        subject.models, trials.original.exit.seconds, seconds, bench.threads, tuple(checks)
    )


def _later(check: _LaterCheck, trials: Trials, request: VerifyRequest, *, has_run: bool) -> Check:
    if not has_run:
        return Check(check.name, CheckState.UNCHECKED, "it needs a patched program that runs")
    if request.is_unified and check.name in _NEED_DATA_CLAUSES:
        return Check(check.name, CheckState.UNCHECKED, "it does not apply to unified memory")
    trials.note(f"Checking: {check.name}.")
    return _checked(check.name, check.run, trials)


def _checked(name: str, check: Callable[[Trials], str | Check], trials: Trials) -> Check:
    try:
        found = check(trials)
    except _OBJECTIONS as error:
        return _objection(name, error, trials.bench)
    if isinstance(found, Check):
        return found
    return Check(name, CheckState.PASSED, trials.bench.shown(found))


def _objection(name: str, error: Exception, bench: Bench) -> Check:
    state = CheckState.FAILED if isinstance(error, FailedError) else CheckState.UNCHECKED
    return Check(
        name,
        CheckState.ERROR if isinstance(error, BrokenToolError) else state,
        bench.shown(str(error)).strip(),
        essential=name == RESULTS,
        faults=error.faults if isinstance(error, RacyError) else (),
        map_faults=error.faults if isinstance(error, MapsError) else (),
    )


@contextmanager
def _scratch() -> Iterator[Path]:
    home = Path(tempfile.mkdtemp(prefix="hmpp-")).resolve()
    try:
        # Its path goes into makefiles and the sanitizers' options, unquoted.
        odd = not all(character.isalnum() or character in "/_-.+" for character in str(home))
        if odd or os.statvfs(home).f_flag & os.ST_NOEXEC:
            raise UserError(
                f"cannot build in {home.parent}; set TMPDIR to a folder that you may run programs "
                "in, with no blank or punctuation in its path."
            )
        yield home
    finally:
        remove_tree(home)
