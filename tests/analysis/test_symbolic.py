"""The algebra agrees with plain integer arithmetic."""

from math import prod

from hypothesis import given, settings
from hypothesis import strategies as st

from hmppbuild.analysis.dependence.solver import Solver
from hmppbuild.analysis.dependence.strides import linearised
from hmppbuild.analysis.symbolic.conditions import equal, unequal
from hmppbuild.analysis.symbolic.polynomials import ZERO, AtomKind, Poly
from hmppbuild.analysis.symbolic.symbols import Symbols

SYMBOLS = Symbols()
ATOMS = [SYMBOLS.atom(AtomKind.OPAQUE, varies) for varies in (0, 0, 1, 1)]
small = st.integers(-9, 9)
points = st.lists(small, min_size=len(ATOMS), max_size=len(ATOMS))
seeded = settings(derandomize=True, deadline=None, max_examples=150)


@st.composite
def polys(draw):
    total = ZERO
    for factors in draw(st.lists(st.lists(st.sampled_from(ATOMS), max_size=3), max_size=4)):
        total += prod(map(Poly.of, factors), start=Poly.of(draw(small)))
    return total


def value(poly, point):
    return sum(c * prod(point[ATOMS.index(atom)] for atom in m) for m, c in poly.terms.items())


def at(point):
    return [equal(Poly.of(atom), number) for atom, number in zip(ATOMS, point, strict=True)]


@seeded
@given(polys(), polys(), points)
def test_arithmetic(a, b, point):
    x, y = value(a, point), value(b, point)
    assert [value(each, point) for each in (a + b, a - b, a * b)] == [x + y, x - y, x * y]


@seeded
@given(polys(), polys().filter(lambda poly: poly.terms))
def test_division_loses_nothing(a, b):
    quotient, rest = a.divide(b)
    assert quotient * b + rest == a


@seeded
@given(polys(), points)
def test_linearising_keeps_the_true_value_possible(poly, point):
    linear, always, _ = linearised(poly, 0, SYMBOLS)
    assert Solver().satisfiable([*at(point), *always, equal(linear, value(poly, point))])


@seeded
@given(st.integers(-999, 999), small.filter(bool))
def test_the_solver_divides_and_wraps_as_c_does(number, divisor):
    x = Poly.of(ATOMS[0])
    quotient = int(number / divisor)
    expected = {
        SYMBOLS.quotient(x, Poly.of(divisor)): quotient,
        SYMBOLS.remainder(x, Poly.of(divisor)): number - quotient * divisor,
        SYMBOLS.floor(x, 4): number >> 2,
        SYMBOLS.wrap(x, -128, 127): (number + 128) % 256 - 128,
        SYMBOLS.minimum(x, Poly.of(divisor)): min(number, divisor),
    }
    for poly, result in expected.items():
        assert Solver().satisfiable([equal(x, number), equal(poly, result)])
        assert not Solver().satisfiable([equal(x, number), unequal(poly, result)])
