"""The parts of arrays that places and arguments stand for."""

from typing import NamedTuple

from hmppbuild import ir
from hmppbuild.analysis.symbolic.addresses import Address
from hmppbuild.analysis.symbolic.conditions import Condition, at_least
from hmppbuild.analysis.symbolic.polynomials import Atom, Poly


class Dimension(NamedTuple):
    """One dimension of an array in memory: symbolic lower bound, extent and stride."""

    lower: Poly
    extent: Poly | None
    stride: Poly
    element: ir.Type


class ViewAxis(NamedTuple):
    """One dimension of a section."""

    counter: Atom
    length: Poly | None


class ArrayView(NamedTuple):
    """The addresses that a place stands for. With no axes, it is just one."""

    address: Address
    axes: tuple[ViewAxis, ...] = ()
    exact: bool = True

    @property
    def ranges(self) -> tuple[Condition, ...]:
        return tuple(
            at_least(length - 1, Poly.of(counter))
            for counter, length in self.axes
            if length is not None
        )


class ArgumentBinding(NamedTuple):
    """What a dummy argument stands for while a call is followed."""

    actual: ArrayView
    in_sequence: bool = False
    """The dummy is laid over the storage from the actual's address on, whatever its shape."""
