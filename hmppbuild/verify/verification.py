"""Runs the checks that a patch calls for, in order."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hmppbuild.errors import UserError
from hmppbuild.store.folder import ReportFolder
from hmppbuild.verify.checks.coverage import check_reach
from hmppbuild.verify.checks.devices import check_gpu_build, check_gpu_run, check_maps
from hmppbuild.verify.checks.races import RacyError, check_races
from hmppbuild.verify.checks.results import check_results, run_on_host
from hmppbuild.verify.compare_runs import FailedError, Limits, Trials
from hmppbuild.verify.copies import remove_tree
from hmppbuild.verify.directives import PatchModel
from hmppbuild.verify.patched_sources import subject_of
from hmppbuild.verify.patches import changes_of, read_patch
from hmppbuild.verify.processes import interruptible
from hmppbuild.verify.results import Check, CheckState, Outcome
from hmppbuild.verify.scratch_build import Bench
from hmppbuild.verify.toolchain import UnavailableError

RESULTS, RACES = "results", "races"
_ANY = frozenset(PatchModel) - {PatchModel.HMPP}
_OFFLOADS = frozenset({PatchModel.TARGET, PatchModel.OPENACC})
_LATER: tuple[tuple[str, Callable[[Trials], str], frozenset[PatchModel] | None], ...] = (
    ("coverage", check_reach, None),
    (RACES, check_races, _ANY),
    ("maps", check_maps, _OFFLOADS),
    ("GPU build", check_gpu_build, _OFFLOADS),
    ("GPU run", check_gpu_run, _OFFLOADS),
)
"""Each check with the models that call for it. None is for any change of a source."""


@dataclass(frozen=True, slots=True)
class VerifyRequest:
    patch: bytes
    roots: Sequence[Path]
    """Where the patch's paths may start."""
    build: str
    program: Sequence[str]
    limits: Limits
    exclude: Sequence[str]


def verify(request: VerifyRequest, folder: ReportFolder, note: Callable[[str], None]) -> Outcome:
    subject = subject_of(changes_of(read_patch(request.patch), Path.cwd(), request.roots))
    due = [
        (name, check)
        for name, check, models in _LATER
        if subject.sources and (models is None or models & subject.models)
    ]
    with interruptible(), _scratch() as home:
        bench = Bench(home, request.build, request.program, folder, request.exclude)
        for notice in bench.copies.notices:
            note(notice)
        trials = Trials(bench, subject, request.limits, note)
        note("Building and running the patched code.")
        try:
            run = run_on_host(trials)
        except (FailedError, UnavailableError) as error:
            seconds, checks = None, [_objection(RESULTS, error, bench)]
        else:
            checks = [_checked(RESULTS, partial(check_results, run=run), trials)]
            seconds = None if run.exit.status is None else run.exit.seconds
        for name, check in due:
            if seconds is not None:
                note(f"Checking: {name}.")
                checks.append(_checked(name, check, trials))
            else:
                checks.append(
                    Check(name, CheckState.UNCHECKED, "it needs a patched program that runs")
                )
    if PatchModel.HMPP in subject.models:
        remedy = "no current compiler takes HMPP's; verify the patch for another model"
        checks.append(Check("directives", CheckState.UNCHECKED, remedy))
    elif not subject.models:
        remedy = "the patched files have no directive, so the checks of parallel code did not run"
        checks.append(Check(RACES, CheckState.UNCHECKED, remedy))
    return Outcome(
        subject.models, trials.original.exit.seconds, seconds, bench.threads, tuple(checks)
    )


def _checked(name: str, check: Callable[[Trials], str], trials: Trials) -> Check:
    try:
        return Check(name, CheckState.PASSED, trials.bench.shown(check(trials)))
    except (FailedError, UnavailableError) as error:
        return _objection(name, error, trials.bench)


def _objection(name: str, error: Exception, bench: Bench) -> Check:
    state = CheckState.FAILED if isinstance(error, FailedError) else CheckState.UNCHECKED
    faults = error.faults if isinstance(error, RacyError) else ()
    return Check(name, state, bench.shown(str(error)).strip(), name == RESULTS, faults)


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
