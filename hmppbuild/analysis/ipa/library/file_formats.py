"""netCDF, PnetCDF and HDF5. The file's own shapes decide how much of a buffer is touched."""

from functools import partial

from hmppbuild.analysis.ipa.library.model import Behaviour, LibraryFunction
from hmppbuild.analysis.ipa.library.notation import TableRow

_io = partial(LibraryFunction, Behaviour.INPUT_OUTPUT)
_IO = _io()

# Strings and variable-length types are arrays of pointers, hence `+`. The buffer's position differs
# between the bindings, and Fortran's optional arguments may come in any order.
NETCDF = (
    TableRow(r"put_(var|att)\w*", "r+...", _IO),
    TableRow(r"get_(var|att)\w*", "- m+...", _IO),
    TableRow(r"bput_var\w*", "- - m...", _IO),
    TableRow(r"i(put|get)_var\w*", "- - m...", _io(keeps=tuple(range(2, 8)))),
    TableRow("wait(_all)?", "- - m...", _io(uses_kept=True)),
    TableRow(r"(create|open)(_par)? inq\w* def_\w+ set_fill", "m...", _IO),
    TableRow(
        r"""close sync abort redef enddef strerror (begin|end)_indep_data var_par_access
        (rename|copy|del)_\w+""",
        "r...",
        _IO,
    ),
)
"""The names lack their prefix, such as `nc_` or `nf90mpi_`."""

# Fortran's binding may take a buffer as a `c_ptr`.
_HDF5_HANDLES = r"""(open|close) [fdgatsp]close [fdga](create|open)[12]? fflush lexists pcreate
    s(create|create_simple|select_hyperslab|select_all|select_none) sget_simple_extent_\w+
    [da]get_(space|type) dset_extent t(copy|create|insert|[gs]et_size)
    pset_(chunk|deflate|shuffle|layout|alignment|fill_time|fapl_mpio|dxpl_mpio)"""
HDF5 = (
    TableRow("[da]write ltmake_dataset(_[a-z]+)? ltset_attribute_[a-z]+", "r+...", _IO),
    TableRow("[da]read ltread_dataset(_[a-z]+)?", "- m+...", _IO),
    TableRow(_HDF5_HANDLES, "m...", _IO),
)
HDF5_FORTRAN = (
    TableRow("[da]write", "- - r+ m...", _IO),
    TableRow("[da]read", "- - m+ m...", _IO),
    TableRow(_HDF5_HANDLES, "m...", _IO),
)
"""The names lack `H5`, and Fortran's `_f`."""
