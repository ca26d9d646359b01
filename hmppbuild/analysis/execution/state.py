"""What is known of memory at one point of a function.

A scalar that only its own name can reach simply has a value. All else is versioned: each write
stamps its region, and a load is the same value as an earlier one if no stamp that could affect it
lies between them.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from hmppbuild import ir
from hmppbuild.analysis.aliasing import MemoryRegion
from hmppbuild.analysis.symbolic.addresses import Address, Field, Root, Value
from hmppbuild.analysis.symbolic.conditions import Condition
from hmppbuild.analysis.symbolic.polynomials import Atom

FOLLOWED_TYPES = ir.IntegerType, ir.BooleanType, ir.PointerType


class Stored(NamedTuple):
    """The last value written to an address, kept so that a later load can be given it."""

    address: Address
    value: Value
    stamp: Atom | None
    """The value is still there as long as this is the latest stamp that affects the address."""


@dataclass(slots=True)
class State:
    """The symbolic state at one point: path condition, scalars' values and memory versions."""

    guard: tuple[Condition, ...] = ()
    scalars: dict[Root, Value] = field(default_factory=dict)
    stamps: dict[MemoryRegion, Atom] = field(default_factory=dict)
    stored: dict[Hashable, Stored] = field(default_factory=dict)
    defined: dict[tuple[Root, tuple[Field, ...]], int] = field(default_factory=dict)
    epoch: Atom | None = None
    """A stamp on everything, from a point that control reaches in ways that are not followed."""

    def fork(self, *conditions: Condition) -> State:
        return State(
            self.guard + conditions,
            self.scalars.copy(),
            self.stamps.copy(),
            self.stored.copy(),
            self.defined.copy(),
            self.epoch,
        )

    def end_lifetimes(self, roots: Collection[Root]) -> None:
        """Drop what is known of variables whose life has ended."""
        dead = set()
        for root in roots:
            self.scalars.pop(root, None)
            self.defined.pop((root, ()), None)
            if not root.non_escaping:
                dead.add(root)
        if dead:
            self.stamps = {r: stamp for r, stamp in self.stamps.items() if r.root not in dead}
            self.stored = {c: s for c, s in self.stored.items() if s.address.root not in dead}
            self.defined = {n: time for n, time in self.defined.items() if n[0] not in dead}


def defined_in_all(states: list[State]) -> dict[tuple[Root, tuple[Field, ...]], int]:
    defined = states[0].defined.copy()
    for state in states[1:]:
        other = state.defined
        for name, time in defined.items() - other.items():
            if name in other:
                defined[name] = min(time, other[name])
            else:
                del defined[name]
    return defined
