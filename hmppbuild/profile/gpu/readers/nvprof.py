"""The output of `nvprof --csv`: summary, GPU trace, and events or metrics in both forms."""

from dataclasses import replace

from hmppbuild.profile.gpu.model import GpuCounter, MeasuredKernel, Shape
from hmppbuild.profile.gpu.readers.activity import (
    add_one,
    add_summary,
    calls,
    cuda_subject,
    device_name,
    summarised,
)
from hmppbuild.profile.gpu.readers.table import Row, Table, TableLayout, by_launch
from hmppbuild.profile.gpu.tally import Tally

_RESOURCES = ("registersperthread", "staticsmem", "dynamicsmem")
_NOT_COUNTERS = {"device", "context", "stream", "kernel", "correlationid"}


def _read_summary(table: Table, tally: Tally) -> None:
    # The tables of NVTX ranges repeat the launches of the main one.
    if "API calls" in table.section or "NVTX" in table.section:
        return
    for row in table.rows:
        on_gpu = row.text("type").lower().rstrip(".") in ("", "gpu activities")
        if on_gpu and (subject := cuda_subject(row.name)) and (count := calls("calls", row)):
            add_summary(tally, subject, count, (row.us("time"), row.us("min"), row.us("max")))


def _read_trace(table: Table, tally: Tally) -> None:
    for row in table.rows:
        # With --print-api-trace, the calls are in the same table and have no device.
        is_call = "device" in table.columns and not row.text("device|stream")
        if is_call or not (subject := cuda_subject(row.name)):
            continue
        tally.add_device(device_name(row.text("device")))
        grid, block = (row.counts(*(f"{of}{axis}" for axis in "xyz")) for of in ("grid", "block"))
        add_one(
            tally,
            subject,
            row.us("duration"),
            shape=Shape(grid, block),
            counters=tuple(filter(None, map(row.counter, _RESOURCES))),
            size=row.bytes("size"),
            start_ns=row.instant_ns("start"),
            queue=row.text("stream"),
            device=row.text("device"),
        )


def _read_counter_summary(table: Table, tally: Tally) -> None:
    for rows in by_launch(table.rows, "device"):
        if launches := calls("invocations", *rows):
            tally.add_device(device_name(rows[0].text("device")))
            counters = tuple(filter(None, (_counter(row, launches) for row in rows)))
            tally.add_kernel(MeasuredKernel(rows[0].name, launches, counters=counters))


def _counter(row: Row, launches: int) -> GpuCounter | None:
    name = row.text("metricname|eventname")
    average, least, most, total = (row.counter(key, name) for key in ("avg", "min", "max", "total"))
    if not name or not average:
        return None
    counter = summarised(launches, average, least, most)
    # The average of an event is rounded; its total is exact.
    return (
        replace(counter, values=replace(counter.values, total=total.values.total))
        if total
        else counter
    )


def _read_counter_trace(table: Table, tally: Tally) -> None:
    for row in table.rows:
        tally.add_device(device_name(row.text("device")))
        add_one(tally, row.name, None, counters=row.counters(but=_NOT_COUNTERS))


LAYOUTS = (
    TableLayout("nvprof", "name", ("time", "calls"), _read_summary),
    TableLayout("nvprof", "name", ("start", "duration", "gridx"), _read_trace),
    TableLayout(
        "nvprof", "kernel", ("invocations", "metricname|eventname", "avg"), _read_counter_summary
    ),
    TableLayout("nvprof", "kernel", ("device", "context", "stream"), _read_counter_trace),
)
