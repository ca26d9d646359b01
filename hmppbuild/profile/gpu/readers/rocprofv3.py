"""rocprofv3's CSV files: kernel trace, copy trace and counters. Its statistics are rocprof's."""

from hmppbuild.profile.gpu.model import GpuCounter, Shape, Statistic
from hmppbuild.profile.gpu.readers.activity import blocks
from hmppbuild.profile.gpu.readers.rocprof import add_dispatch, flat_shape
from hmppbuild.profile.gpu.readers.table import Row, Table, TableLayout, by_launch
from hmppbuild.profile.gpu.tally import Tally

_RESOURCES = (
    *("vgprcount", "accumvgprcount", "sgprcount", "ldsblocksize", "scratchsize"),
    *("privatesegmentsize", "groupsegmentsize"),
)
_TIMESTAMPS = ("starttimestamp", "endtimestamp")


def _read_kernels(table: Table, tally: Tally) -> None:
    for row in table.rows:
        grid, group = (row.counts(*(f"{of}size{a}" for a in "xyz")) for of in ("grid", "workgroup"))
        add_dispatch(tally, row, blocks(grid, group) if group else flat_shape(row), _resources(row))


def _read_copies(table: Table, tally: Tally) -> None:
    for row in table.rows:
        add_dispatch(tally, row, Shape(), ())


def _read_counters(table: Table, tally: Tally) -> None:
    for rows in by_launch(table.rows, "processid", "agentid", "dispatchid|correlationid"):
        # A counter may have a row for each of its hardware instances.
        sums: dict[str, float] = {}
        for row in rows:
            if (name := row.text("countername")) and (part := row.counter("countervalue", name)):
                sums[name] = sums.get(name, 0) + part.values.total
        counters = tuple(GpuCounter(name, "", Statistic.of(total)) for name, total in sums.items())
        add_dispatch(tally, rows[0], flat_shape(rows[0]), counters + _resources(rows[0]))


def _resources(row: Row) -> tuple[GpuCounter, ...]:
    return tuple(filter(None, map(row.counter, _RESOURCES)))


LAYOUTS = (
    TableLayout(
        "rocprofv3",
        "kernelname",
        ("countername", "countervalue", "dispatchid|correlationid"),
        _read_counters,
    ),
    TableLayout("rocprofv3", "kernelname", ("agentid", *_TIMESTAMPS), _read_kernels),
    TableLayout("rocprofv3", "direction", ("kind", *_TIMESTAMPS), _read_copies),
)
