"""The CSV file of AMD's Stream Profiler, for OpenCL."""

import re

from hmppbuild.profile.gpu.readers.activity import add_one, blocks, direction_of
from hmppbuild.profile.gpu.readers.numbers import extents
from hmppbuild.profile.gpu.readers.table import Table, TableLayout
from hmppbuild.profile.gpu.tally import Tally

_COPY = re.compile(r"(Buf|Img|Image\w*?)(Host|Device)To(Host|Device)\w*")
_NOT_COUNTERS = {
    *("method", "executionorder", "threadid", "callindex"),
    *("globalworksize", "groupworksize", "workgroupsize"),
}


def _read(table: Table, tally: Tally) -> None:
    for row in table.rows:
        work_items, group = row.text("globalworksize"), row.text("groupworksize|workgroupsize")
        is_copy = _COPY.fullmatch(row.name) or (row.text("memtransfersize") and not work_items)
        add_one(
            tally,
            direction_of(row.name) if is_copy else row.name,
            row.us("kerneltime|time", "ms"),
            shape=blocks(extents(work_items), extents(group)),
            counters=row.counters(but=_NOT_COUNTERS),
            size=row.bytes("memtransfersize", "B"),
        )


LAYOUT = TableLayout("stream_profiler", "method", ("executionorder", "globalworksize"), _read)
