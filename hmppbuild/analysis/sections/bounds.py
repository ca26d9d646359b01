"""The exact least and greatest value of a subscript, as a function of the sizes.

Counters are eliminated one by one, as by Fourier and Motzkin. isl would do that too, but not for
`i*n + j`, nor in terms that can be written back as source; here it only compares. An extreme is a
value that some iteration really takes, since one element more may lie outside the allocation.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

from hmppbuild.analysis.sections.comparisons import Reasoner, is_intricate, unwrapped_sizes
from hmppbuild.analysis.symbolic.conditions import (
    FALSE,
    Condition,
    Test,
    all_of,
    at_least,
    negate,
)
from hmppbuild.analysis.symbolic.polynomials import ZERO, Atom, AtomKind, Poly

_MOST_STEPS = 300
_Case = tuple[list[Condition], Poly]


class IrregularError(Exception):
    """A subscript has no extreme that can be stated."""


class Piece(NamedTuple):
    """An extreme value of a subscript, with the condition under which it is reached."""

    when: Condition
    """Exactly then is there any iteration at all."""
    value: Poly


def greatest(reasoner: Reasoner, value: Poly, conditions: Sequence[Condition]) -> Piece | None:
    """Over the iterations in which the conditions hold. None if there is never one."""
    return highest(reasoner, list(_Elimination(reasoner).pieces(value, conditions)))


def highest(reasoner: Reasoner, pieces: Sequence[Piece]) -> Piece | None:
    """The greatest value among those pieces whose conditions hold."""
    best = None
    for piece in sorted(dict.fromkeys(pieces), key=lambda piece: piece.when.size):
        best = piece if best is None else _higher(reasoner, best, piece)
        if is_intricate(best.value):
            raise IrregularError
    return best


def _higher(reasoner: Reasoner, one: Piece, other: Piece) -> Piece:
    when = reasoner.either(one.when, other.when)
    for a, b in ((one, other), (other, one)):
        lead = a.value - b.value
        if reasoner.is_natural(lead, [b.when]) and (
            when is a.when or reasoner.is_natural(-lead, [b.when, negate(a.when)])
        ):
            return Piece(when, a.value)
    for a, b in ((one, other), (other, one)):
        if reasoner.is_natural(a.value - b.value, [a.when, b.when]):
            test = reasoner.simplified(a.when, when)
            return Piece(when, reasoner.symbols.select(test, a.value, b.value))
    value = reasoner.symbols.maximum(one.value, other.value)
    for a, b in ((one, other), (other, one)):
        value = reasoner.symbols.select(reasoner.simplified(a.when, when), value, b.value)
    return Piece(when, value)


class _Elimination:
    def __init__(self, reasoner: Reasoner) -> None:
        self._reasoner, self._symbols = reasoner, reasoner.symbols
        self._steps = count()

    def pieces(self, value: Poly, conditions: Sequence[Condition]) -> Iterator[Piece]:
        whole = all_of(conditions)
        if whole is FALSE:
            return
        if next(self._steps) > _MOST_STEPS:
            raise IrregularError
        parts = list(whole.conjuncts())
        moving = [part for part in parts if part.varies]
        if not moving and not value.varies:
            if self._reasoner.possible(parts):
                yield Piece(self._reasoner.simplified(whole), value)
            return
        cases = list(self._cases(value, parts, moving))
        for case, changed in cases:
            if len(cases) == 1 or self._reasoner.possible(case):
                yield from self.pieces(changed, case)

    def _cases(
        self, value: Poly, parts: list[Condition], moving: list[Condition]
    ) -> Iterator[_Case]:
        """One step towards linear inequalities, and then towards fewer counters."""
        polys = [value, *(poly for part in moving for poly in part.polys())]
        atoms = list(dict.fromkeys(a for poly in polys for a in poly.atoms() if a.varies))
        if atom := next((atom for atom in atoms if atom.form is not AtomKind.COUNTER), None):
            if any(monomial.count(atom) > 1 for poly in polys for monomial in poly.terms):
                raise IrregularError
            opened = partial(unwrapped_sizes, self._symbols)
            for known, plain in self._meanings(atom, parts):
                put = partial(Poly.substitute, replacement={atom: opened(plain)}.get)
                case = [*(part.mapped(put) for part in parts), *(c.mapped(opened) for c in known)]
                yield case, put(value)
        elif branching := next((p for p in moving if p.test is not Test.AT_LEAST_ZERO), None):
            others = [part for part in parts if part is not branching]
            yield from (([*others, each], value) for each in _alternatives(branching))
        else:
            for counter in sorted(atoms, key=lambda atom: (-atom.varies, -atom.serial)):
                if bounds := self._bounds(counter, moving):
                    yield from self._without(counter, value, parts, *bounds)
                    return
            raise IrregularError

    def _meanings(self, atom: Atom, parts: list[Condition]) -> list[_Case]:
        """The plainer forms of a value, each with the conditions under which it holds."""
        reasoner, operands = self._reasoner, atom.operands
        if atom.condition:
            return [([atom.condition], operands[0]), ([negate(atom.condition)], operands[1])]
        operands = tuple(unwrapped_sizes(self._symbols, operand) for operand in operands)
        if atom.form in (AtomKind.LOAD, AtomKind.OPAQUE) or not reasoner.is_natural(
            operands[0], parts
        ):
            raise IrregularError
        if atom.form is AtomKind.WRAP:
            if atom.modulus < 1 << 32:
                raise IrregularError
            return [([], operands[0])]
        dividend, divisor = operands
        if atom.form is not AtomKind.REMAINDER:
            quotient = Poly.of(self._symbols.atom(AtomKind.COUNTER, 1))
            return [(_below(dividend - quotient * divisor, divisor), quotient)]
        turns = range(3)
        if not reasoner.is_natural(divisor * len(turns) - dividend - 1, parts):
            raise IrregularError
        return [(_below(dividend - divisor * n, divisor), dividend - divisor * n) for n in turns]

    def _bounds(
        self, counter: Atom, moving: list[Condition]
    ) -> tuple[list[Poly], list[Poly]] | None:
        """A counter's lower and upper bounds. None if one would be a fraction of other counters."""
        lower, upper = [], []
        for part in moving:
            factor, rest = part.poly.split(counter)
            by = factor.constant
            if by is None or (abs(by) > 1 and rest.varies):
                return None
            if by > 0:
                lower.append(-self._symbols.floor(rest, by))
            elif by < 0:
                upper.append(self._symbols.floor(rest, -by))
        return lower, upper

    def _without(
        self,
        counter: Atom,
        value: Poly,
        parts: list[Condition],
        lower: list[Poly],
        upper: list[Poly],
    ) -> Iterator[_Case]:
        reasoner = self._reasoner
        others = [part for part in parts if not (part.varies and counter in part.poly.atoms())]
        others += [at_least(high, low) for low in lower for high in upper]
        factor, rest = value.split(counter)
        if not factor.terms:
            yield others, rest
        elif factor.varies:
            raise IrregularError
        elif reasoner.is_natural(factor, parts):
            yield from ((case, rest + factor * end) for case, end in self._least(upper, others))
        elif reasoner.is_natural(-factor, parts):
            ends = self._least([-low for low in lower], others)
            yield from ((case, rest - factor * end) for case, end in ends)
        else:
            yield [*parts, at_least(factor)], value
            yield [*parts, at_least(-factor, 1)], value

    def _least(self, bounds: list[Poly], given: list[Condition]) -> Iterator[_Case]:
        kept = list(dict.fromkeys(bounds))
        for bound in list(kept):
            if any(b is not bound and self._reasoner.is_natural(bound - b, given) for b in kept):
                kept.remove(bound)
        if not kept:
            raise IrregularError
        if not any(bound.varies for bound in kept):
            while len(kept) > 1:
                kept.append(self._symbols.minimum(kept.pop(0), kept.pop(0)))
        for bound in kept:
            yield [*given, *(at_least(other, bound) for other in kept)], bound


def _below(value: Poly, limit: Poly) -> list[Condition]:
    return [at_least(value), at_least(limit, value + 1)]


def _alternatives(condition: Condition) -> Sequence[Condition]:
    poly = condition.poly
    if condition.test is Test.ZERO:
        return [all_of((at_least(poly), at_least(ZERO, poly)))]
    if condition.test is Test.NOT_ZERO:
        return [at_least(poly, 1), at_least(-poly, 1)]
    return condition.parts
