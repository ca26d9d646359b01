"""The table of library functions: what a call does when its source is not part of the program.

A function that is not in the table may do anything. The program's own definition of a name always
comes before the table's.
"""

import re
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from hmppbuild.analysis.ipa.library import file_formats, numerical
from hmppbuild.analysis.ipa.library.families import Family, family_of
from hmppbuild.analysis.ipa.library.libc import C_LIBRARY
from hmppbuild.analysis.ipa.library.model import (
    Behaviour,
    BufferDirection,
    LibraryFunction,
    TransferPhase,
)
from hmppbuild.analysis.ipa.library.mpi import MPI
from hmppbuild.analysis.ipa.library.notation import TableRow
from hmppbuild.analysis.ipa.library.runtimes import RUNTIMES

__all__ = [
    "Behaviour",
    "BufferDirection",
    "Family",
    "LibraryFunction",
    "TransferPhase",
    "family_of",
    "library_function",
]


class _LanguageBinding(NamedTuple):
    """How one language spells and calls the functions of a table."""

    keys: str
    """A regular expression, whose first group is the name in the table."""
    rows: tuple[TableRow, ...]
    by_reference: bool = False
    status: str = ""


_BLAS = numerical.BLAS_VECTOR + numerical.BLAS_MATRIX
_CBLAS = numerical.BLAS_VECTOR + tuple(
    replace(row, parameters=f"- {row.parameters}") for row in numerical.BLAS_MATRIX
)
# A Fortran compiler appends one underscore, or by its flags none or two.
_BINDINGS = (
    _LanguageBinding(r"(\w+)", C_LIBRARY),
    _LanguageBinding(r"((?:omp|acc)_\w+?)_{0,2}", RUNTIMES, by_reference=True),
    _LanguageBinding(r"P?MPI_([A-Z][a-z0-9_]*?)(?:_c)?", MPI),
    _LanguageBinding(r"p?mpi_(\w+?)_{0,2}", MPI, by_reference=True, status="W1"),
    _LanguageBinding(r"([a-z0-9]+)_?", _BLAS + numerical.LAPACK, by_reference=True),
    # CBLAS passes complex scalars by address.
    _LanguageBinding(r"cblas_(\w+)", _CBLAS, by_reference=True),
    _LanguageBinding(r"LAPACKE_(\w+?)(?:_work)?", numerical.LAPACKE),
    _LanguageBinding(r"fftw[flq]?_(\w+?)_{0,2}", numerical.FFTW, by_reference=True),
    _LanguageBinding(r"[sdl]fftw_(\w+?)_{0,2}", numerical.FFTW_LEGACY_FORTRAN, by_reference=True),
    _LanguageBinding(r"nc(?:mpi)?_(\w*[a-z0-9])", file_formats.NETCDF),
    _LanguageBinding(r"nf(?:90)?(?:mpi)?_(\w+?)_{0,2}", file_formats.NETCDF, by_reference=True),
    _LanguageBinding(r"H5(\w+)", file_formats.HDF5),
    _LanguageBinding(r"h5(\w+)_f_{0,2}", file_formats.HDF5_FORTRAN, by_reference=True),
)


@cache
def library_function(key: str) -> LibraryFunction | None:
    """Look a function up by its name for the linker."""
    for binding in _BINDINGS:
        if match := re.fullmatch(binding.keys, key):
            # `MPI_Send` and `H5Dwrite` have capitals that their Fortran bindings lack.
            name = match[1].lower() if key.startswith(("MPI_", "PMPI_", "H5")) else match[1]
            if row := next((row for row in binding.rows if row.matches(name)), None):
                return row.function(binding.by_reference, binding.status)
    return None
