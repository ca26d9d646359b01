"""Reads and applies unified diffs, and keeps track of where each line went.

Text is Latin-1 throughout, so that any bytes come back as they were. A hunk may have moved, but
its context must match: a directive that lands on another loop would be verified in vain.
"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hmppbuild.errors import UserError

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d{1,9}(?:,(\d{1,9}))? @@")
_UNSUPPORTED = ("GIT binary patch", "Binary files ", "rename from ", "copy from ")
_REMAKE = "make the patch again with `hmppbuild patch`, `diff -u` or `git diff --no-renames`"


@dataclass(frozen=True, slots=True)
class Hunk:
    """One `@@` block of a unified diff: its context, removed and added lines."""

    start: int
    """How many lines of the old file lie before it."""
    lines: tuple[tuple[str, str], ...]
    """Each line's mark, which is a blank, `-` or `+`, and its text."""

    def side(self, mark: str) -> list[str]:
        return [text.rstrip("\r\n") for own, text in self.lines if own in (" ", mark)]


@dataclass(frozen=True, slots=True)
class FilePatch:
    """The part of a unified diff that applies to one file."""

    old: str | None
    """None for a file that the patch makes."""
    new: str | None
    """None for one that it deletes."""
    hunks: tuple[Hunk, ...]


class LineOrigin(NamedTuple):
    """Where a line of a patched file was in the original, and whether the patch added it."""

    line: int | None
    """The old line that a new one is, or replaces."""
    added: bool


@dataclass(frozen=True, slots=True)
class FileChange:
    """A file's text before and after a patch, with a map from new lines to old."""

    file: Path
    """Relative to the folder that is copied."""
    before: str | None
    after: str | None
    origins: tuple[LineOrigin, ...]
    """One for each line of `after`."""

    def original_line(self, line: int) -> int:
        """One that replaces none stands for the next old line, as a directive does for its loop."""
        later, earlier = self.origins[line - 1 :], self.origins[: line - 1][::-1]
        return next((origin.line for origin in (*later, *earlier) if origin.line), 1)

    def added(self) -> set[int]:
        return {line for line, origin in enumerate(self.origins, 1) if origin.added}


def split_lines(text: str) -> list[str]:
    """With their ends. Unlike `str.splitlines`, it takes no form feed for one."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def read_patch(data: bytes) -> tuple[FilePatch, ...]:
    lines = split_lines(data.decode("latin-1").removeprefix("\xef\xbb\xbf"))
    files = []
    at = 0
    while at < len(lines):
        if lines[at].startswith(_UNSUPPORTED):
            raise UserError(f"line {at + 1} of the patch is no change of text; {_REMAKE}.")
        if _HUNK.match(lines[at]):
            raise UserError(f"the hunk at line {at + 1} of the patch names no file; {_REMAKE}.")
        if not _starts_file(lines, at):
            at += 1
            continue
        old, new = _name(lines[at]), _name(lines[at + 1])
        at += 2
        hunks = []
        while at < len(lines) and (header := _HUNK.match(lines[at])):
            hunk, at = _read_hunk(header, lines, at + 1)
            hunks.append(hunk)
        if not hunks or not (old or new):
            raise UserError(f"the patch has no hunk after line {at}; {_REMAKE}.")
        files.append(FilePatch(old, new, tuple(hunks)))
    if not files:
        raise UserError(f"the patch holds no unified diff, so nothing is to verify; {_REMAKE}.")
    return tuple(files)


def changes_of(patch: Sequence[FilePatch], folder: Path, roots: Sequence[Path]) -> list[FileChange]:
    """What the patch makes of the files in `folder`. Its paths start at one of `roots`."""
    faults = []
    for root in roots:
        for strip in (1, 0):
            paths = [_target(each, root, strip) for each in patch]
            if all(e.old is None or os.path.isfile(p) for e, p in zip(patch, paths, strict=True)):  # noqa: PTH113
                try:
                    return _changes(patch, paths, folder)
                except UserError as fault:
                    faults.append(fault)
    names = ", ".join(each.new or each.old or "" for each in patch)
    where = " or ".join(map(str, roots))
    missing = f"not all the patch's files ({names}) are in {where}; go to where `patch -p1` works."
    raise faults[0] if faults else UserError(missing)


def _starts_file(lines: Sequence[str], at: int) -> bool:
    return lines[at].startswith("--- ") and "".join(lines[at + 1 : at + 2]).startswith("+++ ")


def _name(line: str) -> str | None:
    name = line[4:].rstrip("\r\n").partition("\t")[0].rstrip()
    if quoted := re.fullmatch(r'"((?:[^\\]|\\[0-3][0-7]{2}|\\[abfnrtv"\\])*)"', name):
        name = quoted[1].encode("latin-1").decode("unicode_escape")
    return None if name == "/dev/null" else os.fsdecode(name.encode("latin-1"))


def _read_hunk(header: re.Match[str], lines: Sequence[str], at: int) -> tuple[Hunk, int]:
    miscounted = UserError(
        f"the hunk at line {at} of the patch is not as long as its @@ line says; {_REMAKE}."
    )
    old, new = int(header[2] or 1), int(header[3] or 1)
    start = int(header[1]) - 1 if old else int(header[1])
    body: list[tuple[str, str]] = []
    while old or new:
        if at == len(lines):
            raise miscounted
        # Editors strip the blank that marks an empty line of context.
        line = lines[at] if lines[at].rstrip("\r\n") else f" {lines[at]}"
        mark, text = line[0], line[1:].removesuffix("\n") + "\n"
        old, new, at = old - (mark != "+"), new - (mark != "-"), at + 1
        if mark not in " -+" or min(old, new) < 0:
            raise miscounted
        if at < len(lines) and lines[at].startswith("\\"):
            text, at = text[:-1], at + 1
        body.append((mark, text))
    rest = lines[at] if at < len(lines) else ""
    if rest.startswith(("+", "-")) and rest.rstrip() != "--" and not _starts_file(lines, at):
        raise miscounted
    return Hunk(max(start, 0), tuple(body)), at


def _target(patch: FilePatch, root: Path, strip: int) -> Path:
    names = [name for name in (patch.new, patch.old) if name]
    paths = [root / name.split("/", 0 if name[0] == "/" else strip)[-1] for name in names]
    # `diff -u a.c a.c.new` means the first, and `diff -u a.c.orig a.c` the second.
    return min(paths, key=lambda path: (not os.path.isfile(path), len(path.name)))  # noqa: PTH113


def _changes(patch: Sequence[FilePatch], paths: Sequence[Path], folder: Path) -> list[FileChange]:
    changes: dict[Path, FileChange] = {}
    for each, path in zip(patch, paths, strict=True):
        file = _within(path, folder)
        if file not in changes:
            text = path.read_bytes().decode("latin-1") if path.is_file() else None
            numbers = range(1, len(split_lines(text or "")) + 1)
            changes[file] = FileChange(
                file, text, text, tuple(LineOrigin(n, False) for n in numbers)
            )
        changes[file] = _applied(each, changes[file])
    return list(changes.values())


def _within(path: Path, folder: Path) -> Path:
    """Its name in the copy, where links that stay inside are kept, and the others are followed."""
    if "\0" not in str(path):
        for spelling in (os.path.realpath(path), os.path.normpath(path)):
            if Path(spelling).is_relative_to(folder):
                return Path(spelling).relative_to(folder)
    raise UserError(
        f"the patch changes {path}, and only the current folder is copied; "
        "run the command in a folder that holds the sources and the build."
    )


def _applied(patch: FilePatch, change: FileChange) -> FileChange:
    if patch.old is None and change.after:
        raise UserError(f"the patch makes {change.file}, which exists; is it applied already?")
    old = list(zip(split_lines(change.after or ""), change.origins, strict=True))
    bare = [text.rstrip("\r\n") for text, _ in old]
    new: list[tuple[str, LineOrigin]] = []
    done = drift = 0
    for number, hunk in enumerate(patch.hunks, 1):
        at = next(_places(hunk.side("-"), bare, done, hunk.start + drift), None)
        if at is None:
            if list(_places(hunk.side("+"), bare, 0, hunk.start)):
                raise UserError(
                    f"the patch is applied to {change.file} already; take it back with "
                    "`patch -R -p1`, so that there is an original to compare with."
                )
            raise UserError(f"hunk {number} does not fit {change.file}; {_REMAKE}.")
        new += old[done:at]
        done, drift = at, at - hunk.start
        replaced: list[int | None] = []
        for mark, text in hunk.lines:
            if mark == "-":
                replaced.append(old[done][1].line)
            elif mark == "+":
                new.append((text, LineOrigin(replaced[0] if replaced else None, True)))
                replaced = replaced[1:] or replaced
            else:
                new.append(old[done])
                replaced = []
            done += mark != "+"
    new += old[done:]
    texts = [text.removesuffix("\n") + "\n" for text, _ in new[:-1]] + [t for t, _ in new[-1:]]
    after = None if patch.new is None else "".join(texts)
    origins = tuple(origin for _, origin in new)[: len(split_lines(after or ""))]
    return FileChange(change.file, change.before, after, origins)


def _places(wanted: list[str], lines: list[str], first: int, expected: int) -> Iterator[int]:
    """Where `wanted` stands in `lines`, nearest first."""
    starts = range(first, len(lines) - len(wanted) + 1)
    for at in sorted(starts, key=lambda start: abs(start - expected)):
        if lines[at : at + len(wanted)] == wanted:
            yield at
