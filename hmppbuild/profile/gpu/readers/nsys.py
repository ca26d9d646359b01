"""The CSV reports of `nsys stats`: the GPU trace, and the summaries of kernels and of copies."""

from hmppbuild.profile.gpu.model import CopyDirection, Shape, Transfers
from hmppbuild.profile.gpu.readers.activity import (
    add_one,
    add_summary,
    calls,
    cuda_subject,
    device_name,
)
from hmppbuild.profile.gpu.readers.numbers import extents
from hmppbuild.profile.gpu.readers.table import Row, Table, TableLayout
from hmppbuild.profile.gpu.tally import Tally

_COUNT = "instances|count|operations"


def _read_trace(table: Table, tally: Tally) -> None:
    for row in table.rows:
        if not (subject := cuda_subject(row.name)):
            continue
        tally.add_device(device_name(row.text("device")))
        add_one(
            tally,
            subject,
            row.us("duration"),
            shape=Shape(row.counts("grdx", "grdy", "grdz"), row.counts("blkx", "blky", "blkz")),
            counters=tuple(filter(None, map(row.counter, ("regtrd", "stcsmem", "dymsmem")))),
            size=row.bytes("bytes", "B"),
            start_ns=row.instant_ns("start"),
            queue=row.text("strm"),
            device=row.text("device"),
        )


def _read_times(table: Table, tally: Tally) -> None:
    # Before 2021, only the total had its unit.
    unit = table.columns["totaltime"].unit
    for row in filter(_is_on_the_gpu, table.rows):
        if (subject := cuda_subject(row.name)) and (count := calls(_COUNT, row)):
            times = row.us("totaltime"), row.us("min|minimum", unit), row.us("max|maximum", unit)
            shape = Shape(extents(row.text("gridxyz")), extents(row.text("blockxyz")))
            add_summary(tally, subject, count, times, shape)


def _is_on_the_gpu(row: Row) -> bool:
    """`cuda_api_gpu_sum` and `mpi_event_sum` list the host's calls under the same columns."""
    return row.text("category").upper() != "CUDA_API" and "source" not in row.table.columns


def _read_sizes(table: Table, tally: Tally) -> None:
    for row in table.rows:
        direction = cuda_subject(row.name)
        if isinstance(direction, CopyDirection) and (count := calls(_COUNT, row)):
            tally.add_transfers(Transfers(direction, count, row.bytes("total", "KiB")))


LAYOUTS = (
    TableLayout("nsys", "name", ("start", "duration", "grdx|strm"), _read_trace, kilo=1000),
    TableLayout("nsys", "name|operation", ("totaltime", "instances|operations"), _read_times),
    TableLayout("nsys", "operation", ("totaltime", "count"), _read_times),
    TableLayout("nsys", "operation", ("total", _COUNT), _read_sizes, kilo=1000),
)
