"""Finds the tables among titles, messages and a program's own output, and their whole rows."""

import csv
import re
from collections.abc import Iterator, Sequence

from hmppbuild.errors import UserError
from hmppbuild.profile.gpu.readers.table import Column, Row, Table, TableLayout, column_of

_DELIMITERS = ",;\t|"
_CHATTER = re.compile(
    r'\s*"?(==|#(?![A-Z/0]+[!?]|N/A)|```|\*\*|Processing \[|Generating |NOTICE|SKIPPED|Exporting )'
)
_SECTION = re.compile(r'"?==\d+== (.*):[",;\s]*$')
_NUMERIC = re.compile(r"[-+({]?\d")
_WRAPPED_LINES = 20
_TOTALS = {"Total", "TOTAL", "Grand Total"}
MAY_BE_CUT = "the file ends without a line break, so this last record may be truncated"


def scan(lines: Sequence[str], layouts: Sequence[TableLayout]) -> list[Table]:
    # The names of C++ templates run to megabytes.
    csv.field_size_limit(max(csv.field_size_limit(), sum(map(len, lines)) + len(lines)))
    tables: list[Table] = []
    table, keys, section = None, list[str](), ""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        is_blank = not line.replace('""', "").strip(f"{_DELIMITERS} ")
        if is_blank or _CHATTER.match(line):
            if found := _SECTION.match(line):
                section = found[1]
            continue
        cells: list[str] = _cells(line, table.delimiter) if table else []
        if table and line.count('"') % 2:
            cells, more = _wrapped(lines[number - 1 : number + _WRAPPED_LINES], table.delimiter)
            for _ in range(more):
                number, line = next(numbered)
        has_figures = any(map(_NUMERIC.match, cells))
        if not has_figures and (header := _header(line, layouts)):
            table, keys = header
            table.section = section
            tables.append(table)
        elif table and cells and _is_units(table, keys, cells):
            for key, unit in zip(keys, cells, strict=False):
                column = table.columns[key]
                table.columns[key] = Column(column.title, column.unit or unit.strip("-"))
        elif table and not has_figures and number < len(lines) and _is_foreign(table, cells):
            table = None
        elif table and number == len(lines):
            _add_last(table, keys, cells, number, quoted=line.rstrip().endswith('"'))
        elif table and (has_figures or not cells):
            _add(table, keys, cells, number)
    return tables


def _cells(line: str, delimiter: str) -> list[str]:
    return [
        cell.strip()
        for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    ]


def _wrapped(lines: Sequence[str], delimiter: str) -> tuple[list[str], int]:
    """A record with a line break in quotes, and its further lines. No cells if it never ends."""
    reader = csv.reader(
        (f"{line}\n" for line in lines),
        delimiter=delimiter,
        skipinitialspace=True,
        strict=True,
    )
    try:
        return [cell.strip() for cell in next(reader)], reader.line_num - 1
    except csv.Error:
        return [], 0


def _header(line: str, layouts: Sequence[TableLayout]) -> tuple[Table, list[str]] | None:
    for delimiter in filter(line.__contains__, _DELIMITERS):
        headings = _cells(line, delimiter)
        while headings and not headings[-1]:
            headings.pop()
        columns = dict(_distinct(headings))
        for layout in layouts:
            table = Table(layout, columns, delimiter)
            if all(map(table.key, (layout.name, *layout.needs))):
                return table, list(columns)
    return None


def _distinct(headings: Sequence[str]) -> Iterator[tuple[str, Column]]:
    seen: set[str] = set()
    for place, heading in enumerate(headings):
        key, column = column_of(heading)
        yield f"{key} {place}" if key in seen else key, column
        seen.add(key)


def _is_units(table: Table, keys: list[str], cells: list[str]) -> bool:
    name = keys.index(table.key(table.layout.name))
    if table.rows or len(cells) <= name or cells[name]:
        return False
    return 2 * sum(bool(_NUMERIC.match(cell)) for cell in cells) < sum(map(bool, cells))


def _is_foreign(table: Table, cells: list[str]) -> bool:
    """The header of a table of something else, such as API calls."""
    keys = {column_of(cell)[0] for cell in cells} - {""}
    return len(keys) > 2 and bool(keys & {*table.columns, "name", "time%"})


def _is_short(table: Table, keys: list[str], cells: list[str]) -> bool:
    needed = table.key(table.layout.whole_from)
    return len(cells) < (keys.index(needed) + 1 if needed else len(keys))


def _add(table: Table, keys: list[str], cells: list[str], line: int) -> None:
    if _is_short(table, keys, cells):
        table.fault(line, "a record is truncated or damaged, and left out")
        return
    place = keys.index(table.key(table.layout.name))
    # Old versions of rocprof and nvprof do not quote the commas of a signature.
    end = place + 1
    while len(cells) - (end - place - 1) > len(keys) and _is_open("".join(cells[place:end])):
        end += 1
    cells = [*cells[:place], ", ".join(cells[place:end]), *cells[end:]]
    if any(cells[len(keys) :]):
        raise UserError(
            f"Line {line} has more cells than the header, so its figures are ambiguous; if they "
            "have decimal commas, profile again under LC_ALL=C or save the file with semicolons."
        )
    row = Row(table, line, dict(zip(keys, cells, strict=False)))
    if row.name in _TOTALS:
        table.fault(line, "a row of totals is left out")
    elif row.name:
        table.rows.append(row)
    else:
        table.fault(line, "a record has no name, and is left out")


def _add_last(table: Table, keys: list[str], cells: list[str], line: int, *, quoted: bool) -> None:
    """Profilers end every line, so one that has no end was cut, or went through an editor."""
    if _is_short(table, keys, cells) or (not quoted and _looks_cut(table, keys, cells)):
        cut_at(table, line)
        return
    _add(table, keys, cells, line)
    if not quoted and not cells[-1].endswith(("]", ")")):
        table.fault(line, MAY_BE_CUT)


def cut_at(table: Table, line: int) -> None:
    table.truncated = True
    table.fault(line, "the file is truncated; the whole records before this one are kept")


def _looks_cut(table: Table, keys: list[str], cells: list[str]) -> bool:
    place = keys.index(table.key(table.layout.name))
    if _is_open("".join(cells[place:])):
        return True
    if len(cells) > len(keys):
        return False
    peers = [row for row in table.rows if [row.name] == cells[place : place + 1]]
    if peers and len(cells) < len(peers[-1].cells):
        return True
    last = cells[-1]
    if not last and keys[len(cells) - 1] == table.key(table.layout.whole_from):
        return True
    above = {row.cells.get(keys[len(cells) - 1], "") for row in peers or table.rows}
    if not above or last in above:
        return False
    if _NUMERIC.match(last):
        return len(last) < min(map(len, above)) and (bool(peers) or len(cells) == len(keys))
    return any(cell.startswith(last) for cell in above)


def _is_open(name: str) -> bool:
    return sum(map(name.count, "(<[")) > sum(map(name.count, ")>]"))
