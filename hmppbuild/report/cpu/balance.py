"""Where ranks and threads wait, and which uneven work makes them."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping

from hmppbuild.profile.cpu.inclusive import Lines
from hmppbuild.profile.cpu.model import CpuRun, ProfiledFunction
from hmppbuild.report.cpu.contexts import CallingContext
from hmppbuild.report.cpu.entries import Balance, Imbalance, Spread, Wait, WaitKind, Worker, rounded
from hmppbuild.report.cpu.outline import Outline
from hmppbuild.report.cpu.runtimes import Waiting
from hmppbuild.report.cpu.workers import WorkerTimes, excess

_MOST_WAITS = 20
_MOST_IMBALANCES = 10
_LEAST_IMBALANCE = 0.1
_LEAST_SHARE_OF_WORK = 0.02
_CLOCKS_AGREE = 1.05
_WaitPlace = tuple[Waiting, str | None, str | None, int | None]


def balance(
    run: CpuRun, seconds: Mapping[CallingContext, float], workers: WorkerTimes, outline: Outline
) -> Balance:
    waited: dict[WaitKind, float] = defaultdict(float)
    for context, spent in seconds.items():
        if context.waiting:
            waited[context.waiting.kind] += spent
    threads = max(map(len, workers.thread_teams), default=1)
    rank_work, thread_work = (
        over(lambda context: () if context.waiting else ("work",)).get("work")
        for over in (workers.over_ranks, workers.over_threads)
    )
    owners = _Owners(seconds, outline)
    team_threads = sum(map(len, workers.thread_teams))
    imbalances = [
        owners.entry(across, owner, spread)
        for across, spreads, work, members in (
            ("ranks", workers.over_ranks(owners.of), rank_work, len(workers.ranks)),
            ("threads", workers.over_threads(owners.of), thread_work, team_threads),
        )
        for owner, spread in spreads.items()
        if work and _stands_out(spread, work, members, run.period_seconds)
    ]
    imbalances.sort(key=lambda found: (-excess(found.spread), found.file or "", found.line))
    return Balance(
        ranks=len(workers.ranks),
        processes=len(run.processes),
        threads=threads,
        rank_work=rank_work,
        thread_work=thread_work,
        mpi_seconds=rounded(waited[WaitKind.MPI]),
        barrier_seconds=rounded(waited[WaitKind.BARRIER]),
        lock_seconds=rounded(waited[WaitKind.LOCK]),
        off_cpu_seconds=_off_cpu(run, (len(workers.ranks) or 1) * threads),
        waits=_waits(seconds, workers, outline),
        imbalances=tuple(imbalances[:_MOST_IMBALANCES]),
    )


def worker_times(workers: WorkerTimes) -> tuple[Worker, ...]:
    members = workers.ranks or [member for team in workers.thread_teams for member in team]
    times = [workers.seconds(member, lambda c: (c.waiting is not None,)) for member in members]
    return tuple(
        Worker(member.label, rounded(spent.get(False, 0)), rounded(spent.get(True, 0)))
        for member, spent in zip(members, times, strict=True)
    )


def _off_cpu(run: CpuRun, threads: int) -> float | None:
    """Unknown if the CPU time shows that more ran at once than we could tell apart."""
    available = run.wall_seconds * threads
    if not available or run.cpu_seconds > _CLOCKS_AGREE * available:
        return None
    return rounded(max(0, available - run.cpu_seconds))


def _stands_out(spread: Spread, work: Spread, members: int, period: float) -> bool:
    # A count of samples varies by its square root, and the greatest of n equal counts lies about
    # sqrt(2 ln n) such errors above their mean.
    noise = (1 + math.sqrt(2 * math.log(members))) * math.sqrt(max(spread.mean, period) * period)
    least = max(noise, _LEAST_SHARE_OF_WORK * work.greatest)
    return spread.imbalance >= _LEAST_IMBALANCE and excess(spread) > least


def _waits(
    seconds: Mapping[CallingContext, float], workers: WorkerTimes, outline: Outline
) -> tuple[Wait, ...]:
    def places(context: CallingContext) -> Iterator[_WaitPlace]:
        if context.waiting and (own := context.own) and own.file:
            file = outline.paths.shown(own.file)
            yield context.waiting, own.function.name, file, own.line or None
        elif context.waiting:
            yield context.waiting, None, None, None

    waited: dict[_WaitPlace, float] = defaultdict(float)
    for context, spent in seconds.items():
        for place in places(context):
            waited[place] += spent
    spreads = workers.over_ranks(places) if waited else {}
    waits = [
        Wait(place[0].kind, place[0].call, *place[1:], rounded(spent), spreads.get(place))
        for place, spent in waited.items()
    ]
    waits.sort(key=lambda wait: (-wait.seconds, wait.file or "", wait.line or 0, wait.call))
    return tuple(waits[:_MOST_WAITS])


class _Owners:
    """Gives each piece of work to the one loop or function where the user would even it out."""

    def __init__(self, seconds: Mapping[CallingContext, float], outline: Outline) -> None:
        self._outline = outline
        self._synchronising = {
            loop
            for context in seconds
            if context.waiting
            for frame in context.frames
            for loop in outline.loops_at(frame.file, frame.line)
        }

    def of(self, context: CallingContext) -> tuple[Lines | ProfiledFunction, ...]:
        """The loop that OpenMP shares out, else the innermost nest, else the innermost function."""
        own = context.own
        if context.waiting or not own:
            return ()
        nests = [self._outline.loops_at(f.file, f.line) for f in reversed(context.frames)]
        for nest in nests:
            if shared := next(filter(self._outline.is_shared_out, nest), None):
                return (shared,)
        nest = next(filter(None, nests), ())
        found = self._outline.loops
        inner = [n for n in nest if not found[n].driver and n not in self._synchronising]
        return (next((n for n in inner if found[n].kernel), inner[0] if inner else own.function),)

    def entry(self, across: str, owner: Lines | ProfiledFunction, spread: Spread) -> Imbalance:
        file = owner.file and self._outline.paths.shown(owner.file)
        if isinstance(owner, Lines):
            function = self._outline.loops[owner].function
            return Imbalance(across, function, file, owner.first, True, spread)
        found = self._outline.function_named(owner.file or "", owner.name)
        return Imbalance(across, owner.name, file, found.line if found else 0, False, spread)
