"""MPI 4.1, by the parameters of its C binding. Fortran's bindings add the error code.

The routines for attributes, error handlers, generalised requests and spawning are left out.
"""

from dataclasses import replace
from functools import partial

from hmppbuild.analysis.ipa.library.model import (
    Behaviour,
    LibraryAllocation,
    LibraryFunction,
    MessageTransfer,
    TransferPhase,
)
from hmppbuild.analysis.ipa.library.notation import TableRow

_local = partial(LibraryFunction, Behaviour.RUNTIME)
_messages = partial(LibraryFunction, Behaviour.MESSAGES)
_BLOCKING = _messages(transfer=MessageTransfer(TransferPhase.BLOCKING))
_WAIT = _messages(transfer=MessageTransfer(TransferPhase.WAIT))
_TEST = _messages(transfer=MessageTransfer(TransferPhase.WAIT, completes=False))
_START = _messages(transfer=MessageTransfer(TransferPhase.START), uses_kept=True)
_FILE = LibraryFunction(Behaviour.INPUT_OUTPUT, transfer=MessageTransfer(TransferPhase.BLOCKING))

# With `MPI_IN_PLACE` a collective's input is in its result, so that is read as well.
_COLLECTIVES = {
    "barrier": "-",
    "bcast": "both[1:2] - - - -",
    "reduce": "send[2:3] both[2:3] - - op - -",
    "allreduce scan exscan": "send[2:3] both[2:3] - - op -",
    "reduce_scatter": "send[:3] both[:3] r - op -",
    "reduce_scatter_block": "send[:3] both[:3] - - op -",
    "gather": "send[1:2] - - both[:5] - - - -",
    "gatherv": "send[1:2] - - both[:6] r r - - -",
    "scatter": "send[:2] - - recv[4:5] - - - -",
    "scatterv": "send[:3] r r - recv[5:6] - - - -",
    "allgather neighbor_allgather": "send[1:2] - - both[:5] - - -",
    "allgatherv neighbor_allgatherv": "send[1:2] - - both[:6] r r - -",
    "alltoall neighbor_alltoall": "send[:2] - - both[:5] - - -",
    "alltoallv neighbor_alltoallv": "send[:3] r r - both[:7] r r - -",
    "alltoallw neighbor_alltoallw": "send r r r both r r r -",
}
_SEND, _RECEIVE = "send[1:2] - - - - -", "recv[1:2] - - - - -"
_EXCHANGE = "send[1:2] - - - - recv[6:7] - - - - -"
_REPLACE = "both[1:2] - - - - - - -"


def _deferred(names: str, parameters: str, phase: TransferPhase = TransferPhase.POST) -> TableRow:
    """A call that ends in a request, and keeps its buffers and its arrays of counts."""
    kept = tuple(at for at, word in enumerate(parameters.split()) if word not in ("-", "op"))
    traits = _messages(keeps=kept, transfer=MessageTransfer(phase))
    return TableRow(names, f"{parameters} request1", traits)


def _collective(names: str, parameters: str) -> tuple[TableRow, ...]:
    either = f"({'|'.join(names.split())})"
    return (
        TableRow(names, parameters, _BLOCKING),
        _deferred(f"i{either}", parameters),
        _deferred(f"{either}_init", f"{parameters} -", TransferPhase.PERSISTENT),
    )


MPI = (
    TableRow("[bsr]?send", _SEND, _BLOCKING),
    TableRow("recv", f"{_RECEIVE} w", _BLOCKING),
    TableRow("sendrecv", f"{_EXCHANGE} w", _BLOCKING),
    TableRow("sendrecv_replace", f"{_REPLACE} w", _BLOCKING),
    _deferred("i[bsr]?send", _SEND),
    _deferred("irecv", _RECEIVE),
    _deferred("isendrecv", _EXCHANGE),
    _deferred("isendrecv_replace", _REPLACE),
    _deferred("[bsr]?send_init", _SEND, TransferPhase.PERSISTENT),
    _deferred("recv_init", _RECEIVE, TransferPhase.PERSISTENT),
    *(row for entry in _COLLECTIVES.items() for row in _collective(*entry)),
    TableRow("start", "request1", _START),
    TableRow("startall", "- request[0]", _START),
    TableRow("wait", "request1 w", _WAIT),
    TableRow("waitall", "- request[0] w", _WAIT),
    TableRow("waitany", "- request[0] W1 w", _TEST),
    TableRow("(wait|test)some", "- request[0] W1 w w", _TEST),
    TableRow("test", "request1 W1 w", _TEST),
    TableRow("testall", "- request[0] W1 w", _TEST),
    TableRow("testany", "- request[0] W1 W1 w", _TEST),
    TableRow("request_free cancel", "request1", _TEST),
    TableRow("probe", "- - - w", _messages()),
    TableRow("iprobe", "- - - W1 w", _messages()),
    TableRow("get_count get_elements", "r - W1", _local()),
    TableRow("pack", "send[1:2] - - m - m1 -", replace(_BLOCKING, behaviour=Behaviour.RUNTIME)),
    TableRow("unpack", "r - m1 recv[4:5] - - -", replace(_BLOCKING, behaviour=Behaviour.RUNTIME)),
    TableRow("pack_size", "- - - W1", _local()),
    TableRow("buffer_attach", "m -", _local(keeps=(0,))),
    TableRow("buffer_detach", "w W1", _messages(uses_kept=True)),
    # Fortran's have no `argc` and `argv`.
    TableRow("init init_thread", "m...", _messages()),
    TableRow("finalize", "", _messages(runs_handlers=True)),
    TableRow("abort", "- -", LibraryFunction(Behaviour.STOPS, jumps=True)),
    TableRow("initialized finalized query_thread is_thread_main", "W1", _local()),
    TableRow("get_(processor_name|version|library_version)", "w W1", _local()),
    TableRow("error_string", "- w W1", _local()),
    TableRow("wtime", "", LibraryFunction(Behaviour.STATEFUL)),
    TableRow("wtick (comm|type|op|info|group|request)_(c2f|f2c)", "", _local()),
    TableRow("(comm|group)_(rank|size) comm_group type_size error_class", "- W1", _local()),
    TableRow("(comm|group|type|op|info|errhandler)_free type_commit info_create", "m1", _local()),
    TableRow("comm_dup", "- W1", _messages()),
    TableRow("comm_create", "- - W1", _messages()),
    TableRow("comm_split", "- - - W1", _messages()),
    TableRow("comm_split_type", "- - - - W1", _messages()),
    TableRow("comm_set_errhandler", "- -", _local()),
    TableRow("group_(incl|excl)", "- - r W1", _local()),
    TableRow("group_translate_ranks", "- - r - w", _local()),
    TableRow("info_set", "- r r", _local()),
    TableRow("dims_create", "- - m", _local()),
    TableRow("cart_create", "- - r r - W1", _messages()),
    TableRow("cart_sub", "- r W1", _messages()),
    TableRow("cart_coords", "- - - w", _local()),
    TableRow("cart_rank", "- r W1", _local()),
    TableRow("cart_shift", "- - - W1 W1", _local()),
    TableRow("cart_get", "- - w w w", _local()),
    TableRow("type_dup type_extent", "- W1", _local()),
    TableRow("type_get_(true_)?extent", "- W1 W1", _local()),
    TableRow("type_contiguous", "- - W1", _local()),
    TableRow("type_create_resized", "- - - W1", _local()),
    TableRow("type_h?vector type_create_hvector", "- - - - W1", _local()),
    TableRow(
        "type_(h?indexed|struct) type_create_(hindexed|h?indexed_block|struct)",
        "- r r r W1",
        _local(),
    ),
    TableRow("type_create_subarray", "- r r r - - W1", _local()),
    # A datatype that is built from addresses reaches these variables from any buffer.
    TableRow("get_address address", "- W1", _local(keeps=(0,))),
    TableRow("op_create", "- - W1", _local(registers=0)),
    TableRow("alloc_mem", "- - W1", _local(allocation=LibraryAllocation((0,), through=2))),
    TableRow("free_mem", "m", _local(frees=0)),
    TableRow("win_create", "m - - - - W1", _messages(keeps=(0,))),
    TableRow("put", "r - - - - - - -", _messages(keeps=(0,), uses_kept=True)),
    TableRow("get", "m - - - - - - -", _messages(keeps=(0,), uses_kept=True)),
    TableRow("accumulate", "r - - - - - - - -", _messages(keeps=(0,), uses_kept=True)),
    TableRow(
        "win_(fence|free|start|complete|post|wait|sync|(un)?lock(_all)?|flush(_local)?(_all)?)",
        "m...",
        _messages(uses_kept=True),
    ),
    TableRow("file_open", "- r - - W1", _FILE),
    TableRow("file_close", "m1", _FILE),
    TableRow("file_delete", "r -", _FILE),
    TableRow("file_sync", "-", _FILE),
    TableRow("file_seek", "- - -", _FILE),
    TableRow("file_set_size", "- -", _FILE),
    TableRow("file_get_(size|position)", "- W1", _FILE),
    TableRow("file_set_view", "- - - - r -", _FILE),
    TableRow("file_write(_all|_shared|_ordered)?", "- send[2:3] - - w", _FILE),
    TableRow("file_read(_all|_shared|_ordered)?", "- recv[2:3] - - w", _FILE),
    TableRow("file_write_at(_all)?", "- - send[3:4] - - w", _FILE),
    TableRow("file_read_at(_all)?", "- - recv[3:4] - - w", _FILE),
)
"""The names lack `MPI_`, and are in lower case."""
