"""BLAS, LAPACK and FFTW 3. Strides and leading dimensions leave the size of each array open."""

from functools import partial

from hmppbuild.analysis.ipa.library.model import Behaviour, LibraryAllocation, LibraryFunction
from hmppbuild.analysis.ipa.library.notation import TableRow

BLAS_VECTOR = (
    TableRow("[sdcz]axpy", "- - r - m -"),
    TableRow("[sdcz]copy", "- r - w -"),
    TableRow("[sdcz]swap [sd]rot (cs|zd)rot", "- m - m -"),
    TableRow("([sdcz]|cs|zd)scal", "- - m -"),
    # Some compilers return a complex value through a first argument, so `zdotc` is left out.
    TableRow("[sd]dot ([sd]|sc|dz)(nrm2|asum) i[sdcz]amax", "- r - r -"),
    TableRow("[sdcz]rotg", "m..."),
)
BLAS_MATRIX = (
    TableRow("[sdcz]gemv", "- - - - r - r - - m -"),
    TableRow("[sdcz]gbmv", "- - - - - - r - r - - m -"),
    TableRow("[sd]symv [cz]hemv", "- - - r - r - - m -"),
    TableRow("[sdcz]tr[ms]v", "- - - - r - m -"),
    TableRow("[sd]ger [cz]ger[uc] [sd]syr2 [cz]her2", "- - - r - r - m -"),
    TableRow("[sd]syr [cz]her", "- - - r - m -"),
    TableRow("[sdcz]gemm", "- - - - - - r - r - - m -"),
    TableRow("[sdcz]symm [cz]hemm [sdcz]syr2k [cz]her2k", "- - - - - r - r - - m -"),
    TableRow("[sdcz]syrk [cz]herk", "- - - - - r - - m -"),
    TableRow("[sdcz]tr[ms]m", "- - - - - - - r - m -"),
)
"""CBLAS puts the layout before these parameters."""

LAPACK_ROUTINES = (
    r"[sdcz](ge|gb|gt|po|pb|pt|pp|sy|sp|he|hp|st|tr|or|un|gg)"
    r"(svx?|tr[fsid]|ev[dxr]?|svd|sdd|ls[dsy]?|qr[f3]|lqf|con|gv|[gm]qr|brd|hrd)"
)
LAPACK = (
    TableRow("[sdcz]gesv", "- - m - w m - W1"),
    TableRow("[sdcz]getrf", "- - m - w W1"),
    TableRow("[sdcz]getrs", "- - - r - r m - W1"),
    TableRow("[sdcz]getri", "- m - r m - W1"),
    TableRow("[sdcz]gbsv", "- - - - m - w m - W1"),
    TableRow("[sdcz]gtsv", "- - m m m m - W1"),
    TableRow("[sdcz]posv", "- - - m - m - W1"),
    TableRow("[sdcz]potr[fi]", "- - m - W1"),
    TableRow("[sdcz]potrs", "- - - r - m - W1"),
    TableRow("[sd]syev", "- - - m - w m - W1"),
    TableRow(LAPACK_ROUTINES, "m..."),
)
LAPACKE = (TableRow(LAPACK_ROUTINES, "m..."),)

_planner = partial(LibraryFunction, Behaviour.RUNTIME)
# Planning may overwrite both arrays, and a transform may destroy its input.
_PLANS = {
    "plan_(dft|dft_r2c|dft_c2r|r2r)_1d": "- m m",
    "plan_(dft|dft_r2c|dft_c2r|r2r)_2d": "- - m m",
    "plan_(dft|dft_r2c|dft_c2r|r2r)_3d": "- - - m m",
    "plan_(dft|dft_r2c|dft_c2r|r2r)": "- r m m r",
    "plan_many_(dft|dft_r2c|dft_c2r|r2r)": "- r - m r - - m r - - r",
}


def _plans(first: str) -> list[TableRow]:
    rows = []
    for names, parameters in _PLANS.items():
        words = f"{first} {parameters}".split()
        arrays = tuple(at for at, word in enumerate(words) if word == "m")
        rows.append(TableRow(names, " ".join(words), _planner(keeps=arrays)))
    return rows


_EXECUTION = (
    TableRow("execute", "-", _planner(uses_kept=True)),
    TableRow("execute_(dft|dft_r2c|dft_c2r|r2r)", "- m m"),
    TableRow("destroy_plan cleanup(_threads)? plan_with_nthreads", "-", _planner()),
    TableRow("init_threads", "W1", _planner()),
)
FFTW = (
    *_plans(""),
    *_EXECUTION,
    TableRow("malloc", "-", LibraryFunction(allocation=LibraryAllocation((0,)))),
    TableRow("alloc_(real|complex)", "-", LibraryFunction(allocation=LibraryAllocation())),
    TableRow("free", "m", LibraryFunction(frees=0)),
)
FFTW_LEGACY_FORTRAN = (*_plans("W1"), *_EXECUTION)
"""Its planners return the plan through a first argument."""
