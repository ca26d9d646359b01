"""Picks, of all that is known when an access happens, what is worth telling the solver.

Leaving a condition out can only add dependences.
"""

from collections.abc import Iterable

from hmppbuild.analysis.execution.trace import Access
from hmppbuild.analysis.symbolic.conditions import Condition
from hmppbuild.analysis.symbolic.polynomials import Atom, AtomKind

_LARGEST_GUARD = 14


def domain_of(access: Access) -> list[Condition]:
    """The iteration space of an access."""
    loops = [condition for frame in access.frames for condition in frame.domain + frame.facts]
    return [*loops, *access.ranges]


def atoms_of(conditions: Iterable[Condition]) -> set[Atom]:
    atoms: set[Atom] = set()
    parts = list(conditions)
    for part in parts:
        atoms.update(part.poly.all_atoms())
        parts += part.parts
    return atoms


def guards_of(access: Access, about: set[Atom]) -> list[Condition]:
    """The conditions of the branches around an access that speak of certain values."""
    domain = {id(condition) for frame in access.frames for condition in frame.domain}
    kept: list[Condition] = []
    size = 0
    for condition in reversed(access.guard):
        if id(condition) in domain or size + condition.size > _LARGEST_GUARD:
            continue
        atoms = atoms_of([condition])
        if not atoms.isdisjoint(about) or any(atom.form is AtomKind.COUNTER for atom in atoms):
            kept.append(condition)
            size += condition.size
    return kept
