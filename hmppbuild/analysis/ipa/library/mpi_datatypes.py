"""The sizes in bytes of MPI's predefined datatypes, as each implementation spells them.

Fortran's default kinds are taken to be the usual ones, since MPI is compiled on its own.
"""

_SIZES = {
    f"mpi_{name}": size
    for size, names in {
        1: "byte packed char character signed_char unsigned_char int8_t uint8_t integer1",
        2: "short unsigned_short int16_t uint16_t integer2",
        4: "int unsigned float int32_t uint32_t integer integer4 logical real real4",
        8: """long unsigned_long long_long long_long_int unsigned_long_long double int64_t uint64_t
            integer8 real8 double_precision complex complex8 c_float_complex 2int 2integer 2real""",
        16: "long_double double_complex complex16 c_double_complex 2double_precision",
    }.items()
    for name in names.split()
}
_OPEN_MPI_FORTRAN = {1: 1, 6: 4, 7: 4, 10: 4, 11: 8, 13: 4, 14: 4, 15: 8, 17: 8, 18: 8, 22: 16}
_MPICH_PREDEFINED = 0x4C00


def size_by_name(name: str) -> int | None:
    """For Fortran's `mpi_real8`, and the variable `ompi_mpi_double` behind Open MPI's macro."""
    return _SIZES.get(name.removeprefix("ompi_"))


def size_by_handle(handle: int, element_size: int | None) -> int | None:
    """MPICH's family keeps the size in the second byte. Open MPI's small numbers could be another
    implementation's, so they count only if they agree with the buffer's elements."""
    if handle >> 16 == _MPICH_PREDEFINED:
        return handle >> 8 & 0xFF or None
    return element_size if _OPEN_MPI_FORTRAN.get(handle) == element_size else None
