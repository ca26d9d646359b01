"""Modules that have no source: the compiler's own, and libraries that programs commonly use."""

import re
from collections.abc import Sequence
from dataclasses import replace

from hmppbuild import ir
from hmppbuild.frontend.fortran.lowering.symbols import (
    Actual,
    Alias,
    Builtin,
    BuiltinType,
    Foreign,
    Symbol,
)
from hmppbuild.frontend.fortran.lowering.values import CHARACTER, Computed, Typing, scalar

ADDRESS = Typing(ir.PointerType(ir.VOID))
_HANDLE = ir.OpaqueType("type(mpi_handle)")
IEEE_TESTS = ("ieee_is_nan", "ieee_is_finite", "ieee_is_negative", "ieee_is_normal")

# A library that is known to keep to its prefixes casts no doubt on any other name.
_PREFIXES = {
    r"mpi|mpi_f08|mpi_ext|mpif\.h": ("mpi_", "mpix_", "pmpi_", "ompi_", "mpich_"),
    r"omp_lib|omp_lib_kinds|omp_lib\.h": ("omp_", "openmp_", "kmp_"),
    r"openacc|openacc_kinds|openacc_lib\.h": ("acc_", "openacc_"),
    r"netcdf|netcdf\.inc": ("nf90_", "nf_", "nc"),
    r"pnetcdf|pnetcdf\.inc": ("nf90", "nf_", "nfmpi_", "pnetcdf_"),
    r"hdf5|h5lt": ("h5", "hid_t", "hsize_t", "hssize_t", "haddr_t", "size_t", "hobj_", "hdset_"),
    r"fftw3l?\.f(?:03)?": ("fftw", "c_fftw"),
    r"ieee_arithmetic|ieee_exceptions|ieee_features": ("ieee_",),
    r"iso_c_binding": ("c_",),
    r"iso_fortran_env": ("atomic_", "compiler_", "iostat_", "stat_", "lock_type", "event_type"),
}

# The constants that the libraries' standards define. Any other name might be the user's variable.
_MPI_HANDLES = re.compile(
    r"mpi_(comm_(world|self)|[a-z]+_null|2?(real|integer|logical|(double_)?complex)\d*|character"
    r"|2?double(_precision)?|byte|packed|sum|prod|(max|min)(loc)?|[lb](and|x?or)|errors_\w+"
    r"|status(es)?_ignore|in_place|bottom)(?<!proc_null)"
)
_INTEGER_CONSTANTS = re.compile(
    r"mpi_(success|source|tag|error|status_size|any_(source|tag)|proc_null|undefined|root"
    r"|max_(processor_name|error_string)|thread_(single|funneled|serialized|multiple)"
    r"|mode_(rdonly|wronly|rdwr|create|excl|append)|order_(c|fortran)|seek_(set|cur|end))"
    r"|nf(90)?_(noerr|(no)?(clobber|write|fill)|share|64bit_\w+|netcdf4|classic_model|unlimited"
    r"|global|byte|char|short|int(64)?|float|real[48]?|double|max_(name|var_dims))"
    r"|h5(t_(native|std|ieee)_\w+|[fps]d?_\w+_f)"
    r"|fftw_(forward|backward|estimate|measure|patient|exhaustive)"
)
_KINDS = re.compile(r"mpi_(address|offset|count)_kind")
_RESULTS = {
    r"mpi_wti(me|ck)|omp_get_wti(me|ck)": Typing(ir.FloatType(8)),
    r"omp_(in_\w+|get_dynamic|get_nested|is_initial_device)": Typing(ir.BooleanType(4)),
    r"omp_get_\w+|acc_get_(num_devices|device_num|device_type)": Typing(ir.INT),
    r"nf(90)?(mpi)?_(strerror|inq_libvers)": Typing(ir.OpaqueType("character")),
    r"nf(90)?(mpi)?_\w+": Typing(ir.INT),
}


def _integers(*groups: tuple[int, str]) -> dict[str, Symbol]:
    return {
        name: Alias(scalar(ir.Integer(value, ir.INT)))
        for value, names in groups
        for name in names.split()
    }


def _builtins(*names: str) -> dict[str, Symbol]:
    return {name: Builtin(name) for name in names}


# The values are gfortran's on 64-bit Linux.
_INTRINSIC_MODULES: dict[str, dict[str, Symbol]] = {
    "iso_fortran_env": _integers(
        (0, "error_unit"),
        (1, "int8"),
        (2, "int16"),
        (4, "int32 real32 atomic_int_kind atomic_logical_kind"),
        (5, "input_unit"),
        (6, "output_unit"),
        (8, "int64 real64 character_storage_size file_storage_size"),
        (16, "real128"),
        (32, "numeric_storage_size"),
        (-1, "iostat_end"),
        (-2, "iostat_eor"),
    ),
    "iso_c_binding": {
        **_integers(
            (1, "c_signed_char c_int8_t c_bool c_char"),
            (2, "c_short c_int16_t"),
            (4, "c_int c_int32_t c_float c_float_complex"),
            (8, "c_long c_long_long c_size_t c_int64_t c_intptr_t c_ptrdiff_t c_intmax_t"),
            (8, "c_double c_double_complex"),
            (10, "c_long_double c_long_double_complex"),
            (16, "c_int128_t c_float128 c_float128_complex"),
        ),
        **_builtins("c_loc", "c_funloc", "c_sizeof", "c_associated", "c_f_pointer"),
        **dict.fromkeys(("c_ptr", "c_funptr"), BuiltinType(ADDRESS)),
        **dict.fromkeys(
            ("c_null_ptr", "c_null_funptr"), Alias(scalar(ir.Integer(0, ADDRESS.type)))
        ),
        **{
            name: Alias(scalar(ir.Literal(name, CHARACTER.type)))
            for name in ("c_null_char", "c_new_line", "c_carriage_return", "c_horizontal_tab")
        },
    },
    "ieee_arithmetic": _builtins(*IEEE_TESTS),
}


def _prefixes(source: str) -> tuple[str, ...] | None:
    name = source.rpartition("/")[2].lower()
    return next((found for known, found in _PREFIXES.items() if re.fullmatch(known, name)), None)


def is_library(source: str) -> bool:
    return _prefixes(source) is not None


def from_absent_module(module: str, name: str, is_listed: bool) -> Symbol | None:
    """Return what a module without source gives under a name, which USE may have listed."""
    if known := _INTRINSIC_MODULES.get(module, {}).get(name):
        return known
    return _foreign(module, f"the module `{module}`, whose source was not seen", name, is_listed)


def from_missing_text(source: str, name: str) -> Symbol | None:
    return _foreign(source, f"`{source}`, which could not be read", name, is_listed=False)


def result_of(symbol: Foreign) -> Typing | None:
    """Return the type of a library's function."""
    if not symbol.is_library:
        return None
    return next((t for names, t in _RESULTS.items() if re.fullmatch(names, symbol.name)), None)


def as_passed(name: str, actuals: Sequence[Actual]) -> list[Actual]:
    """Return a library call's arguments by position, and its constant handles as integers.

    Keywords are dropped where their order cannot matter: MPI's error code comes last, and the
    library table treats all of a netCDF function's arguments after the first alike.
    """
    keywords = [actual.keyword for actual in actuals if actual.keyword]
    is_netcdf = name.startswith("nf90") and len(keywords) < len(actuals)
    passed = []
    for actual in actuals:
        if is_netcdf or keywords == ["ierror"]:
            actual = replace(actual, keyword="")
        value = actual.value
        constant = (
            value.at(())
            if isinstance(value, Computed) and not value.rank and value.typing.type == _HANDLE
            else None
        )
        if isinstance(constant, ir.Literal):
            actual = replace(actual, value=scalar(ir.Literal(constant.text, ir.INT)))
        passed.append(actual)
    return passed


def _constant(source: str, name: str) -> Alias | None:
    """Its value depends on the implementation, so it is known only by name."""
    if _KINDS.fullmatch(name):
        return Alias(scalar(ir.Integer(8, ir.INT)))
    if _MPI_HANDLES.fullmatch(name):
        return Alias(scalar(ir.Literal(name, _HANDLE if source == "mpi_f08" else ir.INT)))
    return Alias(scalar(ir.Literal(name, ir.INT))) if _INTEGER_CONSTANTS.fullmatch(name) else None


def _foreign(source: str, described: str, name: str, is_listed: bool) -> Symbol | None:
    prefixes = _prefixes(source)
    if prefixes and name.startswith(prefixes) and (constant := _constant(source, name)):
        return constant
    if is_listed or (prefixes and name.startswith(prefixes)):
        return Foreign(name, f"from {described}", is_listed, is_library=prefixes is not None)
    if prefixes is None:
        return Foreign(name, f"which may come from {described}", certain=False)
    return None
