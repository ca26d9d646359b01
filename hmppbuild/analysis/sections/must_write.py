"""Whether a section need not be copied in. It errs towards "no", since "yes" can destroy data."""

from collections.abc import Sequence
from dataclasses import replace

from hmppbuild.analysis.dependence.exposed_reads import Coverage
from hmppbuild.analysis.execution.trace import Access
from hmppbuild.analysis.sections.comparisons import Reasoner, unwrapped_sizes
from hmppbuild.analysis.sections.hulls import with_branches_joined
from hmppbuild.analysis.sections.storage import StorageBlock
from hmppbuild.analysis.symbolic.addresses import NEVER, Subscript, byte_offset, size_of
from hmppbuild.analysis.symbolic.conditions import Condition, all_of, at_least
from hmppbuild.analysis.symbolic.polynomials import ZERO, Atom, AtomKind, Poly

Box = Sequence[tuple[Poly, Poly]]
"""The first subscript and the count along each dimension, slowest first."""


def exposed_reads(reasoner: Reasoner, storage: StorageBlock) -> list[Access]:
    """The reads that may see what the storage held before."""
    coverage = Coverage(reasoner.symbols, reasoner.solver)
    writes = [] if storage.shared_out else [each for each in storage.accesses if each.write]
    reads = [each for each in storage.accesses if not each.write]
    reasoner.budget.spend(len(reads) * len(writes))
    return [read for read in reads if not (read.exact and coverage.covers(writes, read, 0))]


def fills(
    reasoner: Reasoner, storage: StorageBlock, shape: list[Subscript], box: Box, when: Condition
) -> bool:
    """Whether every element of a section is written, given a condition."""
    writes = [
        each
        for each in storage.accesses
        if each.write and each.exact and not each.address.punned
        if len(each.address.steps)
        == len(storage.path) + len(shape)
        == len(storage.path) + len(storage.run(each))
    ]
    if storage.shared_out or not writes:
        return False
    writes = list(with_branches_joined(reasoner, writes))
    given = all_of([when, *(at_least(count, 1) for _, count in box)])
    if any(_sweeps(reasoner, storage, write, shape, box, given) for write in writes):
        return True
    symbols = reasoner.symbols
    counters = [Poly.of(symbols.atom(AtomKind.COUNTER, 1, (0, None))) for _ in box]
    steps = [s._replace(value=b[0] + c) for s, b, c in zip(shape, box, counters, strict=True)]
    inside = [at_least(count - 1, c) for (_, count), c in zip(box, counters, strict=True)]
    element = replace(
        writes[0],
        address=writes[0].address._replace(steps=(*storage.path, *steps)),
        write=False,
        time=NEVER,
        frames=(),
        guard=(),
        ranges=(given, *inside),
    )
    return Coverage(symbols, reasoner.solver).covers(writes, element, 0)


def _sweeps(
    reasoner: Reasoner,
    storage: StorageBlock,
    write: Access,
    shape: list[Subscript],
    box: Box,
    given: Condition,
) -> bool:
    """Whether a rectangular nest counts through the section, as `i*n + j` does. isl cannot tell."""

    def plain(poly: Poly) -> Poly:
        return unwrapped_sizes(reasoner.symbols, poly)

    if any(count != step.extent for step, (_, count) in zip(shape[1:], box[1:], strict=True)):
        return False
    counts = _counts(reasoner, [c.mapped(plain) for c in write.guard + write.ranges], given)
    size = size_of(write.address.type)
    if counts is None or size is None:
        return False
    start, strides = plain(byte_offset(storage.run(write))), {}
    for counter in counts:
        strides[counter], start = start.split(counter)
    span = Poly.of(size)
    while pending := [c for c, stride in strides.items() if stride in (span, -span)]:
        if strides.pop(pending[0]) != span:
            start -= span * (counts[pending[0]] - 1)
        span *= counts[pending[0]]
    (first, count), outer = box[0], shape[0]
    wanted = plain((first - outer.lower) * outer.stride), plain(count * outer.stride)
    return all(stride == ZERO for stride in strides.values()) and (start, span) == wanted


def _counts(
    reasoner: Reasoner, guard: list[Condition], given: Condition
) -> dict[Atom, Poly] | None:
    """How often each loop around an access runs. None unless it then happens every time."""
    counts: dict[Atom, Poly] = {}
    for part in all_of(guard).conjuncts():
        counters = [atom for atom in part.poly.atoms() if atom.form is AtomKind.COUNTER]
        if not part.varies:
            if not reasoner.implies([given], part):
                return None
        elif len(counters) != 1:
            return None
        elif part != at_least(counter := Poly.of(counters[0])):
            count = part.poly + counter + 1
            bounds = part == at_least(count - 1, counter) and not count.varies
            if not bounds or counts.setdefault(counters[0], count) != count:
                return None
    return counts if all(reasoner.is_natural(n - 1, [given]) for n in counts.values()) else None
