"""Which loops of a nest a directive joins, and in which order they are to run."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

from hmppbuild import ir
from hmppbuild.analysis.access_strides import array_accesses, contiguous_over, moves_with
from hmppbuild.analysis.nests import JudgedLoop, can_join
from hmppbuild.backend.text.source import Edit
from hmppbuild.ir.walk import subexpressions, variables_in
from hmppbuild.transform.legality.canonical_form import bounds_of, check_canonical, index_of
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.site import LoopSite

_MOST_LOOPS = 3
_ENOUGH_FOR_A_CPU = 64
"""So many iterations keep the cores of a host busy."""


@dataclass(frozen=True, slots=True)
class Grid:
    """Perfectly nested and rectangular loops, any two of whose iterations are independent."""

    written: tuple[JudgedLoop, ...]
    """Outermost first, as is `order`."""
    order: tuple[JudgedLoop, ...]
    collapse: int
    """How many of `order` the directive governs."""

    @property
    def indices(self) -> list[str]:
        return [index_of(loop.loop).name for loop in self.order]

    @property
    def iterations(self) -> int | None:
        trips = [loop.record.frame.trips for loop in self.order[: self.collapse]]
        return None if None in trips else prod(each or 0 for each in trips)


def grid_of(site: LoopSite, asked: Sequence[str] = ()) -> Grid:
    """`asked` is the order of the indices that an `hmppcg permute` gives."""
    loops = [site.loop]
    while len(loops) < _MOST_LOOPS and len(inside := loops[-1].children) == 1:
        if not (can_join(loops[-1], inside[0]) and _joins(site, loops[-1], inside[0])):
            break
        loops += inside
    named = {index_of(loop.loop).name: loop for loop in loops}
    is_legal = sorted(asked) == sorted(named)
    order = [named[name] for name in asked] if is_legal else _coalesced(loops)
    if not site.code.can_swap([site.code.control(loop.loop) for loop in loops]):
        order = loops
    collapse = len(order)
    if not site.model.offloads and collapse > 1 and not loops[-1].children:
        # Collapsed, the innermost loop would no longer be vectorised.
        shared = Grid((), tuple(order), collapse - 1).iterations
        collapse -= shared is None or shared >= _ENOUGH_FOR_A_CPU
    return Grid(tuple(loops), tuple(order), collapse)


def interchange(site: LoopSite, grid: Grid, edits: Sequence[Edit]) -> list[Edit]:
    """Swap the headers. Other edits that lie in one move with it."""
    code, kept = site.code, list(edits)
    for there, wanted in zip(grid.written, grid.order, strict=True):
        if there is not wanted:
            start, end = code.control(wanted.loop).stretch
            text = code.source.text[start:end]
            for edit in sorted(edits, key=lambda edit: -edit.start):
                if start <= edit.start < end:
                    text = text[: edit.start - start] + edit.text + text[edit.end - start :]
                    kept.remove(edit)
            kept.append(Edit(*code.control(there.loop).stretch, text))
    return kept


def _joins(site: LoopSite, outer: JudgedLoop, inner: JudgedLoop) -> bool:
    """The outermost loop's clauses have to serve for all, and its assumptions too."""
    root, own = site.loop.judgement, inner.judgement
    if any(each.clauses.lastprivate or each.clauses.linear for each in (root, own)):
        return False
    if site.code.control(outer.loop).extras:
        return False
    whole = {(each.op, each.variable) for each in root.clauses.reductions if not each.element}
    start = site.loop.record.frame.start
    if not (
        inner.parallel
        and set(own.assumes) <= set(root.assumes)
        and all(each in root.copied or each.created_at > start for each in own.copied)
        and all(
            each in root.clauses.reductions or (each.op, each.variable) in whole
            for each in own.clauses.reductions
        )
        and inner.loop.span.file == outer.loop.span.file
        and not any(each.construct == "noparallel" for each in inner.loop.directives)
    ):
        return False
    try:
        check_canonical(site, inner)
        return site.code.holds_only(outer.loop, inner.loop) and _is_invariant(site, inner)
    except Refusal:
        return False


def _is_invariant(site: LoopSite, inner: JudgedLoop) -> bool:
    """Whether an inner header may be evaluated before the nest, even if that has no iteration."""
    outermost, index = site.loop, index_of(inner.loop)
    control = inner.loop.control
    if isinstance(control, ir.Tested) and control.before:
        return False
    bounds = bounds_of(inner.loop)
    around = [loop for loop in outermost.walk() if inner in loop.walk() and loop is not inner]
    changed = {
        a.root.variable for a in outermost.record.accesses if a.write and not a.address.steps
    }
    changed |= {index_of(loop.loop) for loop in around}
    changed |= {root.variable for root in outermost.judgement.copied}
    headers = variables_in(*(each for loop in around for each in bounds_of(loop.loop)))
    names = {each.name for each in headers | {index_of(loop.loop) for loop in around}}
    if (variables_in(*bounds) - {index}) & changed or index.name in names:
        return False
    frame = inner.record.frame
    varies = getattr(inner.record.index_value, "varies", 0)
    for condition in frame.domain:
        varies |= condition.varies
    if (varies & ~(1 << frame.depth)) >> outermost.record.frame.depth:
        return False
    evaluated = {part for each in bounds_of(outermost.loop) for part in subexpressions(each)}
    return not any(
        _may_trap(part) and part not in evaluated
        for each in bounds
        for part in subexpressions(each)
    )


def _may_trap(part: ir.Expression) -> bool:
    if isinstance(part, ir.Binary) and part.operator in (ir.Operator.DIVIDE, ir.Operator.REMAINDER):
        return not isinstance(part.right, ir.Integer)
    if isinstance(part, ir.Index):
        fixed = isinstance(part.array.type, ir.ArrayType) and part.array.type.lower is not None
        return not (fixed and isinstance(part.subscript, ir.Integer))
    return isinstance(part, ir.Dereference) or (
        isinstance(part, ir.Name) and part.variable.optional
    )


def _coalesced(loops: list[JudgedLoop]) -> list[JudgedLoop]:
    """Put innermost the loop over which most accesses are contiguous."""
    counts = dict.fromkeys(reversed(loops), 0)
    for access in array_accesses(loops[-1], within=loops[0]):
        over = contiguous_over(access, tuple(loops))
        if over in counts and moves_with(access, loops[-1].record.frame):
            counts[over] += 1
    best = max(counts, key=counts.__getitem__)
    return loops if best is loops[-1] else sorted(loops, key=counts.__getitem__)
