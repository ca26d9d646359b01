"""Numbers as any locale or spreadsheet writes them.

Most cells can be read in one way only. `1,234` and `1.234` cannot: the file's other cells decide,
then what the figure measures, and otherwise the user must.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto
from functools import cached_property, lru_cache

_CELL = re.compile(
    r"([-+]?[.,]?\d(?:[\d.,'\u2019]| (?=\d{3}))*)([eE][-+]?\d{1,2})? ?(%|[a-zA-Zμ/]{1,14})?",
    re.ASCII,
)
_FORMS = {
    mark: re.compile(
        rf"[-+]?(?:\d*|[1-9]\d{{0,2}}([{other} '\u2019])\d{{3}}(?:\1\d{{3}})*"
        rf"|[1-9]\d?(?:{other}\d\d)+{other}\d{{3}})"
        rf"(?:[{mark}]\d*)?"
    )
    for mark, other in ((".", ","), (",", r"\."))
}
_LONGEST = 60


class NumberKind(Enum):
    """What a figure is, for a cell that nothing else explains."""

    WHOLE = auto()
    FRACTIONAL = auto()
    UNKNOWN = auto()


@dataclass(frozen=True, slots=True)
class Number:
    """A figure read from a cell of a profiler's table, with any unit written beside it."""

    value: int | float
    unit: str = ""
    rounded: bool = False
    """Written like `1.41E+15`, with fewer digits than the figure had."""


class AmbiguousError(Exception):
    """A cell such as `1,234` has two readings, and nothing in the file decides between them."""


class Numbers:
    """The numbers of one table. `cells` is read only if one of them is ambiguous.

    `localised` is for ncu, which groups digits by the locale and yet prints scaled figures with a
    point and six decimals.
    """

    def __init__(self, cells: Iterable[str], delimiter: str, *, localised: bool) -> None:
        self._cells, self._delimiter, self._localised = cells, delimiter, localised
        # Launch after launch repeats the same sizes and counts.
        self.read = lru_cache(maxsize=1 << 14)(self._read)

    def _read(self, cell: str, kind: NumberKind) -> Number | None:
        """None for text."""
        if len(cell) > _LONGEST:
            return None
        if cell.isascii() and cell.isdigit():
            return Number(int(cell))
        if not (found := _CELL.fullmatch(unicodedata.normalize("NFKC", cell))):
            return None
        digits, exponent, unit = found.groups("")
        if not (marks := _marks(digits)):
            return None
        mark = marks[0]
        if len(marks) > 1 and (sign := re.search("[.,]", digits)):
            mark = sign[0] if exponent else self._decide(sign[0], kind)
        exact = Decimal(re.sub(rf"[^-\d{mark}]", "", digits).replace(mark, ".") + exponent)
        if abs(exact) > 10**40:
            return None
        value = int(exact) if exact == exact.to_integral_value() else float(exact)
        return Number(
            value, unit, bool(exponent) and exact.as_tuple().exponent not in range(-400, 2)
        )

    def _decide(self, sign: str, kind: NumberKind) -> str:
        """The decimal mark, for a cell that has `sign` before its last three digits."""
        decimal, grouping = self._evidence
        for marks in (decimal, grouping):
            if len(marks) == 1:
                return next(iter(marks))
        if kind is NumberKind.WHOLE:
            return "," if sign == "." else "."
        if not decimal and not self._localised:
            as_written = sign == "." and (self._delimiter == "," or kind is NumberKind.FRACTIONAL)
            # Spreadsheets turn to semicolons where the comma is the decimal mark.
            if as_written or (kind is NumberKind.FRACTIONAL and self._delimiter == ";"):
                return sign
        raise AmbiguousError

    @cached_property
    def _evidence(self) -> tuple[set[str], set[str]]:
        """The decimal marks that unambiguous cells imply: all of them, and those with groups."""
        decimal, grouping = set(), set()
        for cell in {cell for cell in self._cells if "." in cell or "," in cell}:
            found = len(cell) <= _LONGEST and _CELL.fullmatch(unicodedata.normalize("NFKC", cell))
            if not found or len(marks := _marks(found[1])) != 1:
                continue
            if not (self._localised and re.fullmatch(r"\d+\.\d{6}", cell)):
                decimal.add(marks[0])
            if len(re.findall("[.,]", found[1])) > 1:
                grouping.add(marks[0])
        return decimal, grouping


def _marks(digits: str) -> list[str]:
    """The decimal marks with which `digits` is a number."""
    return [mark for mark, form in _FORMS.items() if form.fullmatch(digits)]


def extents(cell: str) -> tuple[int, ...]:
    """The sizes in `(8, 8, 1)`, `{8; 8; 1}` or `8  8  1`; none if it is anything else."""
    text = cell.strip("(){}[] ")
    parts = re.split(r", |; ?", text)
    if len(parts) == 1:
        parts = re.split(" +|,", text)
    sizes = [re.sub(r"[.,'\s](?=\d{3})", "", part.strip()) for part in parts]
    if len(sizes) > 3 or not all(re.fullmatch(r"[1-9][0-9]{0,18}", size) for size in sizes):
        return ()
    return tuple(map(int, sizes))
