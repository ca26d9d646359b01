"""Copies of the user's folder from which nothing leads back to it.

A snapshot is taken once. Each build starts from a fresh copy of that, always at the same path, so
that a program which prints its folder prints the same every time.
"""

import os
import re
import shutil
import stat
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hmppbuild.errors import UserError

_HISTORIES = {".git", ".hg", ".svn", ".bzr", ".sconsign.dblite"}
_LARGEST_TEXT = 4 << 20
_BUILD_FILES = (".ninja", ".make", ".cmake", ".json", "Makefile", "Makefile2")
_PATH_START = r"(?:(?<![\w.~/-])|(?<=-[A-Za-z])|(?<=-isystem)|(?<=file://))"
_PROGRAM = re.compile(r"(?<![\w.~/})@$-])(?:/[\w.+-]+)+")
_HOMES = ("~", "$HOME", "${HOME}", "$(HOME)", "$ENV{HOME}")
_COPIES = 2


@dataclass(frozen=True, slots=True)
class Rules:
    """What a scratch copy leaves out, which files are sources, and which programs it replaces."""

    left_out: Callable[[Path], bool]
    is_source: Callable[[Path], bool]
    stand_in: Callable[[str], str]
    """What to run in place of a program that is named by its absolute path."""


class Copies:
    """A snapshot of the user's folder, and the fresh working copy that each build gets of it."""

    def __init__(self, origin: Path, home: Path, rules: Rules) -> None:
        self.origin, self._home, self._rules = origin, home, rules
        self._snapshot = home / "snapshot"
        name = origin.name if re.fullmatch(r"[\w.+-]+", origin.name, re.ASCII) else "project"
        # One level down, so that a write to `../x` also stays in the scratch folder.
        self.work = home / "copy" / name
        self._refreshed = 0.0
        self.notices: list[str] = []
        self.sources: list[Path] = []
        """Relative paths."""
        self._origin = re.compile(f"{_PATH_START}(?:{_spellings(origin)})(?![\\w.+-])")

    def relocated(self, text: str) -> str:
        """With the copy in place of the user's folder, and stand-ins for the compilers."""
        text = _PROGRAM.sub(lambda match: self._rules.stand_in(match[0]), text)
        return self._origin.sub(lambda _: str(self.work), text)

    def take_snapshot(self) -> None:
        entries = list(self._entries(self.origin, Path(), (self.origin,)))
        needed = _COPIES * sum(path.stat().st_size for path, _, link in entries if link is None)
        if needed > shutil.disk_usage(self._home).free:
            raise UserError(
                f"two copies of {self.origin} take {needed / 1e9:.1f} GB, which "
                f"{self._home.parent} lacks; leave data out with --exclude, or set TMPDIR."
            )
        self._snapshot.mkdir()
        for path, name, link in entries:
            if link is not None:
                (self._snapshot / name).symlink_to(link)
            elif path.is_dir():
                (self._snapshot / name).mkdir()
            else:
                self._copy_file(path, name)

    def refresh(self, texts: Mapping[Path, str | None]) -> None:
        """Make the copy anew, with these files replaced, and every source newer than its object."""
        remove_tree(self.work.parent)
        shutil.copytree(self._snapshot, self.work, symlinks=True)
        for name, text in texts.items():
            path = self.work / name
            if text is None:
                path.unlink(missing_ok=True)
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(os.fsencode(self.relocated(os.fsdecode(text.encode("latin-1")))))
        now = time.time() - 1
        self._refreshed = now + 0.5
        for name in self.sources:
            with suppress(FileNotFoundError):
                os.utime(self.work / name, (now, now))

    def is_built(self, name: Path) -> bool:
        """Whether the build has written a file, since `refresh`."""
        return (self.work / name).stat().st_mtime > self._refreshed

    def stamps(self) -> dict[Path, tuple[int, int, int]]:
        """Changes for each file that is written."""
        found = {}
        for folder, _, names in os.walk(self.work.parent):
            for path in (Path(folder, name) for name in names):
                if stat.S_ISREG((status := path.lstat()).st_mode):
                    found[path] = (status.st_ino, status.st_mtime_ns, status.st_size)
        return found

    def _entries(
        self, folder: Path, name: Path, within: tuple[Path, ...]
    ) -> Iterator[tuple[Path, Path, str | None]]:
        """Each file's path, its name in the copy, and where it leads if it is to be a link."""
        for path in sorted(folder.iterdir()):
            own, real = name / path.name, Path(os.path.realpath(path))
            if path.name in _HISTORIES or real == self._home or self._rules.left_out(path):
                continue
            if path.is_symlink() and real.is_relative_to(self.origin):
                yield path, own, os.path.relpath(real, self.origin / name)
            elif path.is_symlink() and os.path.exists(real) and real.is_char_device():  # noqa: PTH110
                yield path, own, str(real)
            elif not os.access(real, os.R_OK) or not (real.is_dir() or real.is_file()):
                self.notices.append(f"{own} is no file that can be read, and was not copied.")
            elif real.is_file():
                yield path, own, None
            elif any(outer.is_relative_to(real) for outer in (*within, self._home)):
                self.notices.append(f"{own} leads to a folder that holds it, and was not copied.")
            elif (home := _configured_in(path)) and home != real:
                self.notices.append(f"{own} was configured as {home}, and was not copied.")
            else:
                yield path, own, None
                yield from self._entries(path, own, (*within, real))

    def _copy_file(self, path: Path, name: Path) -> None:
        copy, status = self._snapshot / name, path.stat()
        shutil.copyfile(path, copy)
        if status.st_size <= _LARGEST_TEXT or path.name.endswith(_BUILD_FILES):
            data = copy.read_bytes()
            if (
                b"\0" not in data
                and (new := os.fsencode(self.relocated(os.fsdecode(data)))) != data
            ):
                copy.write_bytes(new)
        copy.chmod(stat.S_IMODE(status.st_mode) & 0o777 | stat.S_IRUSR | stat.S_IWUSR)
        # An object from the future, as clocks on a cluster make them, would never be stale.
        changed = min(status.st_mtime_ns, (int(time.time()) - 3) * 10**9)
        os.utime(copy, ns=(changed, changed))
        if self._rules.is_source(name):
            self.sources.append(name)


def remove_tree(top: Path) -> None:
    """Also what a build made read-only."""
    for folder, names, _ in os.walk(top):
        for path in (Path(folder, name) for name in names):
            with suppress(OSError):
                if not path.is_symlink():
                    path.chmod(0o700)
    shutil.rmtree(top, ignore_errors=True)


def _spellings(origin: Path) -> str:
    """A pattern for the folder's path, also through links, from `$HOME`, and as Make and Ninja
    escape it."""
    names = {str(origin), os.environ.get("PWD", "")}
    for cache in (origin / "CMakeCache.txt", *origin.glob("*/CMakeCache.txt")):
        names.add(_cache_entry(cache, "CMAKE_HOME_DIRECTORY"))
    same = {name for name in names if name.startswith("/") and Path(name).resolve() == origin}
    if (home := Path(os.environ.get("HOME", ""))).is_absolute():
        homes = (home, home.resolve())
        below = {Path(n).relative_to(h) for n in same for h in homes if h in Path(n).parents}
        same |= {f"{start}/{rest}" for start in _HOMES for rest in below}
    escaped = {name.replace(" ", blank) for name in same for blank in (" ", "\\ ", "$ ")}
    return "|".join(map(re.escape, sorted(escaped, key=len, reverse=True)))


def _configured_in(folder: Path) -> Path | None:
    """A CMake build folder that was moved still builds in its old place."""
    home = _cache_entry(folder / "CMakeCache.txt", "CMAKE_CACHEFILE_DIR")
    return Path(home).resolve() if home else None


def _cache_entry(cache: Path, key: str) -> str:
    with suppress(OSError):
        if entry := re.search(f"^{key}:INTERNAL=(.*)", os.fsdecode(cache.read_bytes()), re.M):
            return entry[1]
    return ""
