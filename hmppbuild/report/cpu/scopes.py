"""Spells a stack as a path of scopes, with the loops that stand around each call."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from hmppbuild.profile.cpu.inclusive import Lines
from hmppbuild.profile.cpu.model import UNKNOWN_CALLERS, ProfiledFunction, Stack
from hmppbuild.report.cpu.branches import PathBranch
from hmppbuild.report.cpu.entries import ScopeEntry, ScopeKind, WaitKind
from hmppbuild.report.cpu.outline import Outline


class CallStep(NamedTuple):
    """A tuple, since paths of these are hashed by the million."""

    scope: int
    call_file: str | None = None
    call_line: int | None = None


class Scopes:
    """Numbers the scopes as they are met."""

    def __init__(self, outline: Outline, root: str) -> None:
        self._outline = outline
        self._numbers: dict[ScopeEntry, int] = {}
        self._root = self.number(ScopeEntry(ScopeKind.GROUP, root))
        self._others = self.number(ScopeEntry(ScopeKind.GROUP, "(others)"))
        self.function = cache(self._function)
        self._loop = cache(self._loop_step)

    def all(self) -> tuple[ScopeEntry, ...]:
        return tuple(self._numbers)

    def path(self, stack: Stack, wait: WaitKind | None = None) -> Iterator[CallStep]:
        """`wait` is what the last frame waits for."""
        site: tuple[str | None, int | None] = (None, None)
        for index, frame in enumerate(stack, 1):
            waits = wait if index == len(stack) else None
            yield CallStep(self.function(frame.function, frame.inlined, waits), *site)
            yield from map(self._loop, self._outline.loops_at(frame.file, frame.line))
            site = self.site(frame.file, frame.line)

    def step_of(self, branch: PathBranch[CallStep]) -> CallStep:
        return branch.step or CallStep(self._root if branch.parent < 0 else self._others)

    def site(self, file: str | None, line: int) -> tuple[str | None, int | None]:
        return (self._outline.paths.shown(file), line) if file and line else (None, None)

    def _function(self, function: ProfiledFunction, inlined: bool, wait: WaitKind | None) -> int:
        if function == UNKNOWN_CALLERS:
            return self.number(ScopeEntry(ScopeKind.GROUP, function.name))
        kind = ScopeKind.INLINED if inlined else ScopeKind.FUNCTION
        if function.file is None:
            return self.number(ScopeEntry(kind, function.name, library=function.module, wait=wait))
        found = self._outline.function_named(function.file, function.name)
        file = self._outline.paths.shown(function.file)
        return self.number(ScopeEntry(kind, function.name, file, found.line if found else None))

    def _loop_step(self, lines: Lines) -> CallStep:
        header = self._outline.loops[lines].header
        file = self._outline.paths.shown(lines.file)
        return CallStep(self.number(ScopeEntry(ScopeKind.LOOP, header, file, lines.first)))

    def number(self, scope: ScopeEntry) -> int:
        return self._numbers.setdefault(scope, len(self._numbers))
