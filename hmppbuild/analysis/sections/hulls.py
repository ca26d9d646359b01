"""The range that the subscripts of some accesses span."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

from hmppbuild.analysis.execution.trace import Access, LoopFrame
from hmppbuild.analysis.sections.bounds import IrregularError, Piece, greatest, highest
from hmppbuild.analysis.sections.comparisons import (
    Reasoner,
    is_intricate,
    substituted,
    unwrapped_sizes,
)
from hmppbuild.analysis.symbolic.conditions import (
    FALSE,
    TRUE,
    Condition,
    all_of,
    at_least,
    negate,
)
from hmppbuild.analysis.symbolic.polynomials import ZERO, Atom, AtomKind, Poly
from hmppbuild.analysis.symbolic.symbols import Symbols

_MOST_BRANCHES = 8
_LARGEST_GUARD = 32


class Hull(NamedTuple):
    """The interval from the least to the greatest subscript that some accesses use."""

    first: Poly
    last: Poly
    when: Condition
    """If this fails, nothing is touched."""
    tight: bool = True
    """If `when` holds, both ends are touched. Otherwise that depends on data."""

    @property
    def length(self) -> Poly:
        return self.last - self.first + 1


class Hulls:
    """Computes the `Hull` of subscripts, in terms of values that the source can name."""

    def __init__(self, reasoner: Reasoner, nameable: Callable[[Atom], bool]) -> None:
        self._reasoner, self._symbols, self._nameable = reasoner, reasoner.symbols, nameable
        self._known: dict[tuple[Poly, tuple[Condition, ...]], Hull | None] = {}
        self._regular: dict[Poly, bool] = {}

    def of(self, subscripts: Sequence[tuple[Access, Poly]]) -> Hull | None:
        """None if no access ever happens. Raises `IrregularError`."""
        found = [hull for each in subscripts if (hull := self.of_one(*each))]
        certain = self._union([hull for hull in found if hull.tight])
        beyond = [h for h in found if not h.tight and not (certain and self.holds(certain, h))]
        if not beyond:
            return certain
        whole = self._union([*beyond, *([certain] if certain else [])])
        return whole and whole._replace(tight=False)

    def holds(self, outer: Hull, inner: Hull) -> bool:
        reasoner, given = self._reasoner, [inner.when]
        return (
            reasoner.implies(given, outer.when)
            and reasoner.is_natural(inner.first - outer.first, given)
            and reasoner.is_natural(outer.last - inner.last, given)
        )

    def of_one(self, access: Access, value: Poly) -> Hull | None:
        if not access.exact:
            raise IrregularError
        key = value - value.offset, access.guard + access.ranges
        if key not in self._known:
            self._known[key] = self._hull(access, key[0])
        hull, by = self._known[key], value.offset
        return hull and hull._replace(first=hull.first + by, last=hull.last + by)

    def _hull(self, access: Access, value: Poly) -> Hull | None:
        value, conditions = self._along_rows(access, value)
        value = unwrapped_sizes(self._symbols, value)
        conditions = [c.mapped(lambda p: unwrapped_sizes(self._symbols, p)) for c in conditions]
        if not self._is_regular(value):
            raise IrregularError
        usable = [part for part in conditions if all(map(self._is_regular, part.polys()))]
        if sum(part.size for part in usable) > _LARGEST_GUARD:
            domains = {part for frame in access.frames for part in frame.domain}
            usable = [part for part in usable if part in domains or part in access.ranges]
        linear = [part for part in usable if all(map(_is_linear, part.polys()))]
        atoms = {a for c in usable for p in (*c.polys(), value) for a in p.all_atoms()}
        counters = [
            atom for atom in atoms.union(value.all_atoms()) if atom.form is AtomKind.COUNTER
        ]
        started = [at_least(Poly.of(each)) for each in sorted(counters, key=attrgetter("serial"))]
        try:
            return self._between(value, usable + started, len(usable) == len(conditions))
        except IrregularError:
            if len(linear) == len(usable):
                raise
            return self._between(value, linear + started, tight=False)

    def _between(self, value: Poly, conditions: list[Condition], tight: bool) -> Hull | None:
        high = greatest(self._reasoner, value, conditions)
        low = greatest(self._reasoner, -value, conditions)
        if high is None or low is None:
            return None
        when = min(high.when, low.when, key=attrgetter("size"))
        return Hull(self._negated(low.value), high.value, when, tight)

    def _negated(self, poly: Poly) -> Poly:
        """With the sign inside a choice, where it mostly cancels another."""
        atom = poly.atom
        if not (atom and atom.condition):
            return -poly
        then, otherwise = map(self._negated, atom.operands)
        name = {"min": "max", "max": "min"}.get(atom.text, "")
        return self._symbols.select(atom.condition, then, otherwise, name)

    def _is_regular(self, poly: Poly) -> bool:
        if poly not in self._regular:
            plain = not is_intricate(poly) and all(map(self._is_regular_atom, poly.atoms()))
            self._regular[poly] = plain
        return self._regular[poly]

    def _is_regular_atom(self, atom: Atom) -> bool:
        if not atom.varies:
            return self._nameable(atom)
        if atom.form in (AtomKind.COUNTER, AtomKind.LOAD, AtomKind.OPAQUE):
            return atom.form is AtomKind.COUNTER
        tested = atom.condition.polys() if atom.condition else ()
        return all(map(self._is_regular, (*atom.operands, *tested)))

    def _along_rows(self, access: Access, value: Poly) -> tuple[Poly, list[Condition]]:
        """Make one loop of two over compressed rows, whose starts are taken to ascend."""
        conditions = list(all_of(access.guard + access.ranges).conjuncts())
        for inner in reversed(access.frames):
            rows = compressed_rows(self._symbols, access.frames, inner)
            if rows and inner.counter in value.atoms():
                entry = Poly.of(
                    self._symbols.atom(AtomKind.COUNTER, inner.counter.varies, (0, None))
                )
                value = value.substitute({inner.counter: rows.first + entry - rows.start}.get)
                # A condition on the row leaves some of the entries out.
                own = {*inner.domain, *rows.frame.domain}
                row_bit = rows.frame.counter.varies
                picked = any(c.varies & row_bit and c not in own for c in conditions)
                conditions = [part for part in conditions if part not in inner.domain]
                conditions.append(at_least(rows.end - rows.first - 1, entry))
                if picked or value.varies & row_bit:
                    conditions.append(at_least(self._symbols.unknown(row_bit)))
        return value, conditions

    def _union(self, hulls: list[Hull]) -> Hull | None:
        high = highest(self._reasoner, [Piece(hull.when, hull.last) for hull in hulls])
        low = highest(self._reasoner, [Piece(hull.when, -hull.first) for hull in hulls])
        return high and low and Hull(self._negated(low.value), high.value, high.when)


class Rows(NamedTuple):
    """The rows of a CSR-like loop nest, whose inner loop runs from `start[i]` to `start[i+1]`."""

    frame: LoopFrame
    """The loop over the rows."""
    start: Poly
    """Of the present row."""
    first: Poly
    end: Poly


def compressed_rows(symbols: Symbols, frames: Sequence[LoopFrame], inner: LoopFrame) -> Rows | None:
    """Recognise a loop from `start[i]` to just before `start[i + 1]`."""
    if inner.last is None:
        return None
    length = unwrapped_sizes(symbols, inner.last + 1)
    for atom in (a for a in length.atoms() if a.form is AtomKind.LOAD and a.varies):
        start = Poly.of(atom)
        for frame in frames[: frames.index(inner)]:
            row = frame.counter
            if frame.last and substituted(symbols, start, row, Poly.of(row) + 1) - start == length:
                ends = (substituted(symbols, start, row, end) for end in (ZERO, frame.last + 1))
                return Rows(frame, start, *ends)
    return None


def _is_linear(poly: Poly) -> bool:
    moving = [monomial for monomial in poly.terms if any(atom.varies for atom in monomial)]
    return all(len(monomial) == 1 and monomial[0].form is AtomKind.COUNTER for monomial in moving)


def with_branches_joined(reasoner: Reasoner, accesses: Sequence[Access]) -> Iterator[Access]:
    """An element that every branch of an `if` touches is touched whatever the condition is."""
    alike: dict[object, dict[tuple[Condition, ...], Access]] = defaultdict(dict)
    for access in accesses:
        key = access.address.steps, access.frames, access.ranges, access.exact
        alike[key][access.guard] = access
    for group in alike.values():
        if len(group) > _MOST_BRANCHES or any(len(guard) > _LARGEST_GUARD for guard in group):
            yield from group.values()
            continue
        first, *others = group
        shared = tuple(part for part in first if all(part in guard for guard in others))
        missed = all_of(negate(all_of(p for p in guard if p not in shared)) for guard in group)
        if missed is FALSE or (missed is not TRUE and not reasoner.possible([*shared, missed])):
            yield replace(group[first], guard=shared)
        else:
            yield from group.values()
