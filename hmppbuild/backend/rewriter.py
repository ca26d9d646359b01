"""The user's files, and the changes that are to be made to them."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from hmppbuild.analysis.execution.machine import Definition
from hmppbuild.backend.text.c import CCode
from hmppbuild.backend.text.diff import diff_of
from hmppbuild.backend.text.fortran import FortranCode
from hmppbuild.backend.text.layout import Line
from hmppbuild.backend.text.source import Edit, Stretch
from hmppbuild.frontend.fortran import FortranOptions
from hmppbuild.transform.refusal import Refusal

Code = CCode | FortranCode


class Layer(IntEnum):
    """The order of what surrounds one statement, from the outside in."""

    DECLARATION = 0
    COUNTER = 1
    UPDATE = 2
    REGION = 3
    KERNEL = 4


@dataclass(frozen=True, slots=True)
class Wrap:
    """New lines around a statement. Equal wraps are made once."""

    code: Code
    stretch: Stretch
    layer: Layer
    before: tuple[Line, ...] = ()
    after: tuple[Line, ...] = ()


@dataclass(frozen=True, slots=True)
class Rewrite:
    code: Code
    edit: Edit


Change = Wrap | Rewrite


class Draft:
    def __init__(
        self, root: Path, moved: Callable[[Path], Path], forms: Mapping[str, FortranOptions]
    ) -> None:
        """`moved` leads from a compiler's path to the user's. `forms` is by Fortran unit's id."""
        self._root, self._moved, self._forms = root.resolve(), moved, forms
        self._real: dict[str, Path] = {}
        self._codes: dict[Path, Code] = {}
        self._changes: dict[Change, None] = {}

    def real_path(self, file: str) -> Path:
        """Neither `patch` nor `git apply` follows a symbolic link."""
        if file not in self._real:
            self._real[file] = Path(os.path.realpath(self._moved(Path(file))))
        return self._real[file]

    def code(self, file: str, definition: Definition) -> Code:
        """The text of a file that holds some of a function."""
        return self.code_in(file, definition.unit_id)

    def code_in(self, file: str, unit_id: str) -> Code:
        path = self.real_path(file)
        if path not in self._codes:
            try:
                data = path.read_bytes()
                same = data == Path(file).read_bytes()
            except OSError as error:
                raise Refusal(
                    f"{path} cannot be read ({error.strerror})",
                    "If a `#line` directive names it, patch the file that was compiled by hand.",
                ) from error
            if not same:
                raise Refusal(f"{path} is not what was compiled", "Build again.")
            options = self._forms.get(unit_id)
            self._codes[path] = FortranCode(data, options) if options else CCode(str(path), data)
        return self._codes[path]

    def check(self, changes: Iterable[Change]) -> None:
        """Raise `Refusal` unless all can be made."""
        paths = {code: path for path, code in self._codes.items()}
        for change in changes:
            if not paths[change.code].is_relative_to(self._root):
                raise Refusal(
                    f"{paths[change.code]} would have to change, and lies outside {self._root}",
                    "Analyse a folder that holds it too.",
                )
            if isinstance(change, Wrap):
                change.code.surround(change.stretch, change.before, change.after)

    def add(self, changes: Iterable[Change]) -> None:
        """Take all or, with a `Refusal`, none."""
        changes = list(changes)
        self.check(changes)
        self._changes.update(dict.fromkeys(changes))

    def diff(self) -> bytes:
        parts = []
        for path, code in sorted(self._codes.items()):
            if changes := [change for change in self._changes if change.code is code]:
                edited = code.source.edited(_edits(code, changes))
                parts.append(diff_of(str(path.relative_to(self._root)), code.source.data, edited))
        return b"".join(parts)


def _edits(code: Code, changes: list[Change]) -> Iterator[Edit]:
    """Where several are at one offset, ends come first and from the inside, and then starts."""
    wraps: dict[Stretch, list[Wrap]] = defaultdict(list)
    for wrap in sorted((c for c in changes if isinstance(c, Wrap)), key=lambda wrap: wrap.layer):
        wraps[wrap.stretch].append(wrap)
    starts, ends = [], []
    for stretch in sorted(wraps, key=lambda stretch: (stretch.start, -stretch.end)):
        before = [line for wrap in wraps[stretch] for line in wrap.before]
        after = [line for wrap in reversed(wraps[stretch]) for line in wrap.after]
        above, below = code.surround(stretch, before, after)
        starts += above
        ends += below
    yield from reversed(ends)
    yield from starts
    yield from (change.edit for change in changes if isinstance(change, Rewrite))
