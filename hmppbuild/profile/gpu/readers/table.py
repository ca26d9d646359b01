"""A profiler's table, whose cells a reader asks for by column and as what they measure."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from hmppbuild.errors import UserError
from hmppbuild.profile.gpu.model import GpuCounter, Statistic
from hmppbuild.profile.gpu.readers.numbers import AmbiguousError, Number, NumberKind, Numbers
from hmppbuild.profile.gpu.tally import Tally
from hmppbuild.profile.gpu.units import BYTE, SECOND, unit_of

_NOTHING = {"", "-", "none", "null", "n/a", "na"}
_COUNTED = {"sector", "sectors", "inst", "request", "cycle", "thread", "warp", "block"}
# They look like numbers, and follow no locale.
_LABELS = {"cc", "hostname", "processname", "gridxyz", "blockxyz"}
_GROUPED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_UNCHANGED = "import the file as the profiler wrote it"


@dataclass(frozen=True, slots=True)
class TableLayout:
    """One kind of table. Columns go by their `key`; `a|b` is a choice between two."""

    profiler: str
    name: str
    """The column that names the kernel or copy."""
    needs: tuple[str, ...]
    read: Callable[["Table", Tally], None]
    whole_from: str = ""
    """If rows may be short: the column that each must reach."""
    localised: bool = False
    kilo: int = 1024


@dataclass(frozen=True, slots=True)
class Column:
    """The heading of a column in a profiler's table, split into title and unit."""

    title: str
    unit: str = ""


@lru_cache(maxsize=8192)
def column_of(heading: str) -> tuple[str, Column]:
    """The key, which survives changes of case and spacing, and the column less its `(ns)`."""
    column = Column(unicodedata.normalize("NFKC", heading).strip())
    found = re.fullmatch(r"(.+?)[ _]?[(\[]([^()]{1,8})[)\]]", column.title)
    if found and unit_of(found[2]).base in (SECOND, BYTE):
        column = Column(found[1], found[2])
    return re.sub(r"[^a-z0-9%]", "", column.title.lower()), column


@dataclass
class Table:
    """One table of a GPU profiler's export, with the faults found while reading its cells."""

    layout: TableLayout
    columns: dict[str, Column]
    delimiter: str
    section: str = ""
    """The last `==PID== Title:` line above."""
    rows: list["Row"] = field(default_factory=list)
    truncated: bool = False
    faults: dict[str, list[int]] = field(default_factory=dict)
    """What was wrong, and on which lines."""

    def key(self, choices: str) -> str:
        """The first of `a|b` that the table has, or nothing."""
        if choices in self.columns:
            return choices
        return next((key for key in choices.split("|") if key in self.columns), "")

    def fault(self, line: int, what: str) -> None:
        self.faults.setdefault(what, []).append(line)

    @cached_property
    def numbers(self) -> Numbers:
        cells = (c for row in self.rows for key, c in row.cells.items() if key not in _LABELS)
        return Numbers(cells, self.delimiter, localised=self.layout.localised)


@dataclass(frozen=True, slots=True)
class Row:
    """One line of a profiler's table. A missing cell is None; so is a bad one, with a fault."""

    table: Table
    line: int
    cells: dict[str, str]

    @property
    def name(self) -> str:
        return " ".join(self.text(self.table.layout.name).split())

    def text(self, choices: str) -> str:
        cell = self.cells.get(self.table.key(choices), "")
        return "" if cell.lower() in _NOTHING else cell

    def count(self, choices: str) -> int | None:
        """A whole number above zero."""
        number = self._number(choices, NumberKind.WHOLE)
        if number and not isinstance(number.value, int) and _GROUPED.fullmatch(self.text(choices)):
            # Whatever the other columns use for decimals, a count has none.
            return round(number.value * 1000)
        if number and not isinstance(number.value, int):
            self.table.fault(self.line, f"`{self._title(choices)}` is not a whole number")
            return None
        return int(number.value) if number and number.value else None

    def counts(self, *keys: str) -> tuple[int, ...]:
        """The extents that have a column each, up to the first that is missing."""
        sizes = []
        for key in keys:
            if not (size := self.count(key)):
                break
            sizes.append(size)
        return tuple(sizes)

    def us(self, choices: str, unit: str = "") -> float | None:
        """`unit` is for a table that names none."""
        found = self._measure(choices, unit, SECOND)
        return found and found[0].value * found[1] * 1e9 / 1e3

    def instant_ns(self, choices: str, unit: str = "") -> int | None:
        """None also where a spreadsheet has rounded the timestamp."""
        found = self._measure(choices, unit, SECOND)
        if not found or found[0].rounded:
            return None
        return round(found[0].value * round(found[1] * 1e9))

    def bytes(self, choices: str, unit: str = "") -> int | None:
        found = self._measure(choices, unit, BYTE)
        return found and round(found[0].value * found[1])

    def counter(self, key: str, name: str = "", unit: str = "") -> GpuCounter | None:
        """One measure. Text is no fault here: profilers mix it with their counters."""
        column = self.table.columns.get(key, Column(key))
        name, unit = name or column.title, unit or column.unit
        number = self._number(key, _kind(unit, name), text_is_fault=False)
        return GpuCounter(name, number.unit or unit, Statistic.of(number.value)) if number else None

    def counters(self, but: Collection[str]) -> tuple[GpuCounter, ...]:
        found = (self.counter(key) for key in self.cells if key and key not in but)
        return tuple(counter for counter in found if counter)

    def _measure(self, choices: str, default: str, base: str) -> tuple[Number, float] | None:
        if not (key := self.table.key(choices)):
            return None
        named = self.table.columns[key].unit or default
        if not (number := self._number(key, _kind(named))):
            return None
        unit = unit_of(number.unit or named, self.table.layout.kilo)
        if unit.base == base:
            return number, unit.factor
        if not named and not number.unit:
            raise UserError(f"`{self._title(key)}` has no unit on line {self.line}; {_UNCHANGED}.")
        self.table.fault(self.line, f"`{self._title(key)}` has an unknown unit")
        return None

    def _number(
        self, choices: str, kind: NumberKind, *, text_is_fault: bool = True
    ) -> Number | None:
        if not (cell := self.text(choices)):
            return None
        try:
            number = self.table.numbers.read(cell, kind)
        except AmbiguousError:
            raise UserError(
                f"`{cell}` on line {self.line} is ambiguous: its `{cell[-4]}` may separate "
                f"thousands or decimals; {_UNCHANGED} under LC_ALL=C, or save it with decimal "
                "points and no thousands separators."
            ) from None
        if not number or number.value < 0:
            if text_is_fault or cell.startswith("#"):
                self.table.fault(self.line, f"`{self._title(choices)}` is unreadable and left out")
            return None
        # Profilers write exponents too, but never a capital E.
        if number.rounded and "E" in cell:
            self.table.fault(self.line, "a spreadsheet has rounded a figure, as in 1.2E+09")
        return number

    def _title(self, choices: str) -> str:
        return self.table.columns[self.table.key(choices)].title


@lru_cache(maxsize=8192)
def _kind(unit: str, name: str = "") -> NumberKind:
    measure = unit_of(unit)
    if (measure.base, measure.factor) in ((SECOND, 1e-9), (BYTE, 1)):
        return NumberKind.WHOLE
    if measure.base in (SECOND, BYTE, "%") or name.lower() in ("occupancy", "gputime", "cputime"):
        return NumberKind.FRACTIONAL
    whole = name.endswith((".sum", "_size")) or (unit in _COUNTED and "av" not in name.lower())
    return NumberKind.WHOLE if whole or "_dim_" in name else NumberKind.UNKNOWN


def by_launch(rows: Sequence[Row], *keys: str) -> list[list[Row]]:
    """For tables with a row per counter. A last launch that truncation cut short is dropped."""
    groups: dict[tuple[str, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault((row.name, *map(row.text, keys)), []).append(row)
    launches = list(groups.values())
    if len(launches) > 1 and rows[0].table.truncated:
        *earlier, last = launches
        if len(last) < min(map(len, earlier)):
            return earlier
    return launches
