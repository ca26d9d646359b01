"""Runs a build or a program out of sight, with a time limit, and leaves none of it running."""

import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

_GRACE_SECONDS = 2
_POLL_SECONDS = 0.05
_CHUNK = 1 << 16


@dataclass(frozen=True, slots=True)
class ProcessExit:
    """How a build or a program ended under a time limit, and how long it ran."""

    status: int | None
    """As a shell gives it. None if the time limit ended it."""
    seconds: float


class Input:
    """Gives every run our standard input. It is read only as far as a program asks for it."""

    def __init__(self, spool: Path, source: int | None) -> None:
        self._spool, self._source = spool, source
        spool.touch()

    @contextmanager
    def opened(self) -> Iterator[int]:
        reading, writing = os.pipe()
        ended = threading.Event()
        feeder = threading.Thread(target=self._feed, args=(writing, ended), daemon=True)
        feeder.start()
        try:
            yield reading
        finally:
            ended.set()
            os.close(reading)
            feeder.join(_GRACE_SECONDS)

    def _feed(self, writing: int, ended: threading.Event) -> None:
        with suppress(OSError), open(writing, "wb") as pipe, self._spool.open("r+b") as spool:
            while not ended.is_set():
                if not (chunk := spool.read(_CHUNK)):
                    if self._source is None:
                        return
                    if not select.select([self._source], [], [], _POLL_SECONDS)[0]:
                        continue
                    if not (chunk := os.read(self._source, _CHUNK)):
                        self._source = None
                    spool.write(chunk)
                pipe.write(chunk)
                pipe.flush()


def execute(
    command: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    outputs: tuple[Path, Path],
    stdin: int = subprocess.DEVNULL,
    limit: float | None = None,
) -> ProcessExit:
    """`outputs` take standard output and standard error. Raises `OSError` if it cannot start."""
    start = time.monotonic()
    with outputs[0].open("ab") as out, outputs[1].open("ab") as err:
        child = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=stdin,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
    # `wait` with a timeout polls, which would blur the time.
    waiter = threading.Thread(target=child.wait, daemon=True)
    try:
        waiter.start()
        waiter.join(limit)
        code, seconds = child.returncode, time.monotonic() - start
    finally:
        # `mpirun` needs the first signal to end its ranks, which have groups of their own.
        for number in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                os.killpg(child.pid, number)
                child.wait(_GRACE_SECONDS)
    return ProcessExit(code if code is None or code >= 0 else 128 - code, seconds)


@contextmanager
def interruptible() -> Iterator[None]:
    """Makes a hang-up or `kill` unwind as Ctrl-C does, so that children and copies go."""

    def leave(number: int, _frame: object) -> None:
        raise SystemExit(128 + number)

    stops = (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
    caught = [number for number in stops if signal.getsignal(number) == signal.SIG_DFL]
    for number in caught:
        signal.signal(number, leave)
    try:
        yield
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)
