"""Writes that a reader sees whole or not at all, and locks between writers."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hmppbuild.store.temp_names import has_ended, is_older, own_name, owned

# Another host's claim is given up for dead after this long.
_CLAIM_SECONDS = 15 * 60


def write_atomically(
    path: Path, data: bytes, *, executable: bool = False, durable: bool = False
) -> None:
    """Replace `path`, making its folder if need be. Safe without a lock, also between hosts.

    `durable` is for what nothing can rebuild: it is on the disk before this returns.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(own_name("tmp"))
    try:
        temporary.write_bytes(data)
        if executable:
            temporary.chmod(0o755)
        if durable:
            _flush(temporary)
        temporary.replace(path)
    except BaseException as error:
        with suppress(OSError):
            temporary.unlink()
        if isinstance(error, OSError) and error.errno:
            # A failed `write` names no file, and the temporary one would mean nothing to the user.
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    if durable:
        # Not every file system can flush a folder.
        with suppress(OSError):
            _flush(path.parent)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def locked(path: Path, *, strictly: bool = False) -> Iterator[None]:
    """Hold the lock file `path`. The kernel frees it when its holder dies, however that happens.

    Some cluster file systems have no locks. The renames alone then keep each file whole, and only
    those who ask `strictly` still take turns.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        if _took_lock(file.fileno()) or not strictly:
            yield
        else:
            with _claimed(path):
                yield


def _took_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    except OSError:
        return False
    return True


@contextmanager
def _claimed(path: Path) -> Iterator[None]:
    """Each puts down a claim and only then looks for others, so of two at least one steps back."""
    claim = path.with_name(own_name(path.name))
    try:
        claim.touch()
        while _has_rivals(claim, path.name):
            claim.unlink(missing_ok=True)
            time.sleep(0.05 + os.urandom(1)[0] / 1000)
            claim.touch()
        yield
    finally:
        claim.unlink(missing_ok=True)


def _has_rivals(claim: Path, kind: str) -> bool:
    for other in owned(claim.parent, kind):
        if other != claim:
            if not (has_ended(other) or is_older(other, _CLAIM_SECONDS)):
                return True
            other.unlink(missing_ok=True)
    return False
