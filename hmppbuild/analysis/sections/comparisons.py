"""Compares sizes and tidies conditions. In doubt a claim is not proved."""

from collections.abc import Iterable, Sequence
from itertools import islice
from math import gcd

from hmppbuild.analysis.dependence.solver import Solver
from hmppbuild.analysis.limits import LimitError
from hmppbuild.analysis.symbolic.conditions import (
    TRUE,
    Condition,
    Test,
    all_of,
    any_of,
    at_least,
    negate,
)
from hmppbuild.analysis.symbolic.polynomials import Atom, AtomKind, Poly
from hmppbuild.analysis.symbolic.symbols import Symbols

_MOST_ATOMS = 20
_MOST_COMPARISONS = 20_000
_HIGHEST_DEGREE = 6


class Budget:
    """The size of all the questions that may still be put about one piece of code."""

    def __init__(self) -> None:
        self._left = _MOST_COMPARISONS

    def spend(self, comparisons: int) -> None:
        self._left -= comparisons
        if self._left < 0:
            raise LimitError(f"its extents take more than {_MOST_COMPARISONS:,} comparisons")


class Reasoner:
    """Proves implications between symbolic conditions with isl, within a `Budget`."""

    def __init__(
        self, symbols: Symbols, lengths: Iterable[Atom] = (), budget: Budget | None = None
    ) -> None:
        """`lengths` are the values that are taken not to be negative where they multiply."""
        self.symbols = symbols
        self.solver = Solver()
        self.budget = budget or Budget()
        self._lengths = dict.fromkeys(lengths, 0)

    def possible(self, conditions: Iterable[Condition]) -> bool:
        asked = list(conditions)
        self.budget.spend(sum(each.size for each in asked))
        return self.solver.satisfiable(asked)

    def implies(self, given: Sequence[Condition], claim: Condition) -> bool:
        known = all_of(given).conjuncts()
        return all(
            part in known or not self.possible([*known, negate(part)]) for part in claim.conjuncts()
        )

    def is_natural(self, value: Poly, given: Sequence[Condition]) -> bool:
        """Whether it is at least 0."""
        if (value.constant or 0) > 0 or not value.terms:
            return True
        least = dict(self._lengths)
        for part in all_of(given).conjuncts():
            if part.test is Test.AT_LEAST_ZERO and (atom := (part.poly - part.poly.offset).atom):
                least[atom] = max(-part.poly.offset, least.get(atom, -part.poly.offset))
        for atom in value.atoms():
            if atom.low is not None:
                least[atom] = max(atom.low, least.get(atom, atom.low))
        # isl knows no products. Measured from their least values, their signs are plain to see.
        if all(atom in least for atom in value.atoms()):
            shifted = value.substitute(lambda atom: Poly.of(atom) + least[atom])
            if all(coefficient > 0 for coefficient in shifted.terms.values()):
                return True
        return self.implies(given, at_least(value))

    def simplified(self, condition: Condition, given: Condition = TRUE) -> Condition:
        """Drop the parts that the others imply."""
        kept = list(dict.fromkeys(map(_in_lowest_terms, condition.conjuncts())))
        for part in sorted(kept, key=_intricacy, reverse=True):
            others = [each for each in kept if each is not part]
            if (others or given is not TRUE or part.parts) and self.implies([given, *others], part):
                kept = others
        return all_of(kept)

    def either(self, one: Condition, other: Condition) -> Condition:
        """The disjunction, with no `or` where that can be."""
        if self.implies([other], one):
            return one
        if self.implies([one], other):
            return other
        shared = [part for part in one.conjuncts() if self.implies([other], part)]
        shared += [part for part in other.conjuncts() if self.implies([one], part)]
        common = self.simplified(all_of(shared))
        rest = any_of((self.simplified(one, common), self.simplified(other, common)))
        return common if self.implies([common], rest) else all_of((common, rest))


def is_intricate(poly: Poly) -> bool:
    """Whether it is made of so much that opening or writing it could take exponential time."""
    return next(islice(poly.all_atoms(), _MOST_ATOMS, None), None) is not None


def _in_lowest_terms(condition: Condition) -> Condition:
    poly = condition.poly
    unit = gcd(*(by for monomial, by in poly.terms.items() if monomial))
    if condition.test is not Test.AT_LEAST_ZERO or unit <= 1:
        return condition
    return at_least(Poly({m: by // unit for m, by in poly.terms.items() if by // unit}))


def _intricacy(condition: Condition) -> int:
    return sum(len(list(poly.all_atoms())) for poly in condition.polys())


def substituted(symbols: Symbols, poly: Poly, atom: Atom, value: Poly) -> Poly:
    """Replace an atom, also in the subscripts of loads."""

    def replacement(each: Atom) -> Poly | None:
        if each is atom:
            return value
        if each.form is not AtomKind.LOAD or each.array is None or not each.operands:
            return None
        subscripts = tuple(substituted(symbols, each, atom, value) for each in each.operands)
        within, varies = (each.low, each.high), each.array.varies
        return symbols.derived(each.array, subscripts, within, form=AtomKind.LOAD, varies=varies)

    return poly.substitute(replacement)


def unwrapped_sizes(symbols: Symbols, poly: Poly) -> Poly:
    """Take sizes to survive conversion to an unsigned or a narrower type of at least 32 bits."""

    def replacement(atom: Atom) -> Poly | None:
        if atom.form is AtomKind.WRAP and atom.modulus >= 1 << 32 and not atom.varies:
            plain = unwrapped_sizes(symbols, atom.operands[0])
            return plain if plain.degree * poly.degree <= _HIGHEST_DEGREE else None
        if atom.form is AtomKind.LOAD and atom.array and atom.operands:
            subscripts = tuple(unwrapped_sizes(symbols, each) for each in atom.operands)
            within, varies = (atom.low, atom.high), atom.array.varies
            return symbols.derived(
                atom.array, subscripts, within, form=AtomKind.LOAD, varies=varies
            )
        return None

    return poly if is_intricate(poly) else poly.substitute(replacement)
