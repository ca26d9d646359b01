"""Unit-by-unit work on all the cores that we may use."""

import ctypes
import gc
import multiprocessing
import os
import signal
import traceback
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from math import ceil
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Generic, Self, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_PR_SET_PDEATHSIG = 1
_QUOTA = Path("/sys/fs/cgroup/cpu.max")
# Our objects are many, small and long-lived. At Python's own pace, a fifth of the time would go
# into looking for cycles among them.
_COLLECTOR_THRESHOLDS = 200_000, 5, 5


def usable_cores() -> int:
    """Those that we may run on, or as many as a container's quota pays for."""
    cores = len(os.sched_getaffinity(0))
    with suppress(OSError, ValueError):
        quota, period = map(int, _QUOTA.read_text().split())
        return min(cores, ceil(quota / period))
    return cores


@contextmanager
def rare_collections() -> Iterator[None]:
    before = gc.get_threshold()
    gc.set_threshold(*_COLLECTOR_THRESHOLDS)
    try:
        yield
    finally:
        gc.set_threshold(*before)


@dataclass(eq=False, slots=True)
class _Worker:
    process: BaseProcess
    pipe: Connection
    topics: set[Hashable] = field(default_factory=set)

    def end(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


class Pool(Generic[Item, Result]):
    """Workers that run one function, and keep their memory from one batch to the next.

    They are forked when first needed, so the function may hold anything. Items and results must be
    picklable.
    """

    def __init__(self, function: Callable[[Item], Result]) -> None:
        self._function = function
        self._workers: list[_Worker] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._workers:
            self._workers.pop().end()

    def run(
        self, items: Sequence[Item], topic: Callable[[Item], Hashable] | None = None
    ) -> Iterator[tuple[int, Result | None]]:
        """Yield each item's place and result as it is ready; None if it killed its worker.

        Items are started in order, but a worker first takes those on a topic that it has had.
        What the function raises is raised here.
        """
        waiting = dict(enumerate(items))
        topics = [topic(item) for item in items] if topic else []
        everything = deque(waiting)
        familiar = {
            worker: deque(place for place, each in enumerate(topics) if each in worker.topics)
            for worker in self._workers
        }
        busy: dict[object, tuple[_Worker, int]] = {}
        cores = usable_cores()

        def hand_out() -> None:
            while waiting and len(busy) < cores:
                worker = next((w for w in self._workers if w.pipe not in busy), None)
                worker = worker or self._fork()
                place = _first_waiting(familiar.get(worker, deque()), everything, waiting)
                worker.topics.update(topics[place : place + 1])
                busy[worker.pipe] = worker, place
                with suppress(OSError):
                    worker.pipe.send(waiting.pop(place))

        hand_out()
        while busy:
            worker, place = busy.pop(wait([worker.pipe for worker, _ in busy.values()])[0])
            result = self._receive(worker)
            hand_out()
            yield place, result

    def _receive(self, worker: _Worker) -> Result | None:
        result: Result
        try:
            result, error = worker.pipe.recv()
        except (EOFError, OSError):
            self._workers.remove(worker)
            worker.end()
            return None
        if error:
            raise error
        return result

    def _fork(self) -> _Worker:
        context = multiprocessing.get_context("fork")
        ours, theirs = context.Pipe()
        process = context.Process(target=self._serve, args=(theirs, os.getpid()))
        process.start()
        theirs.close()
        self._workers.append(_Worker(process, ours))
        return self._workers[-1]

    def _serve(self, pipe: Connection, parent: int) -> None:
        # Ctrl-C ends a worker without a traceback, and no worker outlives a killed report.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        # A collection would touch, and so copy, every page that is shared with the parent.
        gc.freeze()
        gc.set_threshold(*_COLLECTOR_THRESHOLDS)
        while os.getppid() == parent:
            item = pipe.recv()
            try:
                pipe.send((self._function(item), None))
            except Exception as error:
                error.add_note(traceback.format_exc())
                pipe.send((None, error))


def _first_waiting(preferred: deque[int], others: deque[int], waiting: dict[int, Item]) -> int:
    while (place := (preferred or others).popleft()) not in waiting:
        pass
    return place


def map_in_pool(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    on_crash: Callable[[Item], Result],
    weight: Callable[[Item], int] = lambda _: 0,
    advance: Callable[[], None] = lambda: None,
) -> list[Result]:
    """Return `function(item)` for each item, which must be picklable and not None.

    The heaviest are started first. One that kills its worker gives `on_crash(item)`, and costs no
    other item its result.
    """
    given = list(items)
    order = sorted(range(len(given)), key=lambda place: -weight(given[place]))
    results = {}
    with Pool[int, Result](lambda place: function(given[place])) as pool:
        for turn, result in pool.run(order):
            results[order[turn]] = on_crash(given[order[turn]]) if result is None else result
            advance()
    return [results[place] for place in range(len(given))]
