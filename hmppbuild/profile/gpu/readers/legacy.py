"""The log of CUDA's command-line profiler, as `key=[ value ]` lines or as CSV."""

import re
from collections.abc import Sequence

from hmppbuild.errors import UserError
from hmppbuild.profile.gpu.model import Shape
from hmppbuild.profile.gpu.readers.activity import add_one, direction_of
from hmppbuild.profile.gpu.readers.numbers import extents
from hmppbuild.profile.gpu.readers.scan import MAY_BE_CUT, cut_at
from hmppbuild.profile.gpu.readers.table import Row, Table, TableLayout, column_of
from hmppbuild.profile.gpu.tally import Tally

_COPY = re.compile(r"memcopy|memcpy\w{0,2}?[HDAP]to[HDAP]\w*|memset(\d\w*|D\d\w*)?")
_PAIR = re.compile(r"(?<!\w)(\w+)=\[\s*([^=]*?)\s*\](?=\s|$)")
_RECORD = re.compile(r"(?<!\w)method=\[")
_DEVICE = re.compile(r'"?# CUDA_DEVICE(?:_NAME)? \d+ ([^,;"\t]+)')
_GRID = [f"gridsize{axis}" for axis in "xyz"]
_BLOCK = [f"threadblocksize{axis}|blocksize{axis}" for axis in "xyz"]
_NOT_COUNTERS = {
    *("method", "timestamp", "gpustarttimestamp", "gpuendtimestamp", "streamid"),
    *(
        "gridsize",
        "gridsize3d",
        "threadblocksize",
        "blocksize",
        *_GRID,
        *"|".join(_BLOCK).split("|"),
    ),
}


def _read(table: Table, tally: Tally) -> None:
    _refuse_split_decimals(table)
    for row in table.rows:
        grid = row.counts(*_GRID) or extents(row.text("gridsize3d|gridsize"))
        block = row.counts(*_BLOCK) or extents(row.text("threadblocksize|blocksize"))
        add_one(
            tally,
            direction_of(row.name) if _COPY.fullmatch(row.name) else row.name,
            row.us("gputime", "us"),
            shape=Shape(grid, block),
            counters=row.counters(but=_NOT_COUNTERS),
            size=row.bytes("memtransfersize", "B"),
            start_ns=_start(row),
            queue=row.text("streamid"),
        )


def _start(row: Row) -> int | None:
    if "gpustarttimestamp" not in row.table.columns:
        return row.instant_ns("timestamp", "us")
    stamp = row.text("gpustarttimestamp")
    return int(stamp, 16) if re.fullmatch("[0-9a-fA-F]{1,16}", stamp) else None


def _refuse_split_decimals(table: Table) -> None:
    """Rows may be short, so `3,296,73,355` for two times would pass for four whole cells."""
    keys = list(table.columns)
    first = keys.index("gputime")
    rows = ["|".join(list(row.cells.values())[first:]) for row in table.rows]
    split = re.compile(r"\d+\|\d{3}\|\d+\|\d{3}(\|[^.]*)?")
    if table.delimiter != ",":
        return
    if keys[first + 1 : first + 2] == ["cputime"] and rows and all(map(split.fullmatch, rows)):
        raise UserError(
            f"The commas on line {table.rows[0].line} are ambiguous: they may separate both cells "
            "and decimals; profile again under LC_ALL=C."
        )


LAYOUT = TableLayout("cuda_profile", "method", ("gputime",), _read, whole_from="gputime")


def has_pairs(lines: Sequence[str]) -> bool:
    return any(_RECORD.search(line) and "gputime=[" in line for line in lines)


def pair_tables(lines: Sequence[str]) -> list[Table]:
    """The `key=[ value ]` form, as one table for each log in the file."""
    tables: list[Table] = []
    for number, line in enumerate(lines, 1):
        if not tables or "CUDA_PROFILE_LOG_VERSION" in line:
            tables.append(Table(LAYOUT, dict([column_of("gputime")]), " "))
        table, text = tables[-1], line.strip(' \t",;')
        unended = number == len(lines) and bool(table.rows and text) and "`" not in text
        if not _RECORD.search(text) and not unended:
            continue
        pairs = [(*column_of(key), value) for key, value in _PAIR.findall(text)]
        row = Row(table, number, {key: value for key, _, value in pairs})
        whole = text.endswith("]") and row.cells.get("method") and "gputime" in row.cells
        if unended and (not whole or _has_lost_pairs(row)):
            cut_at(table, number)
        elif not whole:
            table.fault(number, "a record is truncated or damaged, and left out")
        else:
            table.columns.update((key, column) for key, column, _ in pairs)
            table.rows.append(row)
            if number == len(lines):
                table.fault(number, MAY_BE_CUT)
    return tables


def _has_lost_pairs(last: Row) -> bool:
    return any(
        row.name == last.name and len(row.cells) > len(last.cells) for row in last.table.rows
    )


def devices(lines: Sequence[str]) -> list[str]:
    return [found[1].strip() for found in map(_DEVICE.match, lines) if found]
