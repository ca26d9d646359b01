"""The arithmetic of a loop, and the traffic that feeds it. All of it is an estimate.

Both branches of an `if` count, and so does arithmetic that a compiler would hoist.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from math import gcd, prod

from hmppbuild import ir
from hmppbuild.analysis.cost.operation_counts import Body, Frames, bodies_in, dominant
from hmppbuild.analysis.execution.trace import Access
from hmppbuild.analysis.limits import LimitError
from hmppbuild.analysis.nests import JudgedLoop
from hmppbuild.analysis.queries import AnalysedFunction, ProgramQueries
from hmppbuild.analysis.sections.choice import Chooser
from hmppbuild.analysis.sections.comparisons import unwrapped_sizes
from hmppbuild.analysis.sections.footprint import gaps_of
from hmppbuild.analysis.sections.hulls import compressed_rows
from hmppbuild.analysis.sections.model import Amount, Precision, Work
from hmppbuild.analysis.sections.named_constants import SIZES_ONLY
from hmppbuild.analysis.sections.outlined_region import OutlinedRegion, scene_of
from hmppbuild.analysis.sections.storage import StorageBlock
from hmppbuild.analysis.spelling import UnnamedError
from hmppbuild.analysis.symbolic.addresses import size_of
from hmppbuild.analysis.symbolic.polynomials import ONE, ZERO, Atom, AtomKind, Poly
from hmppbuild.ir.arithmetic import binary, integer
from hmppbuild.ir.unparse import unparse
from hmppbuild.ir.walk import parts_of

_SCALE = 720
"""Totals are kept in multiples of its inverse, since triangular nests give fractions."""
_POWER_SUMS = ((12,), (-6, 6), (2, -6, 4), (0, 3, -6, 3))
"""Twelve times the sum of `k**p` for `k < n`, as the coefficients of `n`, `n**2` and so on."""
_HUGE = 10**6


def work_of(
    studied: AnalysedFunction, loop: JudgedLoop, study: ProgramQueries | None = None
) -> Work | None:
    """None if the loop could not be executed. With `study`, callers are asked for sizes."""
    if loop.recorded is None:
        return None
    try:
        scene = scene_of(studied, loop, study)
    except LimitError:
        return None
    storages = [each for each in scene.storages if each.name not in loop.judgement.clauses.private]
    to_arrays = [a for a, touched in scene.touched.items() if any(s in storages for s in touched)]
    streaming = [each for each in to_arrays if each.exact and each.address.varies]
    bodies = bodies_in(scene.isolated.accesses, streaming, 0)
    body = dominant(bodies)
    if body is None:
        return None
    counts = {each: _iterations(scene, each.frames) for each in bodies}
    flops = _total((each.flops, n) for each, n in counts.items())
    streamed = _total((each.streamed, n) for each, n in counts.items())
    compulsory = _total((_SCALE, _compulsory(scene, each)) for each in storages)
    intensity = body.flops / body.streamed if body.streamed else None
    best = _ratio(scene, flops, compulsory)
    if best is None and body.fresh:
        best = body.flops / body.fresh
    return Work(
        body.flops,
        body.streamed,
        body.intrinsics,
        _precision(loop.loop, streaming, body),
        intensity,
        best if best is None else max(best, intensity or 0),
        _amount(scene, _iterations(scene, body.frames[:1]), leading=False),
        _named_iterations(scene, body.frames),
        _amount(scene, flops),
        _amount(scene, streamed),
        _amount(scene, compulsory),
        all(each.exact and not each.ranges for each in to_arrays) and not any(gaps_of(scene)),
    )


def _total(terms: Iterable[tuple[int, Poly | None]]) -> Poly | None:
    total = ZERO
    for factor, poly in terms:
        if factor and poly is None:
            return None
        total += (poly or ZERO) * factor
    return total


def _iterations(scene: OutlinedRegion, frames: Frames) -> Poly | None:
    """Those of the innermost of some loops, times `_SCALE`."""
    total, symbols = Poly.of(_SCALE), scene.symbols
    entries: dict[Atom, Poly] = {}
    for frame in reversed(frames):
        if rows := compressed_rows(symbols, frames, frame):
            entries[rows.frame.counter] = rows.end - rows.first
        elif frame.counter in entries:
            total *= entries[frame.counter]
        else:
            summed = frame.last and _summed(total, frame.counter, _untiled(frame.last) + 1)
            if summed is None:
                return None
            total = summed
    return None if total.varies else scene.typical(total)


def _named_iterations(scene: OutlinedRegion, frames: Frames) -> Amount:
    """With the names of the constants that size the loops, where those can be kept."""
    for other in scene.with_symbols(SIZES_ONLY):
        nests = {access.frames for access in other.isolated.accesses}
        same = [n for n in nests if [f.loop.span for f in n] == [f.loop.span for f in frames]]
        if len(same) == 1 and (named := _amount(other, _iterations(other, same[0]))).formula:
            return replace(_amount(scene, _iterations(scene, frames)), formula=named.formula)
    return _amount(scene, _iterations(scene, frames))


def _untiled(last: Poly) -> Poly:
    """Take every tile to be full."""

    def full(atom: Atom) -> Poly | None:
        if atom.form is not AtomKind.SELECT or not atom.varies:
            return None
        rests = [(last.substitute({atom: each}.get).varies, each) for each in atom.operands]
        return next((each for varies, each in rests if not varies), None)

    return last.substitute(full)


def _summed(poly: Poly, counter: Atom, trips: Poly) -> Poly | None:
    total = ZERO
    for coefficients in _POWER_SUMS:
        poly, factor = poly.split(counter)
        for power, coefficient in enumerate(coefficients, 1):
            total += factor * prod([trips] * power, start=ONE) * coefficient
    return None if poly.terms else Poly({m: c // 12 for m, c in total.terms.items() if c // 12})


def _compulsory(scene: OutlinedRegion, storage: StorageBlock) -> Poly | None:
    """The bytes that move if each element is read at most once, and written at most once."""
    moving = [each for each in storage.accesses if each.address.varies]
    if not moving:
        return ZERO
    elements = _elements(scene, storage)
    if elements is None:
        # A gathered vector is taken to have an element for each iteration of the outermost loop.
        outer = moving[0].frames[0].last if moving[0].frames else None
        if outer is None or storage.root.varies:
            return None
        elements = outer + 1
    members = {(each.region.fields, each.write): each.address.type for each in moving}
    read_first = not moving[0].write
    size = sum(size_of(t) or 0 for (_, write), t in members.items() if write or read_first)
    return scene.typical(elements) * size


def _elements(scene: OutlinedRegion, storage: StorageBlock) -> Poly | None:
    """How many are touched, in all the rows if it stands for those of a table."""
    chooser = Chooser(scene, storage)
    pairs = zip(chooser.hulls, chooser.shape, strict=True)
    counts = [hull.length if hull else step.extent for hull, step in pairs]
    if storage.root.varies:
        counts.append(_elements(scene, storage.parent) if storage.parent else None)
    known = [count for count in counts if count is not None]
    return prod(known, start=ONE) if known and len(known) == len(counts) else None


def _ratio(scene: OutlinedRegion, flops: Poly | None, size: Poly | None) -> float | None:
    """At the sizes that are known. With others, its limit as they all grow, if it has one."""
    if flops is None or size is None:
        return None
    above, below = scene.number(flops), scene.number(size)
    if above is None or below is None:
        loads = [a for a in flops.atoms() if a.form is AtomKind.LOAD and a.operands]
        if flops.degree > size.degree or loads:
            return None
        above, below = scene.number(_leading(flops), _HUGE), scene.number(_leading(size), _HUGE)
    return above / below if above is not None and below and below > 0 else None


def _leading(poly: Poly) -> Poly:
    return Poly({m: c for m, c in poly.terms.items() if len(m) == poly.degree})


def _amount(scene: OutlinedRegion, scaled: Poly | None, leading: bool = True) -> Amount:
    if scaled is None:
        return Amount()
    number, formula = scene.number(scaled), None
    terms = _leading(scaled) if leading else scaled
    common = gcd(_SCALE, *terms.terms.values())
    reduced = unwrapped_sizes(scene.symbols, Poly({m: c // common for m, c in terms.terms.items()}))
    with suppress(UnnamedError):
        value = scene.lifter.value(reduced)
        if common != _SCALE:
            value = binary(ir.Operator.DIVIDE, value, integer(_SCALE // common))
        formula = unparse(value, scene.language)
    return Amount(formula, None if number is None else max(round(Fraction(number, _SCALE)), 0))


def _precision(loop: ir.Loop, accesses: list[Access], body: Body) -> Precision:
    """The widest in which it computes. One double constant is enough to cost a GPU its speed."""
    types = [part.type for part in parts_of((loop,)) if isinstance(part, ir.Binary | ir.Intrinsic)]
    types += [access.address.type for access in accesses]
    sizes = [each.size // (1 + each.complex) for each in types if isinstance(each, ir.FloatType)]
    if not sizes:
        return Precision.DOUBLE if body.flops else Precision.NONE
    return Precision.DOUBLE if max(sizes) > 4 else Precision.SINGLE
