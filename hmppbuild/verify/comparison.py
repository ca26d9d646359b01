"""Compares what two runs left behind, token by token, with a tolerance for numbers."""

import filecmp
import re
from collections.abc import Generator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain, repeat, zip_longest
from mmap import ACCESS_READ, mmap
from pathlib import Path

STDOUT, STDERR = "standard output", "standard error"
# Fortran writes 1.0D+00, and 1.0+100 once the exponent has three digits.
_TOKEN = re.compile(
    r"""(?P<number>[-+]?(?:\d+\.\d*|\.\d+)(?:[edq][-+]?\d{1,4}(?!\d)|[-+]\d{3}(?![\d.]))?
                  |[-+]?\d+(?:e[-+]\d{1,4}(?!\d))?)
        |(?P<special>[-+]?(?:nan|inf(?:inity)?)\b)
        |[^\W\d]\w*|\S""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_FEWEST_DIGITS = 4
_DIGITS_OF_G = 6
"""C's `%g` prints that many, less the zeros at the end."""
_SNIFFED_BYTES = 8192
_STAMP_BYTES = 32
_LONGEST_QUOTE = 100


@dataclass(frozen=True, slots=True)
class Tolerance:
    """What may differ."""

    relative: float = 1e-6
    absolute: float = 0.0
    ignored: tuple[re.Pattern[str], ...] = ()
    """Lines, and names of files, that are left out."""


@dataclass(slots=True)
class Comparison:
    """What was found, and how much was compared."""

    difference: str | None = None
    """The first one."""
    line: str = ""
    """The original's line in which that is."""
    pair: tuple[Decimal, Decimal] | None = None
    """The two numbers, if it is between numbers."""
    outputs: list[str] = field(default_factory=list)
    """The names of those in which something was compared."""
    numbers: int = 0
    words: int = 0
    binaries: int = 0
    """Whole files that are no text."""
    non_finite: int = 0
    largest: float = 0.0
    """The largest relative difference that was let pass."""
    ignored: int = 0
    """Lines."""
    ignored_files: list[str] = field(default_factory=list)
    unsteady: list[str] = field(default_factory=list)
    """What was left out because two runs of the original disagree on it."""

    @property
    def is_empty(self) -> bool:
        """Labels prove nothing once the numbers beside them are left out, or are all NaN."""
        lost = self.unsteady or self.ignored or self.ignored_files or self.non_finite
        return not (self.numbers or self.binaries or (self.words and not lost))


def compare(
    original: Mapping[str, Path],
    patched: Mapping[str, Path],
    tolerance: Tolerance,
    again: Mapping[str, Path] | None = None,
) -> Comparison:
    """Outputs go by name. `again` is a second run of the original."""
    result = Comparison()
    again = original if again is None else again
    for name in {**original, **patched}:
        if name not in (STDOUT, STDERR) and any(p.search(name) for p in tolerance.ignored):
            result.ignored_files.append(name)
        elif (name in original) != (name in again):
            result.unsteady.append(name)
        elif name not in original and _is_renamed(name, original, again):
            continue
        elif name not in original or name not in patched:
            who = "original" if name in original else "patched"
            result.difference = f"only the {who} program writes {name}"
        else:
            before = result.numbers + result.words + result.binaries
            _compare_files(name, (original[name], patched[name], again[name]), tolerance, result)
            if result.numbers + result.words + result.binaries > before:
                result.outputs.append(name)
        if result.difference:
            break
    return result


def _is_renamed(name: str, original: Mapping[str, Path], again: Mapping[str, Path]) -> bool:
    """Whether it is a file whose name holds a date or a process's number."""
    shapes = {re.sub(r"\d+", "0", other) for other in original.keys() - again.keys()}
    return re.sub(r"\d+", "0", name) in shapes


def _compare_files(
    name: str, files: tuple[Path, Path, Path], tolerance: Tolerance, result: Comparison
) -> None:
    if any(map(_is_binary, files)):
        filecmp.clear_cache()
        if filecmp.cmp(files[0], files[1], shallow=False):
            result.binaries += 1
        elif _differs_where_steady(files):
            result.difference = f"{name} differs; it is no text, so no tolerance applies"
        else:
            result.unsteady.append(name)
        return
    with (
        closing(_lines(files[0], tolerance, result)) as old,
        closing(_lines(files[1], tolerance, Comparison())) as new,
        closing(_lines(files[2], tolerance, Comparison())) as twin,
    ):
        twins = chain(twin, repeat((0, "")))
        for ours, theirs in zip_longest(old, new):
            if ours is None or theirs is None:
                who, (number, text) = ("original", ours) if ours else ("patched", theirs)
                result.difference = f"{name}: only the {who} has line {number}, {_quote(text)}"
            elif fault := _compare_line(name, ours, theirs[1], next(twins)[1], tolerance, result):
                result.line = ours[1]
                result.difference = (
                    f"{name}, line {ours[0]}: {fault}\n"
                    f"original: {_quote(ours[1])}\npatched:  {_quote(theirs[1])}"
                )
            if result.difference:
                return


def _differs_where_steady(files: tuple[Path, Path, Path]) -> bool:
    """A time stamp excuses its own bytes and their neighbours, whose digits may yet roll over."""
    size, patched, again = (path.stat().st_size for path in files)
    if size != patched or size != again:
        return size == again
    with ExitStack() as stack:
        old, new, twin = (
            stack.enter_context(
                mmap(stack.enter_context(path.open("rb")).fileno(), 0, access=ACCESS_READ)
            )
            for path in files
        )
        for start in range(0, size, _STAMP_BYTES):
            block = slice(start, start + _STAMP_BYTES)
            near = slice(max(0, start - _STAMP_BYTES), start + 2 * _STAMP_BYTES)
            if old[block] != new[block] and old[near] == twin[near]:
                return True
    return False


def _is_binary(path: Path) -> bool:
    with path.open("rb") as file:
        return b"\0" in file.read(_SNIFFED_BYTES)


def _lines(
    path: Path, tolerance: Tolerance, result: Comparison
) -> Generator[tuple[int, str], None, None]:
    with path.open(encoding="utf-8", errors="surrogateescape") as file:
        for number, text in enumerate(file, 1):
            if any(pattern.search(text) for pattern in tolerance.ignored):
                result.ignored += 1
            elif text.strip():
                yield number, text.strip()


def _compare_line(
    name: str, line: tuple[int, str], new: str, twin: str, tolerance: Tolerance, result: Comparison
) -> str | None:
    number, old = line
    ours = list(_TOKEN.finditer(old))
    theirs = ours if new == old else list(_TOKEN.finditer(new))
    twins = ours if twin == old else list(_TOKEN.finditer(twin))
    if len(twins) != len(ours):
        # A line that the second run lacks is no excuse for the patched one.
        if twin and _words(twins) == _words(ours):
            result.unsteady.append(f"{name}, line {number}: {_quote(old)}")
            return None
        twins = ours
    if len(theirs) != len(ours):
        return "the text differs"
    unsteady = False
    for one, other, same in zip(ours, theirs, twins, strict=True):
        if _distance(one, same, tolerance) is None:
            unsteady = True
        elif (distance := _distance(one, other, tolerance)) is None:
            if one.lastgroup == other.lastgroup == "number":
                result.pair = _value(one[0]), _value(other[0])
            return f"`{one[0]}` became `{other[0]}`"
        else:
            result.largest = max(result.largest, distance)
            result.numbers += one.lastgroup == "number"
            result.non_finite += one.lastgroup == "special"
            result.words += one.lastgroup is None
    if unsteady:
        result.unsteady.append(f"{name}, line {number}: {_quote(old)}")
    return None


def _words(tokens: Sequence[re.Match[str]]) -> list[str]:
    return [token[0] for token in tokens if token[0].isalpha()]


def _distance(one: re.Match[str], other: re.Match[str], tolerance: Tolerance) -> float | None:
    """The relative difference, or None if the tokens do not agree."""
    if one[0] == other[0]:
        return 0.0
    if one.lastgroup == other.lastgroup == "special":
        return 0.0 if str(float(one[0])) == str(float(other[0])) else None
    if not one.lastgroup == other.lastgroup == "number":
        return None
    first, second = _value(one[0]), _value(other[0])
    if first == second:
        return 0.0
    if one[0].lstrip("+-").isdigit() and other[0].lstrip("+-").isdigit():
        return None
    gap, size = abs(first - second), max(abs(first), abs(second))
    allowed = Decimal(tolerance.absolute) + Decimal(tolerance.relative) * size
    # Values that agree may still round apart. With few digits, that would excuse real faults.
    finer, coarser = sorted((first.as_tuple(), second.as_tuple()), key=lambda n: int(n.exponent))
    digits = min(len(finer.digits), len(coarser.digits))
    if tolerance.relative and (digits >= _FEWEST_DIGITS or len(finer.digits) >= _DIGITS_OF_G):
        allowed = max(allowed, Decimal(1).scaleb(int(finer.exponent)))
    return float(gap / size) if gap <= allowed else None


def _value(token: str) -> Decimal:
    return Decimal(re.sub(r"[dDqQ]|(?<=[\d.])(?=[-+])", "e", token))


def _quote(text: str) -> str:
    return f"`{text[:_LONGEST_QUOTE]}`" + ("..." if len(text) > _LONGEST_QUOTE else "")
