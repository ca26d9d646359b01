"""How the report spells a file, and which files it leaves out."""

import os
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path, PurePosixPath


class Paths:
    """Spells source paths for the report, applies exclusions, and matches runs' paths to them."""

    def __init__(self, root: Path, known: Iterable[str], exclude: Sequence[str]) -> None:
        """`known` are the absolute paths that the analysis used."""
        self._root = root
        self._known = {os.path.realpath(path): path for path in sorted(known, reverse=True)}
        self._globs = [os.path.normpath(glob) for glob in exclude]
        self.shown = cache(self._shown)
        self.kept = cache(self._kept)
        self.analysed = cache(self._analysed)

    def _shown(self, path: str) -> str:
        """Relative to the root when it lies below it."""
        return _below(self._root, path) or _below(self._root.resolve(), path) or path

    def _kept(self, path: str) -> bool:
        """A glob matches a file or one of its folders, as seen from the root or from here.

        One with no slash matches a name at any depth.
        """
        shown = PurePosixPath(self.shown(path))
        for glob in self._globs:
            if "/" not in glob:
                names = list(shown.parts)
            elif glob.startswith("/"):
                names = _with_folders(path)
            else:
                names = _with_folders(str(shown))
                # So that `**/name` also matches at the top.
                names += [f"/{name}" for name in names]
                if not glob.startswith("*"):
                    names += _with_folders(os.path.relpath(path))
            if any(fnmatchcase(name, glob) for name in names):
                return False
        return True

    def _analysed(self, recorded: str) -> str:
        """The analysis's path for a file that a run names."""
        if recorded.startswith("/"):
            return self._known.get(recorded, recorded)
        # The build mapped its folders away, so only the path's end is left to go by.
        end = "/" + "/".join(part for part in recorded.split("/") if part != "..")
        matches = [path for path in self._known.values() if path.endswith(end)]
        return matches[0] if len(matches) == 1 else recorded


def _below(folder: Path, path: str) -> str | None:
    prefix = f"{folder}/".replace("//", "/")
    return path.removeprefix(prefix) if path.startswith(prefix) else None


def _with_folders(path: str) -> list[str]:
    return [path, *(str(folder) for folder in PurePosixPath(path).parents if folder.name)]
