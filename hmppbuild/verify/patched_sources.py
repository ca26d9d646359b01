"""What a patch changes: which sources, and in which programming model."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from hmppbuild.language import Language
from hmppbuild.launcher.compilers import FIXED_FORM, language_of
from hmppbuild.verify.copies import Copies
from hmppbuild.verify.directives import DirectiveLine, PatchModel, TextForm, directives_of, touched
from hmppbuild.verify.patches import FileChange
from hmppbuild.verify.scratch_build import is_source
from hmppbuild.verify.shim import Entry

_INCLUDE = re.compile(rb"""^[ \t]*#?[ \t]*include[ \t]*["'<]([^"'>\n]+)""", re.M | re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class PatchedSource:
    change: FileChange
    form: TextForm
    directives: tuple[DirectiveLine, ...]
    """Those that the patch adds or edits. If it touches none anywhere, all of the file's."""


@dataclass(frozen=True, slots=True)
class PatchedProject:
    changes: tuple[FileChange, ...]
    sources: tuple[PatchedSource, ...]

    @property
    def texts(self) -> dict[Path, str | None]:
        return {change.file: change.after for change in self.changes}

    @property
    def models(self) -> frozenset[PatchModel]:
        return frozenset(each.model for source in self.sources for each in source.directives)


def subject_of(changes: Sequence[FileChange]) -> PatchedProject:
    forms = {c: _form(c) for c in changes if c.after is not None and is_source(c.file)}
    found = {change: touched(change, form) for change, form in forms.items()}
    if not any(found.values()):
        found = {change: directives_of(change.after or "", form) for change, form in forms.items()}
    sources = tuple(
        PatchedSource(change, form, tuple(found[change])) for change, form in forms.items()
    )
    return PatchedProject(tuple(changes), sources)


def uncompiled(subject: PatchedProject, entries: Iterable[Entry], copies: Copies) -> list[Path]:
    """The patched sources that none of these compiles read, directly or through an include."""
    known: dict[str, list[Path]] = {}
    for name in (*copies.sources, *(source.change.file for source in subject.sources)):
        known.setdefault(name.name, []).append(copies.work / name)
    wanted = {copies.work / source.change.file for source in subject.sources}
    pending = [Path(entry.source) for entry in entries]
    read = set(pending)
    while pending and not wanted <= read:
        path = pending.pop()
        for include in _INCLUDE.findall(path.read_bytes() if path.is_file() else b""):
            included = set(known.get(Path(os.fsdecode(include)).name, ())) - read
            read |= included
            pending += included
    return sorted(path.relative_to(copies.work) for path in wanted - read)


def _form(change: FileChange) -> TextForm:
    language = language_of(change.file.name)
    if language is Language.FORTRAN:
        return TextForm.FIXED if change.file.suffix.lower() in FIXED_FORM else TextForm.FREE
    # An included file is in the form of the one that includes it, so only its text can tell.
    if language is None and re.search(r"(?im)^[c*]\$(omp|acc)", change.after or ""):
        return TextForm.FIXED
    if language is None and re.search(r"(?im)^\s*!\$(omp|acc)", change.after or ""):
        return TextForm.FREE
    return TextForm.C
