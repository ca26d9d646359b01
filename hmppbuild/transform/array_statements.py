"""Fortran's array assignments as kernels, whose loops the compiler makes."""

from hmppbuild import ir
from hmppbuild.analysis.uses import uses_of
from hmppbuild.ir.walk import is_temporary, statements_in
from hmppbuild.transform.derived_types import stand_in
from hmppbuild.transform.legality.canonical_form import overwritten
from hmppbuild.transform.model import PortModel
from hmppbuild.transform.plan import Association, Enclosure
from hmppbuild.transform.program import loads
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.site import LoopSite

_WRITE_LOOPS = "Write it as DO loops."


def enclosure_for(site: LoopSite) -> Enclosure:
    """Read beforehand each scalar operand that the statement may change, as `x(1)` in `x = x/x(1)`.

    Fortran evaluates it once, but under a directive gfortran does so in each thread. For a device,
    the host reads every such operand, since the data clauses are for the loops alone.
    """
    hoisted = _check(site)
    operands = [use.place for each in hoisted for use in uses_of(each) if not use.shape_only]
    copies: dict[ir.Place, list[ir.Span]] = {}
    for place in (each for each in operands if not is_temporary(each)):
        is_array = isinstance(place.type, ir.ArrayType) or _is_section(place)
        is_loaded = is_array or (loads(place) and not isinstance(place.type, ir.PointerType))
        if (site.model.offloads and is_loaded) or overwritten(site, site.loop, [place]):
            if is_array or not isinstance(place.type, ir.IntegerType | ir.FloatType):
                raise Refusal(
                    f"each thread would evaluate `{place.span.text}` for itself",
                    "Compute that part into a variable of its own first.",
                )
            copies.setdefault(place, []).append(place.span)
    outermost = [p for p in copies if not any(p in _inside(other) for other in copies)]
    return Enclosure(
        associations=tuple(
            Association(stand_in(place, -1 - n), place, tuple(copies[place]), copied=True)
            for n, place in enumerate(outermost)
        )
    )


def _inside(place: ir.Place) -> list[ir.Place]:
    return [use.place for use in uses_of(ir.Evaluate(place, place.span))[1:]]


def _is_section(place: ir.Place) -> bool:
    while isinstance(place, ir.Index | ir.Member):
        if isinstance(place, ir.Index) and isinstance(place.subscript, ir.Triplet):
            return True
        place = place.array if isinstance(place, ir.Index) else place.record
    return False


def _check(site: LoopSite) -> list[ir.Statement]:
    """Return what the statement evaluates before its loops."""
    loop = site.loop
    if site.model not in (PortModel.OPENMP, PortModel.OPENACC):
        raise Refusal("this model has no directive for an array statement", _WRITE_LOOPS)
    parts, inside = site.siblings_of(loop.loop), list(statements_in((loop.loop,)))
    if any(isinstance(each, ir.Reshape) for each in parts):
        raise Refusal(
            "it may allocate its left side, which threads cannot share",
            "Write `(:)` after that, if it is always allocated.",
        )
    hoisted = [each for each in parts if each not in inside]
    stores = [s for s in inside if isinstance(s, ir.Assign) and not _is_scratch(s)]
    if (
        len(stores) != 1
        or not all(map(_is_scratch, hoisted))
        or any(isinstance(each, ir.Call) for each in inside)
        or not all(inner.parallel and not inner.judgement.reduced for inner in loop.walk())
    ):
        raise Refusal("compilers share only a plain array assignment among threads", _WRITE_LOOPS)
    return hoisted


def _is_scratch(statement: ir.Statement) -> bool:
    """Whether it only makes or sets a temporary of the front end's."""
    if not isinstance(statement, ir.Assign):
        return isinstance(statement, ir.Declare | ir.Evaluate)
    place = statement.target
    while isinstance(place, ir.Index):
        place = place.array
    return is_temporary(place)
