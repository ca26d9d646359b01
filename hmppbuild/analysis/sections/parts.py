"""The parts of an array that a region reads and writes. In doubt they are not known."""

from collections.abc import Sequence
from dataclasses import replace

from hmppbuild.analysis.execution.trace import Access
from hmppbuild.analysis.limits import LimitError
from hmppbuild.analysis.sections.bounds import IrregularError
from hmppbuild.analysis.sections.choice import Chooser
from hmppbuild.analysis.sections.hulls import Hull, with_branches_joined
from hmppbuild.analysis.sections.model import Part
from hmppbuild.analysis.sections.must_write import exposed_reads
from hmppbuild.analysis.sections.outlined_region import OutlinedRegion
from hmppbuild.analysis.sections.storage import StorageBlock
from hmppbuild.analysis.spelling import UnnamedError
from hmppbuild.analysis.symbolic.polynomials import Poly

_MOST_PARTS = 6
_MOST_ACCESSES = 200
"""More are not told apart, and make one part."""


def parts_touched(
    region: OutlinedRegion, storage: StorageBlock, *, write: bool
) -> tuple[Part, ...] | None:
    """What is written, or else what is read and may hold a value from before the region."""
    accesses = [access for access in storage.accesses if access.write == write]
    if not (accesses or storage.reshaped):
        return ()
    whole = Chooser(region, storage)
    if whole.obstacle():
        return None
    try:
        if not write and len(storage.accesses) <= _MOST_ACCESSES:
            accesses = exposed_reads(region.reasoner(), storage)
        if not whole.shape:
            record = whole.choose().section
            return (Part(record, False, True),) * bool(accesses) if record else None
        groups = _groups(region, whole, storage, accesses)
        return tuple(whole.narrowed(group).part() for group in groups)
    except (IrregularError, LimitError, UnnamedError):
        return None


def _groups(
    region: OutlinedRegion, whole: Chooser, storage: StorageBlock, accesses: list[Access]
) -> list[list[Access]]:
    """Sort accesses into runs that overlap or adjoin along the slowest dimension."""
    if len(accesses) > _MOST_ACCESSES:
        return [accesses]
    groups: list[list[tuple[Access, Hull]]] = []
    for access in with_branches_joined(region.reasoner(), accesses):
        if hull := region.hull(replace(storage, accesses=[access]), whole.shape, 0):
            met = [group for group in groups if _meets(hull, [other for _, other in group])]
            groups = [group for group in groups if group not in met]
            groups.append([*(member for group in met for member in group), (access, hull)])
    if len(groups) > _MOST_PARTS:
        return [accesses]
    return [sorted((access for access, _ in group), key=lambda a: a.time) for group in groups]


def _meets(hull: Hull, others: Sequence[Hull]) -> bool:
    """A guess for large sizes. It decides how many updates there are, not whether they suffice."""
    gaps = ((other.first - hull.last - 1, hull.first - other.last - 1) for other in others)
    return any(all(map(_is_closed, pair)) for pair in gaps)


def _is_closed(gap: Poly) -> bool:
    return all(by < 0 for monomial, by in gap.terms.items() if len(monomial) == gap.degree)
