"""Operands and operators in a row, grouped by Fortran's precedence.

The grammar's own grouping is not kept: it reads `a**b**c` as `(a**b)**c`, and the common extension
`a / -b * c` as `a / -(b * c)`.
"""

from collections.abc import Sequence
from typing import NamedTuple

from hmppbuild.frontend.fortran.parsing.phrases import NotUnderstood
from hmppbuild.frontend.fortran.syntax import Node, Operation

MAX_EXPRESSION_DEPTH = 200
TOO_DEEP = f"an expression past the limit on expression depth ({MAX_EXPRESSION_DEPTH})"

_LONGEST_CHAIN = 24
_LEVELS = (".eqv. .neqv.", ".or.", ".and.", ".not.", "== /= < <= > >=", "//", "+ -", "* /", "**")
_RANKS = {operator: rank for rank, level in enumerate(_LEVELS, 1) for operator in level.split()}
_DEFINED_BINARY, _DEFINED_UNARY = 0, len(_LEVELS) + 1
_ASSOCIATIVE = ({"+", "-"}, {"*"}, {".and."}, {".or."}, {"//"})


class Term(NamedTuple):
    """An operand in a Fortran expression, with the depth of its syntax tree."""

    node: Node
    depth: int


def _joined(operator: str, *terms: Term) -> Term:
    depth = 1 + max(term.depth for term in terms)
    if depth > MAX_EXPRESSION_DEPTH:
        raise NotUnderstood(TOO_DEEP)
    return Term(Operation(operator, tuple([term.node for term in terms])), depth)


def grouped(row: Sequence[Term | str]) -> Term:
    return _expression(list(reversed(row)), _DEFINED_BINARY)


def _expression(pending: list[Term | str], lowest: int) -> Term:
    """Consume, from the end of `pending`, all that binds at least as tightly as `lowest`."""
    result = pending.pop()
    if isinstance(result, str):
        rank = _RANKS.get(result, _DEFINED_UNARY)
        result = _joined(result, _expression(pending, max(rank + 1, lowest)))
    while (rank := _next_rank(pending)) >= lowest:
        links = []
        while _next_rank(pending) == rank:
            operator = str(pending.pop())
            links.append((operator, _expression(pending, rank if operator == "**" else rank + 1)))
        result = _chain(result, links)
    return result


def _next_rank(pending: list[Term | str]) -> int:
    return _RANKS.get(str(pending[-1]), _DEFINED_BINARY) if pending else -1


def _chain(first: Term, links: list[tuple[str, Term]]) -> Term:
    if len(links) > _LONGEST_CHAIN:
        operators = {operator for operator, _ in links}
        if any(operators <= family for family in _ASSOCIATIVE):
            signed = [_joined("-", term) if operator == "-" else term for operator, term in links]
            return _balanced(links[0][0].replace("-", "+"), [first, *signed])
    for operator, term in links:
        first = _joined(operator, first, term)
    return first


def _balanced(operator: str, terms: list[Term]) -> Term:
    """Regroup a long sum, as generated code has them, so that its depth is logarithmic."""
    if len(terms) == 1:
        return terms[0]
    half = len(terms) // 2
    return _joined(operator, _balanced(operator, terms[:half]), _balanced(operator, terms[half:]))
