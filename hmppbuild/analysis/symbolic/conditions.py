"""Boolean formulas over polynomials, with negation pushed to the leaves."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from hmppbuild.analysis.symbolic.polynomials import ZERO, Poly


class Test(StrEnum):
    """The operator of a `Condition`: a comparison with zero, a conjunction or a disjunction."""

    AT_LEAST_ZERO = ">="
    ZERO = "="
    NOT_ZERO = "!="
    ALL = "and"
    ANY = "or"


class Condition(NamedTuple):
    """A Boolean formula: a polynomial compared with zero, or an `and` or `or` of formulas."""

    test: Test
    poly: Poly
    parts: tuple[Condition, ...]
    varies: int
    size: int

    def polys(self) -> Iterator[Poly]:
        yield self.poly
        for part in self.parts:
            yield from part.polys()

    def conjuncts(self) -> tuple[Condition, ...]:
        return self.parts if self.test is Test.ALL else (self,)

    def mapped(self, change: Callable[[Poly], Poly]) -> Condition:
        if self.test in (Test.ALL, Test.ANY):
            return _junction(self.test, (part.mapped(change) for part in self.parts))
        return _leaf(self.test, change(self.poly))


TRUE = Condition(Test.ALL, ZERO, (), 0, 0)
FALSE = Condition(Test.ANY, ZERO, (), 0, 0)


def at_least(left: Poly, right: Poly | int = 0) -> Condition:
    return _leaf(Test.AT_LEAST_ZERO, left - right)


def equal(left: Poly, right: Poly | int = 0) -> Condition:
    return _leaf(Test.ZERO, left - right)


def unequal(left: Poly, right: Poly | int = 0) -> Condition:
    return _leaf(Test.NOT_ZERO, left - right)


def all_of(parts: Iterable[Condition]) -> Condition:
    return _junction(Test.ALL, parts)


def any_of(parts: Iterable[Condition]) -> Condition:
    return _junction(Test.ANY, parts)


def negate(condition: Condition) -> Condition:
    test = condition.test
    if test is Test.AT_LEAST_ZERO:
        return at_least(-condition.poly, 1)
    if test is Test.ALL or test is Test.ANY:
        return _junction(Test.ANY if test is Test.ALL else Test.ALL, map(negate, condition.parts))
    return Condition(Test.ZERO if test is Test.NOT_ZERO else Test.NOT_ZERO, *condition[1:])


def _leaf(test: Test, poly: Poly) -> Condition:
    value = poly.constant
    if value is None:
        return Condition(test, poly, (), poly.varies, 1)
    holds = value >= 0 if test is Test.AT_LEAST_ZERO else (value == 0) == (test is Test.ZERO)
    return TRUE if holds else FALSE


def _junction(test: Test, parts: Iterable[Condition]) -> Condition:
    neutral, absorbing = (TRUE, FALSE) if test is Test.ALL else (FALSE, TRUE)
    given = [part for part in parts if part is not neutral]
    if len(given) <= 1:
        return given[0] if given else neutral
    flat: list[Condition] = []
    varies = 0
    for part in given:
        if part is absorbing:
            return absorbing
        flat += part.parts if part.test is test else (part,)
        varies |= part.varies
    kept = tuple(dict.fromkeys(flat))
    if len(kept) <= 1:
        return kept[0] if kept else neutral
    return Condition(test, ZERO, kept, varies, sum([part.size for part in kept]))
