"""Signs of links that no list or record holds: a script's, or a direct call of `ld`.

Such a link leaves a program or a shared library behind. Nothing tells which objects went into it,
so one that no known link accounts for opens every object.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from hmppbuild.driver.compile_db.links import Link
from hmppbuild.store.folder import FOREIGN_MARKS, TOOL_FOLDERS
from hmppbuild.store.links import digest_of_file

_MOST_FILES = 200_000
# An ELF file's type is two bytes in either order: 2 for a program, 3 for a shared one.
_LINKED_TYPES = (b"\2\0", b"\0\2", b"\3\0", b"\0\3")


def with_unseen_links(links: Sequence[Link], folders: Iterable[Path]) -> tuple[Link, ...]:
    """The same links, unsealed if there may be others. `folders` are where the build works."""
    outputs = {link.output for link in links if link.output}
    if any(link.sealed for link in links) and _has_strays({*folders}, outputs):
        return tuple(replace(link, sealed=False) for link in links)
    return tuple(links)


def _has_strays(folders: set[Path], outputs: set[Path]) -> bool:
    starts = {path.resolve() for path in (*folders, *(output.parent for output in outputs))}
    files = list(islice(_files_below(starts), _MOST_FILES))
    if len(files) == _MOST_FILES:
        return True
    known = {output.resolve() for output in outputs}
    others = [path for path in files if _is_linked(path) and path not in known]
    # `make install` and its like leave copies.
    digests = {digest_of_file(path) for path in known} if others else set()
    return any(digest_of_file(path) not in digests for path in others)


def _files_below(starts: set[Path]) -> Iterator[Path]:
    for start in starts:
        for folder, inner, names in os.walk(start):
            if Path(folder) != start and any(name in FOREIGN_MARKS for name in (*inner, *names)):
                inner.clear()
                continue
            inner[:] = [n for n in inner if _is_searched(n) and Path(folder, n) not in starts]
            yield from (Path(folder, name) for name in names)


def _is_searched(name: str) -> bool:
    return name == ".libs" or not (name.startswith(".") or name in TOOL_FOLDERS)


def _is_linked(path: Path) -> bool:
    try:
        may_be = os.access(path, os.X_OK) or ".so" in path.name
        if not may_be or path.is_symlink() or not path.is_file():
            return False
        with path.open("rb") as file:
            head = file.read(18)
    except OSError:
        return False
    return head.startswith(b"\x7fELF") and head[16:] in _LINKED_TYPES
