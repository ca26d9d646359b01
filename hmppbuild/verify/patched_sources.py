"""What a verification is about: which sources, and in which programming model."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hmppbuild.errors import UserError
from hmppbuild.language import Language
from hmppbuild.launcher.compilers import FIXED_FORM, language_of
from hmppbuild.verify.copies import Copies
from hmppbuild.verify.directives import (
    OFFLOADING,
    UNDER_OPENMP,
    DirectiveLine,
    PatchModel,
    TextForm,
    directives_of,
    touched,
)
from hmppbuild.verify.patches import FileChange, LineOrigin, split_lines
from hmppbuild.verify.scratch_build import is_source
from hmppbuild.verify.shim import Entry

_INCLUDE = re.compile(rb"""^[ \t]*#?[ \t]*include[ \t]*["'<]([^"'>\n]+)""", re.M | re.IGNORECASE)
_PROSE = {".md", ".rst", ".txt", ".tex", ".html", ".diff", ".patch"}
_SWITCHES = {
    r"-fi?openmp(=.*)?|-qopenmp|-mp(=.*)?": UNDER_OPENMP,
    r"-fopenacc|-acc(=.*)?": {PatchModel.OPENACC},
}


@dataclass(frozen=True, slots=True)
class PatchedSource:
    """A file of C or Fortran, or a template from which the build makes one."""

    change: FileChange
    form: TextForm
    directives: tuple[DirectiveLine, ...]
    """Those that the patch adds or edits. If it touches none anywhere, all of the file's."""

    @property
    def is_template(self) -> bool:
        return not is_source(self.change.file)


@dataclass(frozen=True, slots=True)
class PatchedProject:
    """With no patch, its sources are those with directives, and it has no changes."""

    changes: tuple[FileChange, ...]
    sources: tuple[PatchedSource, ...]
    port: tuple[PatchedSource, ...] = ()
    """The offload directives that the patched build has switched on, whoever wrote them."""

    @property
    def texts(self) -> dict[Path, str | None]:
        return {change.file: change.after for change in self.changes}

    @property
    def models(self) -> frozenset[PatchModel]:
        sources = (*self.sources, *self.port)
        return frozenset(each.model for source in sources for each in source.directives)

    @property
    def is_about_offloading(self) -> bool:
        """It is a port, or a patch that adds or edits an offload directive."""
        found = (
            touched(each.change, each.form) if self.changes else each.directives
            for each in self.sources
        )
        return any(each.model in OFFLOADING for directives in found for each in directives)


def subject_of(changes: Sequence[FileChange]) -> PatchedProject:
    forms = {change: _form(change) for change in changes if _is_code(change)}
    found = {change: touched(change, form) for change, form in forms.items()}
    if not any(found.values()):
        found = {change: directives_of(change.after or "", form) for change, form in forms.items()}
    sources = tuple(
        PatchedSource(change, form, tuple(found[change])) for change, form in forms.items()
    )
    return PatchedProject(tuple(changes), sources)


def port_in(entries: Sequence[Entry], copies: Copies) -> PatchedProject:
    """The directives that a build compiles. Its own flags choose between models."""
    sources = list(directed_sources(entries, copies))
    found = PatchedProject((), tuple(sources)).models
    chosen = found & switched_on(entries)
    if not chosen & OFFLOADING and (offloads := found & OFFLOADING):
        if len(offloads) > 1:
            raise UserError(
                "the sources have both OpenACC and OpenMP target directives; "
                "choose by adding -fopenacc or -fopenmp to the flags of --build."
            )
        chosen |= offloads | (found & UNDER_OPENMP if PatchModel.TARGET in offloads else set())
    if not (chosen := chosen or found):
        raise UserError("the build compiles no directive; name the patch that is to add some.")
    kept = ((s, tuple(each for each in s.directives if each.model in chosen)) for s in sources)
    return PatchedProject((), tuple(PatchedSource(s.change, s.form, own) for s, own in kept if own))


def with_port(subject: PatchedProject, entries: Sequence[Entry], copies: Copies) -> PatchedProject:
    """Any change may break a port, so one that the build of these entries compiles counts too.

    The switch that a patch for OpenMP's threads needs turns `target` on as well.
    """
    port = []
    for model in (PatchModel.TARGET, PatchModel.OPENACC):
        is_needed = model in subject.models or (
            model is PatchModel.TARGET and PatchModel.OPENMP in subject.models
        )
        compiles = [entry for entry in entries if is_needed or model in switched_on([entry])]
        for source in directed_sources(compiles, copies):
            if own := tuple(each for each in source.directives if each.model is model):
                port.append(replace(source, directives=own))
    return replace(subject, port=tuple(port))


def switched_on(entries: Iterable[Entry]) -> set[PatchModel]:
    """By the user's own flags."""
    words = {word for entry in entries for word in entry.words}
    found = (
        models for sign, models in _SWITCHES.items() if any(re.fullmatch(sign, w) for w in words)
    )
    return set().union(*found)


def directed_sources(entries: Iterable[Entry], copies: Copies) -> Iterator[PatchedSource]:
    """The files of the build that was made last which hold directives, as it compiled them."""
    for path in sorted(_read_by(entries, copies)):
        if path.is_relative_to(copies.work) and path.is_file():
            text = path.read_bytes().decode("latin-1")
            origins = (LineOrigin(n, added=False) for n in range(1, len(split_lines(text)) + 1))
            change = FileChange(path.relative_to(copies.work), text, text, tuple(origins))
            if found := directives_of(text, form := _form(change)):
                yield PatchedSource(change, form, tuple(found))


def uncompiled(subject: PatchedProject, entries: Sequence[Entry], copies: Copies) -> list[Path]:
    """The patched sources that none of these compiles read, directly or through an include.

    A template counts as read if a file that the build has written holds directives of its models.
    """
    read = _read_by(entries, copies, [source.change.file for source in subject.sources])
    missed = [each for each in subject.sources if copies.work / each.change.file not in read]
    if any(each.is_template for each in missed):
        made = (s for s in directed_sources(entries, copies) if copies.is_built(s.change.file))
        models = PatchedProject((), tuple(made)).models
        missed = [
            each
            for each in missed
            if not (each.is_template and models.issuperset(d.model for d in each.directives))
        ]
    return sorted(each.change.file for each in missed)


def _read_by(entries: Iterable[Entry], copies: Copies, more: Collection[Path] = ()) -> set[Path]:
    known: dict[str, list[Path]] = {}
    for name in (*copies.sources, *more):
        known.setdefault(name.name, []).append(copies.work / name)
    pending = [Path(entry.source) for entry in entries]
    read = set(pending)
    for path in pending:
        for include in _INCLUDE.findall(path.read_bytes() if path.is_file() else b""):
            included = set(known.get(Path(os.fsdecode(include)).name, ())) - read
            read |= included
            pending += included
    return read


def _is_code(change: FileChange) -> bool:
    """A source by its name, or any other file that holds directives and is no manual."""
    if change.after is None or change.file.suffix.lower() in _PROSE:
        return False
    return is_source(change.file) or bool(directives_of(change.after, _form(change)))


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
