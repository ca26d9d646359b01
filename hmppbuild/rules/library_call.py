"""A nest calls the C library, BLAS, LAPACK, FFTW or a random number generator.

These are compiled for the host, so a kernel cannot call them. Most have a counterpart that runs on
the GPU, and which takes the place of the whole loop. The functions of `math.h` exist on every GPU,
and draw nothing.

Before::

    void cblas_dscal(int n, double alpha, double *x, int incx);

    void scale_rows(int n, double a[n][n], const double *by) {
      for (int i = 0; i < n; i++)
        cblas_dscal(n, by[i], a[i], 1);
    }

After::

    void scale_rows(int n, double a[restrict n][n], const double *by) {
      for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
          a[i][j] *= by[i];
    }
"""

from collections.abc import Iterator

from hmppbuild.analysis.events import Event
from hmppbuild.analysis.findings import Severity
from hmppbuild.analysis.ipa.library import Family
from hmppbuild.analysis.nests import Nest
from hmppbuild.analysis.verdicts.reasons import happening
from hmppbuild.rules.rule import Finding, rule

_COUNTERPARTS = {
    Family.BLAS: "Use cuBLAS or rocBLAS, batched if each iteration has its own operands.",
    Family.LAPACK: "Use cuSOLVER, rocSOLVER or MAGMA, in the batched form for many small systems.",
    Family.FFTW: "Use cuFFT or rocFFT, with one plan for the whole batch.",
    Family.RANDOM: "Use cuRAND or rocRAND, or a counter-based generator seeded by the loop index.",
}
_FOR_THE_C_LIBRARY = {
    ("sort", "bsearch"): "Use the sorts and searches of Thrust, CUB or rocPRIM.",
    (
        "alloc",
        "free",
        "memalign",
    ): "Allocate once before the nest, on the device with `omp_target_alloc`.",
    ("mem", "bzero"): "Write it as a loop, or use `omp_target_memcpy` for one large copy.",
}


@rule("library-call", Severity.WARNING)
def library_call(nest: Nest) -> Iterator[Finding]:
    calls = {e.what: e for e in reversed(nest.root.record.events) if e.family and not e.fatal}
    for event in reversed(calls.values()):
        assert event.family is not None
        yield Finding(
            nest.root,
            f"The nest calls {event.family.value}: {happening(event)}. {_counterpart(event)}",
            (("function", event.what.strip("`")), ("library", event.family.name.lower())),
        )


def _counterpart(event: Event) -> str:
    if event.family in _COUNTERPARTS:
        return _COUNTERPARTS[event.family]
    for parts, counterpart in _FOR_THE_C_LIBRARY.items():
        if any(part in event.what for part in parts):
            return counterpart
    return "No GPU library has it: move the call out of the nest, or write it out."
