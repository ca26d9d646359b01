"""The check for races and lock-order faults, by ThreadSanitizer."""

import re
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hmppbuild.report.verified import describe
from hmppbuild.verify import toolchain
from hmppbuild.verify.checks.results import first_faults
from hmppbuild.verify.compare_runs import FailedError, Trials
from hmppbuild.verify.directives import OFFLOADING, UNDER_OPENMP, PatchModel
from hmppbuild.verify.host_threads import UntranslatableError, on_host_threads
from hmppbuild.verify.patched_sources import PatchedSource, switched_on
from hmppbuild.verify.patches import split_lines
from hmppbuild.verify.results import Fault
from hmppbuild.verify.sanitizers import LOCK_ORDER, RACE, read_alarms
from hmppbuild.verify.scratch_build import ScratchRun
from hmppbuild.verify.toolchain import Setup, UnavailableError

_RULES = {RACE: "data-race", LOCK_ORDER: "lock-order"}
_SCALAR_STORE = re.compile(r"(?:^|[;{(),])\s*(\w+)\s*(?:[-+*/|&^]?=(?!=)|\+\+|--)")
_INDEX_STORE = re.compile(r"\bfor\s*\(\s*(\w+)\s*=(?![^;]*\b\1\b)")
_HEADER = re.compile(r"\bfor\s*\(\s*(\w+\s+\w)?[^;]*;[^;]*;[^)]*\)")


class RacyError(FailedError):
    """The faults that ThreadSanitizer saw, those in patched files first."""

    def __init__(self, faults: tuple[Fault, ...], *, knows_changes: bool) -> None:
        patched: list[str] = []
        others: list[str] = []
        for fault in faults:
            text = describe(fault, [place.original.line for place in fault.places])
            if not knows_changes or any(
                place.original.sha256 != place.patched.sha256 for place in fault.places
            ):
                patched.append(text)
            else:
                others.append(f"{text}, in code that the patch does not change")
        super().__init__("\n".join(first_faults(patched + others)))
        self.faults = faults


def check_races(trials: Trials) -> str:
    setup = toolchain.races(trials.families, trials.bench.home, trials.subject.models)
    texts = _on_host(trials, set())
    if rewritten := texts != trials.subject.texts:
        nested = {"OMP_MAX_ACTIVE_LEVELS": "2", "OMP_NUM_THREADS": "4,2"}
        setup = replace(setup, settings={**setup.settings, **nested})
    run = _watched(trials, setup, texts)
    faults = first = _faults(run, trials)
    if PatchModel.OPENACC in trials.subject.models and (scalars := _scalars(faults, trials)):
        # A shared index makes other accesses race. Those that still do without it are real.
        with suppress(UnavailableError):
            run = _watched(trials, setup, _on_host(trials, scalars))
        faults = _faults(run, trials)
        # An inner loop sets its index first. Any other scalar may carry a value between iterations.
        doubtful = scalars - _scalars(first, trials, _INDEX_STORE)
        if doubtful := _scalars(faults, trials) if faults else doubtful:
            names = ", ".join(sorted({f"`{name}`" for _, _, name in doubtful}))
            raise UnavailableError(
                f"the iterations all write {names}, of which OpenACC gives each gang one copy; "
                "name each in a `private` or `reduction` clause"
            )
    if faults:
        is_plain = not any(source.is_template for source in trials.subject.sources)
        raise RacyError(faults, knows_changes=is_plain and bool(trials.subject.changes))
    # A thread that is never joined is no fault of the patch.
    if kinds := {alarm.kind for alarm in read_alarms(run.log or "")} - {"thread"}:
        raise UnavailableError(
            f"ThreadSanitizer reports {', '.join(sorted(kinds))}, but no race at a line of the "
            "project; run the program under it yourself to see more"
        )
    if ending := trials.ending(run):
        raise UnavailableError(f"under ThreadSanitizer, {ending}")
    lines = ["ThreadSanitizer saw no race and no lock-order fault on 4 threads"]
    if rewritten:
        lines.append("for this, the offloaded loops ran as `parallel` loops on the host")
    return "\n".join([*lines, *_blind_spots(trials.subject.sources)])


def _on_host(trials: Trials, scalars: Set[tuple[Path, int, str]]) -> dict[Path, str | None]:
    """This build has OpenMP on, so the directives of the models that are off have to go."""
    texts, models = trials.subject.texts, trials.subject.models
    models |= switched_on(trials.host_build.entries) | (
        UNDER_OPENMP if models & UNDER_OPENMP else set()
    )
    for file, source in _directed(trials).items():
        own = {(line, name) for where, line, name in scalars if where == file}
        try:
            text = on_host_threads(source.change.after or "", source.form, own, models)
            texts |= {file: text} if text != source.change.after else {}
        except UntranslatableError as error:
            raise UnavailableError(
                f"in {file}, {error}, which we cannot put on host threads; "
                "use one combined directive for each loop"
            ) from None
    return texts


def _directed(trials: Trials) -> dict[Path, PatchedSource]:
    return {each.change.file: each for each in (*trials.directed, *trials.subject.sources)}


def _watched(trials: Trials, setup: Setup, texts: Mapping[Path, str | None]) -> ScratchRun:
    if failure := trials.build(setup, texts).failure:
        raise UnavailableError(f"the build with ThreadSanitizer fails\n{failure}")
    return trials.run(setup)


def _faults(run: ScratchRun, trials: Trials) -> tuple[Fault, ...]:
    """One for each set of lines, in their order."""
    faults: dict[tuple[str, tuple[tuple[str, int], ...]], Fault] = {}
    for alarm in read_alarms(run.log or ""):
        places = {place for event in alarm.events if (place := trials.place_of(event))}
        if alarm.kind in _RULES and places:
            ordered = sorted(places, key=lambda p: (p.action == "read", p.file, p.patched.line))
            key = (alarm.kind, tuple(sorted({(p.file, p.patched.line) for p in places})))
            faults.setdefault(key, Fault(_RULES[alarm.kind], tuple(ordered)))
    return tuple(faults[key] for key in sorted(faults))


def _scalars(
    faults: Iterable[Fault], trials: Trials, store: re.Pattern[str] = _SCALAR_STORE
) -> set[tuple[Path, int, str]]:
    """The plain variables that racing lines of the patched files assign to."""
    writes = {(p.file, p.patched.line) for f in faults for p in f.places if p.action == "write"}
    return {
        (file, number, name)
        for file, source in _directed(trials).items()
        for number, line in enumerate(split_lines(source.change.after or ""), 1)
        if (str(trials.bench.copies.origin / file), number) in writes
        for name in store.findall(_without_own_index(line, number, source))
    }


def _without_own_index(line: str, number: int, source: PatchedSource) -> str:
    """A loop's index is private if its header declares it, or a directive governs the loop."""
    is_governed = any(each.last == number - 1 for each in source.directives)
    line = _HEADER.sub(";", line, count=1) if is_governed else line
    return _HEADER.sub(lambda header: ";" if header[1] else header[0], line)


def _blind_spots(sources: Iterable[PatchedSource]) -> Iterator[str]:
    found = [each for source in sources for each in source.directives]
    words = [set(each.directive.words) for each in found]
    if any("simd" in each for each in words):
        yield "it cannot see between the lanes of a `simd` loop"
    blocks = (each for each in found if each.model in OFFLOADING and not each.directive.needs_loop)
    if any({"parallel", "teams"} & set(each.directive.words) for each in blocks):
        yield (
            "it ran the parts of a `teams` or `acc parallel` region one after another, but on a "
            "GPU no gang waits for the others, and each runs the code between the loops"
        )
    if any("teams" in each for each in words) and any("critical" in each for each in words):
        yield "on a GPU, `critical` keeps out only the threads of one team"
