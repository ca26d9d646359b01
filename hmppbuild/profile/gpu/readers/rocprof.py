"""The CSV files of rocprof, versions 1 and 2: a row per dispatch, or statistics per kernel."""

import re

from hmppbuild.errors import UserError
from hmppbuild.profile.gpu.model import CopyDirection, GpuCounter, Shape
from hmppbuild.profile.gpu.readers.activity import add_one, add_summary, blocks, calls, direction_of
from hmppbuild.profile.gpu.readers.table import Row, Table, TableLayout
from hmppbuild.profile.gpu.tally import Tally

# The runtime copies and fills with kernels of its own.
_COPY = re.compile(r"__amd_rocclr_(copy|fill)\w*|Copy\w+To\w+|MEMORY_COPY_\w+|FillBuffer")
_HOST_CALL = re.compile(
    r"(__)?hip[A-Z]\w*|hsa_\w+|[A-Z_]+_API(_EXT)?|KERNEL_DISPATCH|MEMORY_[A-Z]+"
)
_START, _END = "beginns|starttimestamp", "endns|endtimestamp"
_NOT_COUNTERS = {
    *("index", "dispatchid", "kernelname", "gpuid", "queueid", "queueindex", "pid", "tid"),
    *("grd", "wgr", "gridsize", "workgroupsize", "sig", "obj", "correlationid"),
    *("dispatchns", "completens", "durationns", *_START.split("|"), *_END.split("|")),
}


def subject_of(name: str) -> str | CopyDirection:
    bare = name.removesuffix(" [clone .kd]").removesuffix(".kd") or name
    return direction_of(bare) if _COPY.fullmatch(bare) else bare


def add_dispatch(tally: Tally, row: Row, shape: Shape, counters: tuple[GpuCounter, ...]) -> None:
    start, end = row.instant_ns(_START, "ns"), row.instant_ns(_END, "ns")
    us = row.us("durationns", "ns")
    if us is None and start is not None and end is not None and 0 < end >= start:
        us = (end - start) / 1000
    elif us is None and "E+" in (row.text(_START) + row.text(_END)).upper():
        raise UserError(
            f"A spreadsheet has rounded the timestamps, as in `{row.text(_START)}` on line "
            f"{row.line}, so the durations are lost; import the file as the profiler wrote it."
        )
    add_one(
        tally,
        subject_of(row.name),
        us,
        shape=shape,
        counters=counters,
        start_ns=start,
        queue=row.text("queueid|streamid"),
        device=row.text("gpuid|agentid").removeprefix("Agent "),
    )


def flat_shape(row: Row) -> Shape:
    return blocks(row.counts("grd|gridsize"), row.counts("wgr|workgroupsize"))


def _read_dispatches(table: Table, tally: Tally) -> None:
    for row in table.rows:
        add_dispatch(tally, row, flat_shape(row), row.counters(but=_NOT_COUNTERS))


def _read_statistics(table: Table, tally: Tally) -> None:
    """The files for host calls have the same columns."""
    for row in table.rows:
        if not _HOST_CALL.fullmatch(row.name) and (count := calls("calls", row)):
            times = row.us("totaldurationns", "ns"), row.us("minns", "ns"), row.us("maxns", "ns")
            add_summary(tally, subject_of(row.name), count, times)


LAYOUTS = (
    TableLayout("rocprof", "kernelname", ("index|dispatchid", "gpuid|grd"), _read_dispatches),
    TableLayout("rocprof", "name", ("calls", "totaldurationns"), _read_statistics),
)
