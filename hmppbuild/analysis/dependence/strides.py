"""Subscripts that are flattened over symbolic extents, such as `i * n + j`.

The difference of two of them is `stride * rows + rest`, where the stride is fixed for the loop.
That product is linear once `rows` is 0, 1 or -1, and at least twice the stride in size otherwise.
This is all that a proof needs, and it guesses nothing about the array's shape.
"""

from collections.abc import Iterator
from typing import NamedTuple

from hmppbuild.analysis.symbolic.conditions import (
    Condition,
    all_of,
    any_of,
    at_least,
    equal,
    unequal,
)
from hmppbuild.analysis.symbolic.polynomials import Poly
from hmppbuild.analysis.symbolic.symbols import Symbols

_SHORTEST_ROW = 16
"""A constant stride from this size on is taken for the length of a row."""


class Linearised(NamedTuple):
    """A polynomial whose stride products are replaced by new values, with linear facts on them."""

    poly: Poly
    always: list[Condition]
    """What holds of the new values in `poly`, which stand for products."""
    nearby: list[Condition]
    """The cases in which that says exactly what they are."""


def stride_of(poly: Poly, depth: int) -> Poly | None:
    """The smallest symbolic factor, fixed in the loop at `depth`, of an index in a polynomial."""
    indices = dict.fromkeys(atom for m in poly.terms if len(m) > 1 for atom in m)
    factors = [(poly.split(index)[0], index) for index in indices]
    fixed = [(factor, index) for factor, index in factors if not factor.varies >> depth]
    if not fixed:
        return None
    stride, _ = min(
        fixed, key=lambda f: (not f[1].varies, f[0].degree, -f[1].varies, len(f[0].terms))
    )
    return stride if stride.terms[max(stride.terms, key=len)] > 0 else -stride


def linearised(poly: Poly, depth: int, symbols: Symbols) -> Linearised:
    always: list[Condition] = []
    nearby: list[Condition] = []
    while stride := stride_of(poly, depth):
        quotient, rest = poly.divide(stride)
        if quotient.constant is not None or len(always) > 3:
            break
        rows, *inner = linearised(quotient, depth, symbols)
        product = symbols.unknown(rows.varies | stride.varies)
        exact = [all_of((equal(rows, n), equal(product, stride * n))) for n in (0, 1, -1)]
        far = [
            all_of(
                (
                    at_least(rows * a, 2),
                    at_least(stride * b, 1),
                    at_least(product * a * b, stride * 2 * b + rows * a - 2),
                )
            )
            for a in (1, -1)
            for b in (1, -1)
        ]
        always += [*inner[0], any_of((*exact, *far, all_of((equal(stride), equal(product)))))]
        nearby += [*inner[1], any_of(exact)]
        poly = rest + product
    return Linearised(poly, always, nearby)


def separating_conditions(left: Poly, right: Poly, depth: int) -> Iterator[list[Condition]]:
    """Propose conditions under which rows do not run into each other. They are yet to be tested."""
    difference = left - right
    stride = stride_of(difference, depth) or stride_of(left, depth) or _constant_row(left, depth)
    if stride is None:
        yield []
        return
    fixed = Poly({m: c for m, c in difference.terms.items() if not any(a.varies for a in m)})
    rows, rest = (difference - fixed).divide(stride)
    for quotient, remainder in dict.fromkeys([(rows, rest + fixed), difference.divide(stride)]):
        reaches = [remainder.greatest(), (-remainder).greatest()]
        if remainder.degree > max(stride.degree, 1):
            continue
        if not remainder.terms:
            own = [unequal(stride)]
        elif reaches[0] is not None and reaches[1] is not None:
            own = [at_least(stride, reach + 1) for reach in reaches if reach is not None]
        else:
            continue
        if stride.constant is None and any(_caps_a_size(condition) for condition in own):
            continue
        outer = left.divide(stride)[0]
        for inner in separating_conditions(outer, outer - quotient, depth):
            yield own + inner


def _constant_row(poly: Poly, depth: int) -> Poly | None:
    steps = [abs(c) for m, c in poly.terms.items() if m and m[0].varies >> depth]
    return next((Poly.of(step) for step in sorted(steps) if step >= _SHORTEST_ROW), None)


def _caps_a_size(condition: Condition) -> bool:
    """Whether it holds only of small problems, and so is no fair thing to assume."""
    coefficients = [c for monomial, c in condition.poly.terms.items() if monomial]
    return bool(coefficients) and max(coefficients) < 0
