"""The members of a static library, in the format of GNU and LLVM `ar` on Linux."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

_FULL, _THIN = b"!<arch>\n", b"!<thin>\n"
_HEADER_BYTES = 60
_SYMBOLS = (b"/", b"/SYM64/")
_LONG_NAMES = b"//"


class ArchiveMember(NamedTuple):
    """One object file in a static library, with the hash of its content."""

    name: str
    digest: str | None
    """None in a thin archive, where the name is a path from the archive's folder."""


def read_members(path: Path) -> list[ArchiveMember] | None:
    """None if the file is missing, damaged or no archive."""
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            magic = file.read(len(_FULL))
            return list(_members(file, magic == _THIN)) if magic in (_FULL, _THIN) else None
    except (OSError, ValueError):
        return None


def _members(file: BinaryIO, thin: bool) -> Iterator[ArchiveMember]:
    long_names = b""
    while header := file.read(_HEADER_BYTES):
        name, size = header[:16].rstrip(), int(header[48:58])
        if header[58:] != b"`\n" or size < 0:
            raise ValueError("no member's header")
        is_stored = not thin or name == _LONG_NAMES or name in _SYMBOLS
        data = file.read(size + size % 2)[:size] if is_stored else b""
        if name == _LONG_NAMES:
            long_names = data
        elif name not in _SYMBOLS:
            if name.startswith(b"/"):
                name = long_names[int(name[1:].rstrip(b" /")) :].partition(b"\n")[0]
            digest = None if thin else hashlib.sha256(data).hexdigest()
            yield ArchiveMember(os.fsdecode(name.removesuffix(b"/")), digest)
