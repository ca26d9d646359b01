"""The innermost loop jumps through an array instead of walking along it.

Memory moves in lines of 32 to 128 bytes. A loop that takes one element from each line pays for the
whole line, on the host as on a GPU. The contiguous subscript is the last in C and the first in
Fortran.

Before::

    void column_sums(int n, const double a[restrict n][n], double *restrict sum) {
      for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
          sum[j] += a[i][j];
    }

After::

    void column_sums(int n, const double a[restrict n][n], double *restrict sum) {
      for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
          sum[j] += a[i][j];
    }
"""

from collections.abc import Iterator

from hmppbuild.analysis.access_strides import array_accesses, contiguous_over, stride_over
from hmppbuild.analysis.execution.trace import Access
from hmppbuild.analysis.findings import Severity
from hmppbuild.analysis.nests import JudgedLoop, Nest
from hmppbuild.analysis.spelling import UnnamedError, quoted, spell
from hmppbuild.analysis.symbolic.polynomials import AtomKind, Poly
from hmppbuild.rules.rule import Finding, rule
from hmppbuild.rules.wording import arrays_of

_LARGE_IN_ELEMENTS = 8
_LARGE_IN_BYTES = 64


@rule("large-stride", Severity.WARNING)
def large_stride(nest: Nest) -> Iterator[Finding]:
    for loop in nest.loops():
        inner = [each for each in loop.walk() if each is not loop and each.recorded]
        if loop.short or not all(each.short for each in inner):
            continue
        accesses = [access for access in array_accesses(loop) if _is_innermost(loop, access)]
        unordered = tuple(each for each in nest.loops() if each.shares_header(loop))
        accesses = [access for access in accesses if not contiguous_over(access, unordered)]
        walker = _permuted_inwards(nest, loop)
        jumps = [(access, jump) for access in accesses if (jump := _jump(access, walker))]
        if jumps:
            first, (elements, size) = jumps[0]
            amount = f"{elements} elements ({size} bytes)" if size != elements else elements
            yield Finding(
                loop,
                f"{quoted(first)} moves by {amount} with each step of {walker.index}. "
                + _cure(nest, walker, accesses, [access for access, _ in jumps]),
                (("stride_elements", elements), ("stride_bytes", size), ("accesses", len(jumps))),
            )


def _permuted_inwards(nest: Nest, loop: JudgedLoop) -> JudgedLoop:
    """The loop that `hmppcg` puts in the place of an innermost one."""
    order = loop.listed_by("permute", "gridify")
    around = (each for each in nest.loops() if loop in each.walk())
    if loop.index_name not in order:
        return loop
    return next((each for each in around if each.index_name == order[-1]), loop)


def _cure(nest: Nest, loop: JudgedLoop, accesses: list[Access], jumping: list[Access]) -> str:
    """A parallel loop may always move inwards, past a loop that is perfectly nested in it."""
    outer = next((each for each in nest.loops() if each.children == [loop]), None)
    direct = outer is not None and any(each is loop.loop for each in outer.loop.body)
    if (
        outer
        and direct
        and outer.parallel
        and not (outer.between() or outer.judgement.clauses.linear)
    ):
        over = [contiguous_over(access, (outer, loop)) for access in accesses]
        if over.count(outer) > over.count(loop):
            return f"Interchange it with the loop over {outer.index}, which the dependences allow."
    return f"Store {arrays_of(jumping)} so that this loop's subscript is the contiguous one."


def _is_innermost(loop: JudgedLoop, access: Access) -> bool:
    """A callee's loop, or a section, walks the array in its place."""
    deeper = access.frames[loop.record.frame.depth + 1 :]
    return not access.ranges and (access.via is None or not deeper)


def _jump(access: Access, loop: JudgedLoop) -> tuple[int | str, int | str] | None:
    """The stride in elements and in bytes, if it is large."""
    frame, source = loop.record.frame, access.root.source
    if source and any(frame.counter in step.value.atoms() for step in source.subscripts):
        # Through a table of rows. With a fixed subscript it is more like an array of structures.
        return ("one row", "one row") if access.address.subscripts[-1].value.varies else None
    stride = stride_over(access, frame)
    if stride is None:
        return None
    if stride.elements.constant is not None:
        elements, size = abs(stride.elements.constant), abs(stride.bytes.constant or 0)
        return (
            (elements, size) if elements >= _LARGE_IN_ELEMENTS and size >= _LARGE_IN_BYTES else None
        )
    last = access.address.subscripts[-1].value
    # A lone `i * inc` may well be 1; a factor that another index fills in is a row's length.
    filled_in = any(atom.form is AtomKind.COUNTER for atom in last.split(frame.counter)[1].atoms())
    if frame.counter in last.atoms() and not filled_in and len(access.address.subscripts) == 1:
        return None
    return _spelt(stride.elements, stride.bytes, loop)


def _spelt(elements: Poly, size: Poly, loop: JudgedLoop) -> tuple[str, str]:
    try:
        return spell(elements, loop.record.names), spell(size, loop.record.names)
    except UnnamedError:
        return "a whole dimension", "a whole dimension"
