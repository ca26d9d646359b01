"""Finds the time loops around kernels, and what the host does to their data meanwhile."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from hmppbuild import ir
from hmppbuild.analysis.queries import ProgramQueries
from hmppbuild.analysis.symbolic.addresses import size_of
from hmppbuild.transform.data_region.enclosing_time_loops import drivers_of
from hmppbuild.transform.data_region.model import Activity, HostStep, Residency, Resident, Site
from hmppbuild.transform.data_region.partition import Part, PartRole, Scheduler
from hmppbuild.transform.data_region.paths import ANY, Path, Redirections

_MOST_DRIVERS = 12
_MOST_DOUBTS = 3
_TINY = 256
"""The bytes of a table of options, or the like, that a loop sets but no one would offload."""
_TELLING = (Activity.MESSAGES, Activity.INPUT_OUTPUT, Activity.UNSEEN_CALL, Activity.LOOP)


def residencies(
    study: ProgramQueries,
    kernels: Sequence[Site],
    *,
    also: Collection[tuple[str, int]] = (),
    most: int | None = _MOST_DRIVERS,
) -> tuple[Residency, ...]:
    """One for each outermost time loop that runs some of the kernels on data from outside it.

    The loops at the files and lines in `also` count as kernels too. All else is host code. Only
    the first `most` time loops are looked at.
    """
    scheduler = scheduler_for(study, kernels, also)
    found = []
    covered: set[ir.Span] = set()
    for driver in drivers_of(study, kernels)[:most]:
        if driver[1].loop.span not in covered:
            residency = _residency(driver, kernels, scheduler.parts(driver))
            if residency.arrays:
                found.append(residency)
                covered.update(loop.span for loop in scheduler.split)
    return tuple(found)


def scheduler_for(
    study: ProgramQueries, kernels: Sequence[Site], also: Collection[tuple[str, int]] = ()
) -> Scheduler:
    spans = {loop.loop.span for _, loop in kernels}
    return Scheduler(
        study, lambda loop: loop.span in spans or (loop.span.file, loop.span.line) in also
    )


def kernel_arrays(parts: Sequence[Part], kernels: Sequence[Site]) -> dict[Path, bool]:
    """What the kernels subscript, and whether one of them writes it."""
    private = {loop.loop.span: loop.judgement.clauses.private for _, loop in kernels}
    arrays: dict[Path, bool] = {}
    for part in (part for part in parts if part.role is PartRole.KERNEL):
        own = private.get(part.statement.span, ())
        for use, path in part.uses():
            variable = use.path.variable
            asked = part.statement.span in private
            if (
                use.array
                and path != ANY
                and not (variable and variable.name in own)
                and (asked or not _is_tiny(path))
            ):
                arrays[path] = arrays.get(path, False) or use.write
    return arrays


def _is_tiny(path: Path) -> bool:
    size = size_of(path.variable.type) if path.variable and not path.steps else None
    return size is not None and size <= _TINY


def _residency(driver: Site, kernels: Sequence[Site], parts: list[Part]) -> Residency:
    definition = driver[0].definition
    arrays = kernel_arrays(parts, kernels)
    names = {path: path.text(definition.unit.language) for path in arrays}
    # Pointers that were copied before the loop give one array several names.
    earlier = Redirections(definition.function.body, keep_all=True)
    hits = _Hits({path: earlier.resolve(path) for path in arrays}, earlier)
    steps: dict[int, HostStep] = {}
    doubts: dict[str, None] = {}
    for part in parts:
        uses = part.uses()
        doubts.update(part.usage.doubts)
        if any(path == ANY for _, path in uses):
            where = f"line {part.statement.span.line} of `{part.level.definition.function.name}`"
            doubts[f"{where} uses a pointer that was not followed"] = None
        if part.role is PartRole.KERNEL:
            continue
        touched = [(each, use.write) for use, path in uses for each in hits.of(path, use.deep)]
        reads = [names[each] for each, write in touched if arrays[each] and not write]
        writes = [names[each] for each, write in touched if write]
        if reads or writes:
            step = steps.get(id(part.statement)) or _step(part)
            steps[id(part.statement)] = replace(
                step,
                reads=tuple(dict.fromkeys((*step.reads, *reads))),
                writes=tuple(dict.fromkeys((*step.writes, *writes))),
                conditional=step.conditional and part.conditional,
            )
    run = {part.statement.span for part in parts if part.role is PartRole.KERNEL}
    return Residency(
        driver,
        tuple(site for site in kernels if site[1].loop.span in run),
        tuple(
            Resident(
                name, arrays[path], tuple(s for s in steps.values() if name in s.reads + s.writes)
            )
            for path, name in names.items()
        ),
        tuple(steps.values()),
        tuple(doubts)[:_MOST_DOUBTS],
    )


class _Hits:
    """Which of the kernels' arrays a use touches."""

    def __init__(self, names: dict[Path, list[Path]], earlier: Redirections) -> None:
        self._names, self._earlier = names, earlier
        self._known: dict[tuple[Path, bool], list[Path]] = {}

    def of(self, path: Path, deep: bool) -> list[Path]:
        if (path, deep) not in self._known:
            used = [each.whole for each in self._earlier.resolve(path) if each != ANY]
            self._known[path, deep] = [
                array
                for array, names in self._names.items()
                if any(each.meets(name.whole, deep) for each in used for name in names)
            ]
        return self._known[path, deep]


def _step(part: Part) -> HostStep:
    statement = part.statement
    return HostStep(
        statement,
        part.level.definition.function.name,
        next((each for each in _TELLING if each in part.usage.activities), Activity.STATEMENT),
        statement.name if isinstance(statement, ir.Call) else None,
        (),
        (),
        part.conditional,
    )
