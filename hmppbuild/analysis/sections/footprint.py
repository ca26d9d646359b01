"""The data that a loop, or any run of statements, touches.

Counts and row lengths are taken not to be negative, the starts of compressed rows to ascend, and
buffers that are swapped to have one size. Any other premise is in `ArrayFootprint.assumes`.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from hmppbuild import ir
from hmppbuild.analysis.limits import LimitError
from hmppbuild.analysis.nests import JudgedLoop
from hmppbuild.analysis.queries import AnalysedFunction, ProgramQueries
from hmppbuild.analysis.reaching_definitions import ReachingDefinitions
from hmppbuild.analysis.sections.aliases import aliases_in
from hmppbuild.analysis.sections.choice import Chooser
from hmppbuild.analysis.sections.model import ArrayFootprint, Direction, Extent, Footprint, Scalar
from hmppbuild.analysis.sections.outlined_region import OutlinedRegion, scene_of
from hmppbuild.analysis.sections.storage import StorageBlock
from hmppbuild.analysis.spelling import quoted
from hmppbuild.analysis.symbolic.addresses import EVERYTHING


def footprint_of(
    studied: AnalysedFunction, loop: JudgedLoop, study: ProgramQueries | None = None
) -> Footprint:
    """Leave out what the loop's clauses make private. With `study`, callers are asked for sizes."""
    private = loop.judgement.clauses.private
    return _footprint(studied, lambda: scene_of(studied, loop, study), private, whole=False)


def footprint_of_block(
    studied: AnalysedFunction,
    block: ir.Block,
    study: ProgramQueries | None = None,
    *,
    whole: bool = False,
) -> Footprint:
    """`block` is consecutive statements of the function, or all its body.

    With `whole`, a section is all of an array or an allocation wherever its size is known.
    """
    history = ReachingDefinitions(studied.definition, studied.callees)
    return _footprint(studied, lambda: OutlinedRegion(history, block, study), (), whole)


def _footprint(
    studied: AnalysedFunction,
    execute: Callable[[], OutlinedRegion],
    private: Collection[str],
    whole: bool,
) -> Footprint:
    if failure := studied.definition.function.failure:
        return Footprint(gaps=(failure.rstrip("."),))
    try:
        scene = execute()
    except LimitError as limit:
        return Footprint(gaps=(str(limit),))
    gaps, aliases = tuple(dict.fromkeys(gaps_of(scene))), aliases_in(studied, scene)
    storages = [each for each in scene.storages if each.name not in private]
    arrays = {each: _array(scene, each, whole, sure=not gaps) for each in storages}
    return Footprint(
        tuple(
            _among(
                array, {arrays[s]: alike for s, alike in aliases[storage].items() if s in arrays}
            )
            for storage, array in arrays.items()
        ),
        tuple(scalar for scalar in _scalars(scene) if scalar.name not in private),
        gaps,
    )


def gaps_of(scene: OutlinedRegion) -> Iterator[str]:
    unseen = [event for event in scene.isolated.events if event.reaches_globals and not event.fatal]
    yield from (f"it runs {event.what}" for event in unseen)
    for access in () if unseen else scene.sorter.lost:
        if access.root is EVERYTHING:
            yield f"the call on line {access.line} may read any global"
        elif access.via:
            yield f"`{access.via.name}` uses a pointer that was not followed"
        else:
            yield f"it is not known what {quoted(access)} points into"


def _array(scene: OutlinedRegion, storage: StorageBlock, whole: bool, sure: bool) -> ArrayFootprint:
    chooser = Chooser(scene, storage)
    chosen = chooser.choose(whole=whole)
    extents = chosen.extents
    direction = Direction.IN
    if any(access.write for access in storage.accesses):
        direction = Direction.OUT if chosen.overwritten and sure else Direction.INOUT
    return ArrayFootprint(
        storage.name,
        storage.variable,
        direction,
        chooser.shape[-1].stride.constant if chooser.shape else chosen.bytes,
        chosen.clause,
        chosen.cause,
        storage.name + _subscripts(extents, scene.speller.in_c),
        extents,
        chosen.basis,
        chosen.bytes,
        chosen.assumes,
        tuple(each.name for each in storage.ancestors),
        hidden=storage.variable not in scene.history.variables,
    )


def _subscripts(extents: tuple[Extent, ...], in_c: bool) -> str:
    if in_c:
        return "".join(f"[{each.first}:{each.count}]" for each in extents)
    return f"({', '.join(f'{each.first}:{each.last}' for each in extents)})" if extents else ""


def _among(array: ArrayFootprint, aliases: dict[ArrayFootprint, bool]) -> ArrayFootprint:
    """Only the first and the last mapping of some storage copy, so all must copy alike."""
    if not aliases:
        return array
    written = any(each.direction is not Direction.IN for each in (array, *aliases))
    unproved = [
        f"the sections of `{min(array.name, other.name)}` and `{max(array.name, other.name)}` "
        "are the same or do not overlap"
        for other, alike in aliases.items()
        if not alike or _range(other) != _range(array)
    ]
    return replace(
        array,
        direction=Direction.INOUT if written else Direction.IN,
        aliases=tuple(each.name for each in aliases),
        assumes=(*array.assumes, *unproved),
    )


def _range(array: ArrayFootprint) -> str:
    return (array.clause or "").removeprefix(array.name)


def _scalars(scene: OutlinedRegion) -> Iterator[Scalar]:
    for variable, accesses in scene.sorter.scalars.items():
        written = any(access.write for access in accesses)
        if written or not isinstance(variable.type, ir.PointerType):
            read = any(not (access.write or access.defined) for access in accesses)
            hidden = variable not in scene.history.variables
            yield Scalar(variable.name, variable, read, written, hidden)
