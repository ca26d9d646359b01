"""Names for passing files that tell which process made them, so that a killed one's can go."""

import os
import re
import time
import zlib
from contextlib import suppress
from pathlib import Path

_NAME = r"\.hmpp-([0-9a-f]{8})-([0-9]{1,7})-[0-9a-f]{8}\."


def own_name(kind: str) -> str:
    """A new one at each call, unique also between hosts."""
    return f".hmpp-{_machine()}-{os.getpid()}-{os.urandom(4).hex()}.{kind}"


def owned(folder: Path, kind: str) -> list[Path]:
    """Those in `folder`, whichever process made them."""
    pattern = re.compile(_NAME + re.escape(kind))
    return [path for path in folder.glob(".hmpp-*") if pattern.fullmatch(path.name)]


def has_ended(path: Path) -> bool:
    """Whether its maker is known to be gone. Of another machine's processes nothing is known."""
    match = re.match(_NAME, path.name)
    if not match or match[1] != _machine():
        return False
    try:
        os.kill(int(match[2]), 0)
        # In a container with no init, nobody collects a killed orphan.
        return Path(f"/proc/{match[2]}/stat").read_bytes().rpartition(b") ")[2].startswith(b"Z")
    except OSError as error:
        return isinstance(error, ProcessLookupError)


def is_older(path: Path, seconds: float) -> bool:
    try:
        return time.time() - path.lstat().st_mtime > seconds
    except OSError:
        return False


def _machine() -> str:
    """The same for all processes that know each other by the same numbers."""
    place = os.uname().nodename
    with suppress(OSError):
        # Two hosts may have one name.
        place += Path("/proc/sys/kernel/random/boot_id").read_text()
        place += str(Path("/proc/self/ns/pid").readlink())
    return f"{zlib.crc32(os.fsencode(place)):08x}"
