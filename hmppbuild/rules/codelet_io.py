"""A `map`, `copy` or `io=` clause disagrees with what its code reads and writes.

It is a blocker if the device reads an array that is not copied in, writes a result that is not
copied back, or goes beyond the section that is mapped. It is a warning if a copy serves no purpose,
if an array that is only copied out is not written in full, if a pointer is mapped with no section,
or if a time loop copies in every step what only the device uses.

Defaults count too: `omp target` copies no scalar back, and a C codelet's arguments are `io=in`.

A clause copies nothing while a data region, `enter data` or `advancedload` holds its array. So the
rule says nothing of an array that the function, or any other code of the report, may hold.

Before::

    void scale(int n, double factor, const double *restrict x, double *restrict y) {
    #pragma omp target teams distribute parallel for map(to: x[0:n], y[0:n])
      for (int i = 0; i < n; i++)
        y[i] = factor * x[i];
    }

After::

    void scale(int n, double factor, const double *restrict x, double *restrict y) {
    #pragma omp target teams distribute parallel for map(to: x[0:n]) map(from: y[0:n])
      for (int i = 0; i < n; i++)
        y[i] = factor * x[i];
    }
"""

from collections.abc import Iterator

from hmppbuild import ir
from hmppbuild.analysis.audit.data_clauses.clauses import directives_of
from hmppbuild.analysis.audit.data_clauses.mismatches import Flaw, Mismatch, mismatches
from hmppbuild.analysis.audit.data_clauses.redundant_copies import repetitions
from hmppbuild.analysis.audit.data_clauses.scalars import lost_scalars
from hmppbuild.analysis.findings import Severity
from hmppbuild.analysis.queries import AnalysedFunction
from hmppbuild.analysis.sections.model import Direction
from hmppbuild.analysis.spelling import listed, where
from hmppbuild.rules.rule import Finding, rule

_WRONG = (Flaw.NOT_COPIED_IN, Flaw.NOT_COPIED_OUT, Flaw.TOO_SHORT)
_MESSAGES = {
    Flaw.NOT_COPIED_IN: "`{name}` is read {where}, but {given} does not copy it to the device.",
    Flaw.NOT_COPIED_OUT: "`{name}` is written {where}, but {given} does not copy it back.",
    Flaw.TOO_SHORT: "The subscripts of `{name}` run from {touched}, beyond what {given} maps.",
    Flaw.PARTLY_WRITTEN: "Only the subscripts from {touched} of `{name}` are written, so "
    "{given} replaces the other elements with undefined values.",
    Flaw.POINTER_ONLY: "`{name}` is a pointer, so {given} copies its value and not its array.",
    Flaw.NEEDLESS_IN: "All of `{name}` is overwritten, so {given} copies it in for nothing.",
    Flaw.NEEDLESS_OUT: "`{name}` is only read, so {given} copies it back for nothing.",
}
_KEEPING = {
    ir.Model.OPENMP: "Put `omp target data` around the loop.",
    ir.Model.OPENACC: "Put `acc data` around the loop.",
    ir.Model.HMPP: "Use `advancedload` before the loop, `noupdate` in it, `delegatedstore` after.",
}


@rule("codelet-io", Severity.BLOCKER)
def codelet_io(studied: AnalysedFunction) -> Iterator[Finding]:
    for directive in directives_of(studied.definition):
        whole = directive.words == ("codelet",)
        loops = (each for each in studied.loops() if whole or directive.holds(each.loop.span))
        place = next(loops, None) or directive.span
        for mismatch in mismatches(studied, directive):
            yield Finding(
                place,
                _message(mismatch),
                (("array", mismatch.transfer.name), ("direction", mismatch.right.value)),
                severity=None if mismatch.fault in _WRONG else Severity.WARNING,
            )
        for lost in lost_scalars(studied, directive):
            name, reader = lost.write.root.text, where(lost.read) if lost.read else "by the caller"
            yield Finding(
                place,
                f"`{name}` is written {where(lost.write)} and read {reader}, but `omp "
                f"target` does not copy a scalar back unasked. Write `map(tofrom: {name})`.",
                (("array", name), ("direction", Direction.INOUT.value)),
                severity=None if lost.is_result else Severity.WARNING,
            )
    for each in repetitions(studied):
        arrays = listed([f"`{name}`" for name in each.arrays])
        yield Finding(
            each.loop,
            f"Every step copies {arrays}, which the host does not use meanwhile. "
            + _KEEPING[each.model],
            (("arrays", len(each.arrays)),),
            severity=Severity.WARNING,
        )


def _message(mismatch: Mismatch) -> str:
    transfer = mismatch.transfer
    fault = _MESSAGES[mismatch.fault].format(
        name=transfer.name,
        where=where(mismatch.witness) if mismatch.witness else "",
        given="the default " * transfer.is_default + f"`{transfer.clause(transfer.direction)}`",
        touched=mismatch.touched,
    )
    if mismatch.fault is Flaw.TOO_SHORT:
        return f"{fault} Widen the section."
    if mismatch.fault is Flaw.POINTER_ONLY:
        return f"{fault} Give a section, as in `{transfer.name}[0:length]`."
    return f"{fault} Write `{transfer.clause(mismatch.right)}`."
