"""Integer polynomials over atoms, the values that the analysis cannot or need not open."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from enum import IntEnum, auto
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from hmppbuild.analysis.symbolic.conditions import Condition


class AtomKind(IntEnum):
    """What an atom stands for, and so what its operands are."""

    COUNTER = auto()
    """A loop's iteration number, from 0. Its operand, if it has one, is the last value."""
    LOAD = auto()
    """What a variable or an element holds. Its operands are the subscripts."""
    OPAQUE = auto()
    QUOTIENT = auto()
    """By a positive constant, rounded towards zero."""
    FLOOR = auto()
    """By a positive constant, rounded down."""
    REMAINDER = auto()
    """By a divisor that is no constant."""
    SELECT = auto()
    WRAP = auto()
    """The operand, brought into the atom's range by modular arithmetic."""


class Contents(NamedTuple):
    """An array or a scalar, between one write to it and the next."""

    root: Hashable
    version: Hashable
    varies: int


@dataclass(eq=False, slots=True)
class Atom:
    """One value, as in SSA form. Two atoms are equal only if they are the same object."""

    serial: int
    form: AtomKind
    varies: int
    """Bit `d` is set if it may change from one iteration to the next of the loop at depth `d`."""
    operands: tuple[Poly, ...] = ()
    condition: Condition | None = None
    low: int | None = None
    high: int | None = None
    text: str = ""
    array: Contents | None = None
    """What a load is from."""

    @property
    def modulus(self) -> int:
        """The number of values in the range of a WRAP."""
        assert self.low is not None and self.high is not None
        return self.high - self.low + 1


Monomial = tuple[Atom, ...]
_serial = attrgetter("serial")


class Poly:
    """An immutable sum of monomials with integer coefficients."""

    __slots__ = ("_closure", "_hash", "terms", "varies")

    def __init__(self, terms: dict[Monomial, int], varies: int | None = None) -> None:
        """Take over `terms`, in which no coefficient is zero. `varies` is that of their atoms."""
        self.terms = terms
        self._hash: int | None = None
        self._closure: tuple[Atom, ...] | None = None
        if varies is None:
            varies = 0
            for monomial in terms:
                for atom in monomial:
                    varies |= atom.varies
        self.varies = varies

    @staticmethod
    def of(value: Atom | int) -> Poly:
        if isinstance(value, Atom):
            return Poly({(value,): 1}, value.varies)
        return _SMALL.get(value) or Poly({(): value}, 0)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Poly) and self.terms == other.terms)

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(frozenset(self.terms.items()))
        return self._hash

    def __add__(self, other: Poly | int) -> Poly:
        return self._plus(other, 1)

    def __sub__(self, other: Poly | int) -> Poly:
        return self._plus(other, -1)

    def __neg__(self) -> Poly:
        return self._scaled(-1)

    def __mul__(self, other: Poly | int) -> Poly:
        if isinstance(other, int):
            return self._scaled(other)
        if (factor := other.constant) is not None:
            return self._scaled(factor)
        if (factor := self.constant) is not None:
            return other._scaled(factor)
        terms: dict[Monomial, int] = {}
        for left, a in self.terms.items():
            for right, b in other.terms.items():
                both = tuple(sorted(left + right, key=_serial)) if left and right else left + right
                terms[both] = terms.get(both, 0) + a * b
        return Poly({m: c for m, c in terms.items() if c})

    def _scaled(self, factor: int) -> Poly:
        if factor == 1:
            return self
        return Poly({m: c * factor for m, c in self.terms.items()}, self.varies) if factor else ZERO

    def _plus(self, other: Poly | int, times: int) -> Poly:
        """`self + other * times`, for a factor that is not zero."""
        varies: int | None
        addend: dict[Monomial, int] | None
        if isinstance(other, int):
            addend, varies = {(): other} if other else None, self.varies
        else:
            addend, varies = other.terms, self.varies | other.varies
        if not addend:
            return self
        terms = self.terms.copy()
        for monomial, coefficient in addend.items():
            if total := terms.get(monomial, 0) + times * coefficient:
                terms[monomial] = total
            else:
                del terms[monomial]
                varies = None
        return Poly(terms, varies)

    @property
    def constant(self) -> int | None:
        """Its value, if it has no atoms."""
        if not self.terms:
            return 0
        return self.terms.get(()) if len(self.terms) == 1 else None

    @property
    def offset(self) -> int:
        """Its constant term."""
        return self.terms.get((), 0)

    @property
    def atom(self) -> Atom | None:
        """The atom that it is, if it is no more than that."""
        if len(self.terms) == 1:
            ((monomial, coefficient),) = self.terms.items()
            if coefficient == 1 and len(monomial) == 1:
                return monomial[0]
        return None

    @property
    def degree(self) -> int:
        return max(map(len, self.terms), default=0)

    def atoms(self) -> list[Atom]:
        return list({atom: None for monomial in self.terms for atom in monomial})

    def all_atoms(self) -> tuple[Atom, ...]:
        """Its atoms, and once each those that their values are computed from."""
        if self._closure is None:
            found, pending = [], self.atoms()
            seen = set(pending)
            while pending:
                found.append(atom := pending.pop())
                for operand in atom.operands if atom.form is not AtomKind.COUNTER else ():
                    fresh = [inner for inner in operand.atoms() if inner not in seen]
                    seen.update(fresh)
                    pending += fresh
            self._closure = tuple(found)
        return self._closure

    def split(self, atom: Atom) -> tuple[Poly, Poly]:
        """Return `factor` and `rest` such that this is `factor * atom + rest`."""
        factor, rest = {}, {}
        for monomial, coefficient in self.terms.items():
            if atom in monomial:
                at = monomial.index(atom)
                factor[monomial[:at] + monomial[at + 1 :]] = coefficient
            else:
                rest[monomial] = coefficient
        return Poly(factor), Poly(rest)

    def substitute(self, replacement: Callable[[Atom], Poly | None]) -> Poly:
        """Replace each atom for which `replacement` gives a value."""
        values = {a: value for a in self.atoms() if (value := replacement(a)) is not None}
        if not values:
            return self
        total: dict[Monomial, int] = {}
        for monomial, coefficient in self.terms.items():
            if len(monomial) == 1 and monomial[0] in values:
                term = values[monomial[0]]
            else:
                term = Poly({tuple([atom for atom in monomial if atom not in values]): 1})
                for atom in monomial:
                    if atom in values:
                        term *= values[atom]
            for each, factor in term.terms.items():
                if sum_ := total.get(each, 0) + coefficient * factor:
                    total[each] = sum_
                else:
                    del total[each]
        return Poly(total)

    def divide(self, divisor: Poly) -> tuple[Poly, Poly]:
        """Return `quotient` and `rest` such that this is `quotient * divisor + rest`.

        No term of `rest` is a multiple of the divisor's leading term.
        """
        lead = max(divisor.terms, key=_rank)
        scale = divisor.terms[lead]
        quotient, rest = ZERO, self
        while True:
            multiples = [
                monomial
                for monomial, coefficient in rest.terms.items()
                if coefficient % scale == 0
                and all(monomial.count(a) >= lead.count(a) for a in lead)
            ]
            if not multiples:
                return quotient, rest
            monomial = max(multiples, key=_rank)
            factors = list(monomial)
            for atom in lead:
                factors.remove(atom)
            term = Poly({tuple(factors): rest.terms[monomial] // scale})
            quotient, rest = quotient + term, rest - term * divisor

    def exactly_divided(self, divisor: Poly) -> Poly | None:
        if not divisor.terms:
            return None
        if by := divisor.constant:
            whole = not any(coefficient % by for coefficient in self.terms.values())
            return Poly({m: c // by for m, c in self.terms.items()}, self.varies) if whole else None
        quotient, rest = self.divide(divisor)
        return None if rest.terms else quotient

    def greatest(self) -> Poly | None:
        """Return an upper bound that is free of counters."""
        poly = self
        while counters := [atom for atom in poly.atoms() if atom.form is AtomKind.COUNTER]:
            counter = max(counters, key=lambda atom: (atom.varies, atom.serial))
            factor, poly = poly.split(counter)
            if factor.constant is None or (factor.constant > 0 and not counter.operands):
                return None
            if factor.constant > 0:
                poly += factor * counter.operands[0]
        return poly

    def bounds(self) -> tuple[int | None, int | None]:
        """Return constants that it stays within, or None for a side on which none is known."""
        low: int | None = 0
        high: int | None = 0
        for monomial, coefficient in self.terms.items():
            least, most = _bounds_of(monomial)
            if coefficient < 0:
                least, most = most, least
            low = None if low is None or least is None else low + coefficient * least
            high = None if high is None or most is None else high + coefficient * most
        return low, high


def _rank(monomial: Monomial) -> tuple[int, list[int]]:
    return len(monomial), [atom.serial for atom in reversed(monomial)]


def _bounds_of(monomial: Monomial) -> tuple[int | None, int | None]:
    if not monomial:
        return 1, 1
    if len(monomial) == 1:
        return monomial[0].low, monomial[0].high
    low = 1
    high: int | None = 1
    for atom in monomial:
        if atom.low is None or atom.low < 0:
            return None, None
        low *= atom.low
        high = None if high is None or atom.high is None else high * atom.high
    return low, high


_SMALL = {n: Poly({(): n} if n else {}) for n in range(-16, 257)}
ZERO = Poly.of(0)
ONE = Poly.of(1)
