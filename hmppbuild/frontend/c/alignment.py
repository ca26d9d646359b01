"""Matches a stretch of the user's tokens with what the preprocessor made of it.

The preprocessor is not run again. The saved text is taken as a pattern, in which a name
that is gone from the output, with its arguments if it has any, stands for any run of tokens. A
wrong match can only misplace a span: the IR's meaning does not depend on it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

_OPENERS = frozenset("([{")
_CLOSERS = frozenset(")]}")
_STEPS_PER_TOKEN = 60


class TokenOrigin(NamedTuple):
    """The saved tokens that a preprocessed token comes from."""

    first: int
    last: int
    macro: bool = False
    """They are the use of a macro, whose body holds the token."""
    argument: MacroArgument | None = None


@dataclass(frozen=True, slots=True, eq=False)
class MacroArgument:
    """One of the copies that a macro makes of an argument."""

    use: TokenOrigin
    depth: int


class _Use(NamedTuple):
    """A macro's use and its expansion, as half-open ranges."""

    start: int
    end: int
    out_start: int
    out_end: int


class _ExhaustedError(Exception):
    pass


def align(
    saved: Sequence[str], start: int, end: int, output: list[str]
) -> list[TokenOrigin | None]:
    """Return the origin in `saved[start:end]` of each token of `output`, or None if not found."""
    aligner = _Aligner(saved, output, _STEPS_PER_TOKEN * (len(output) + end - start))
    try:
        # A macro seldom expands to its own name, and more seldom to unbalanced brackets.
        for doubts, balanced in ((0, True), (1, True), (0, False), (4, True), (4, False)):
            search = _Search(aligner, end, len(output), balanced, is_prefix=False)
            if (uses := search.match(start, 0, doubts)) is not None:
                aligner.record(start, end, 0, uses, None)
                break
    except (_ExhaustedError, RecursionError):
        pass
    return aligner.origins


def enclosing(first: TokenOrigin, last: TokenOrigin) -> TokenOrigin:
    """Return the smallest stretch of saved text that holds all from one token to another."""
    while first.argument is not last.argument:
        if first.argument and (not last.argument or first.argument.depth >= last.argument.depth):
            first = first.argument.use
        elif last.argument:
            last = last.argument.use
    is_macro = first.macro and first.first == last.first
    return TokenOrigin(min(first.first, last.first), max(first.last, last.last), is_macro)


class _Aligner:
    def __init__(self, saved: Sequence[str], output: list[str], steps: int) -> None:
        self.saved = saved
        self.output = output
        self.present = set(output)
        self.origins: list[TokenOrigin | None] = [None] * len(output)
        self.closers: dict[int, int] = {}
        self._steps = steps
        opened = []
        for index, value in enumerate(output):
            if value in _OPENERS:
                opened.append(index)
            elif value in _CLOSERS and opened:
                self.closers[opened.pop()] = index

    def spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise _ExhaustedError

    def arguments(self, opener: int, end: int) -> list[tuple[int, int]]:
        """Return the ranges between the commas of a saved list; none unless it opens and closes."""
        if opener >= end or self.saved[opener] != "(":
            return []
        found, start, depth = [], opener + 1, 0
        for index in range(opener, end):
            self.spend(1)
            value = self.saved[index]
            depth += (value == "(") - (value == ")")
            if depth == 0 or (depth == 1 and value == ","):
                found.append((start, index))
                start = index + 1
                if depth == 0:
                    return found
        return []

    def record(
        self, start: int, end: int, at: int, uses: list[_Use], argument: MacroArgument | None
    ) -> int:
        """Set the origins for a match, and return where it ends in the output."""
        for use in [*reversed(uses), None]:
            for index in range(start, use.start if use else end):
                self.origins[at] = TokenOrigin(index, index, False, argument)
                at += 1
            if use:
                origin = TokenOrigin(use.start, use.end - 1, True, argument)
                self.origins[at : use.out_end] = [origin] * (use.out_end - at)
                start, at = use.end, use.out_end
        for use in uses:
            if use.out_end > use.out_start and (made := self.origins[use.out_start]):
                self._find_arguments(use, use.start + 1, made)
        return at

    def _find_arguments(self, use: _Use, opener: int, origin: TokenOrigin) -> None:
        depth = origin.argument.depth + 1 if origin.argument else 1
        arguments = self.arguments(opener, use.end)
        for start, end in sorted(arguments, key=lambda ends: ends[0] - ends[1]):
            if start == end:
                continue
            head = self.saved[start]
            if head not in self.present:
                # Where an inner macro's expansion starts is unknown, but its arguments may show.
                self._find_arguments(use, start + 1, origin)
                continue
            self.spend((use.out_end - use.out_start) // 8)
            search = _Search(self, end, use.out_end, balanced=True, is_prefix=True)
            for at in range(use.out_start, use.out_end):
                if self.output[at] == head and self.origins[at] is origin:
                    uses = search.match(start, at, 0)
                    if uses is not None:
                        self.record(start, end, at, uses, MacroArgument(origin, depth))


class _Search:
    def __init__(
        self, aligner: _Aligner, end: int, out_end: int, balanced: bool, is_prefix: bool
    ) -> None:
        self._aligner = aligner
        self._end = end
        self._out_end = out_end
        self._balanced = balanced
        self._is_prefix = is_prefix
        self._failed: set[tuple[int, int, int]] = set()

    def match(self, start: int, at: int, doubts: int) -> list[_Use] | None:
        """Return the uses of macros, last first. `doubts` of them may have names that survive."""
        if (start, at, doubts) in self._failed:
            return None
        aligner = self._aligner
        saved, output = aligner.saved, aligner.output
        same, most = 0, min(self._end - start, self._out_end - at)
        while same < most and saved[start + same] == output[at + same]:
            same += 1
        aligner.spend(same + 1)
        if start + same == self._end and (self._is_prefix or at + same == self._out_end):
            return []
        for name in range(min(start + same, self._end - 1), start - 1, -1):
            left = doubts - (saved[name] in aligner.present)
            if left >= 0 and saved[name].isidentifier():
                for use in self._uses(name, at + name - start):
                    if (uses := self.match(use.end, use.out_end, left)) is not None:
                        uses.append(use)
                        return uses
        self._failed.add((start, at, doubts))
        return None

    def _uses(self, name: int, at: int) -> Iterator[_Use]:
        """Yield the ways to read a name as a macro, the likeliest first."""
        output = self._aligner.output
        arguments = self._aligner.arguments(name + 1, self._end)
        if arguments:
            if at + 1 < self._out_end and output[at].isidentifier() and output[at + 1] == "(":
                yield _Use(name, name + 1, at, at + 1)
            yield from self._expansions(name, arguments[-1][1] + 1, at)
        yield from self._expansions(name, name + 1, at)

    def _expansions(self, start: int, end: int, at: int) -> Iterator[_Use]:
        aligner = self._aligner
        output = aligner.output
        following = aligner.saved[end] if end < self._end else ""
        stop = at
        while stop < self._out_end:
            aligner.spend(1)
            if self._balanced and output[stop] in _CLOSERS:
                break
            if self._balanced and output[stop] in _OPENERS:
                stop = aligner.closers.get(stop, self._out_end)
            stop += 1
            if stop > self._out_end:
                break
            value = output[stop] if stop < self._out_end else ""
            # Nothing tells where one of two macros in a row ends, but not before a bracket.
            if value == following or (
                value not in ("(", "[") and (not following or following.isidentifier())
            ):
                yield _Use(start, end, at, stop)
        yield _Use(start, end, at, at)
