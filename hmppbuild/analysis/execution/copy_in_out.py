"""Fortran's copy-in and copy-out.

A callee that needs contiguous storage gets a copy of a strided argument, all of which is read
before the call and written back after it.
"""

from enum import Enum, auto

from hmppbuild import ir
from hmppbuild.analysis.execution.layout import ArrayLayout
from hmppbuild.analysis.execution.machine import Machine
from hmppbuild.analysis.execution.sections import ArrayView
from hmppbuild.analysis.spelling import array_name


class _Packing(Enum):
    CONTIGUOUS = auto()
    DEPENDS = auto()
    """On what the caller's own caller passed, or on what a pointer is associated with."""
    STRIDED = auto()


def record_copy(
    machine: Machine,
    layout: ArrayLayout,
    place: ir.Place,
    actual: ArrayView,
    parameter: ir.Variable,
) -> None:
    """The read stands for the write back too, which harms only what another iteration writes."""
    type_ = parameter.type
    needs_packing = isinstance(type_, ir.ArrayType) and not type_.strided
    is_pointer = parameter.storage is not ir.Storage.REFERENCE
    packing = _packing_of(place) if needs_packing or is_pointer else _Packing.CONTIGUOUS
    if machine.trace and packing is not _Packing.CONTIGUOUS:
        machine.record(layout.elements(actual), False, place.span, place)
        if packing is _Packing.DEPENDS:
            copy = machine.trace.accesses[-1]
            copy.unless = f"`{array_name(copy)}` is contiguous, and so is passed without a copy"


def _packing_of(actual: ir.Place) -> _Packing:
    array, subscripts = _subscripted(actual)
    if isinstance(array, ir.Member) and _is_array(array.record):
        return _Packing.STRIDED
    if not isinstance(array.type, ir.ArrayType) or not _is_array(actual):
        return _Packing.CONTIGUOUS
    sections = [(n, each) for n, each in enumerate(subscripts) if isinstance(each, ir.Triplet)]
    for slowest, section in sections[-1:]:
        whole = all(each == ir.Triplet(None, None, None) for each in subscripts[:slowest])
        step = section.step
        if not whole or not (step is None or (isinstance(step, ir.Integer) and step.value == 1)):
            return _Packing.STRIDED
    return _Packing.DEPENDS if array.type.strided else _Packing.CONTIGUOUS


def _subscripted(place: ir.Place) -> tuple[ir.Place, list[ir.Expression | ir.Triplet]]:
    """The array, and its subscripts in Fortran's order."""
    subscripts = []
    while isinstance(place, ir.Index):
        subscripts.append(place.subscript)
        place = place.array
    return place, subscripts


def _is_array(place: ir.Place) -> bool:
    array, subscripts = _subscripted(place)
    return (
        isinstance(place.type, ir.ArrayType)
        or any(isinstance(each, ir.Triplet) for each in subscripts)
        or (isinstance(array, ir.Member) and _is_array(array.record))
    )
