"""One data region around a time loop, and the updates that its host code needs."""

import re
from collections.abc import Collection, Iterable, Sequence

from hmppbuild import ir
from hmppbuild.analysis.execution.machine import Definition
from hmppbuild.analysis.ipa.call_graph import FunctionId
from hmppbuild.analysis.sections.model import Direction
from hmppbuild.analysis.symbolic.addresses import RootKind
from hmppbuild.backend.rewriter import Code, Layer, Wrap
from hmppbuild.backend.targets import directives as wording
from hmppbuild.backend.targets import hmpp_mirrors as mirrors
from hmppbuild.backend.text.layout import Line
from hmppbuild.ir.walk import blocks_of, parts_of, statements_in, variables_in
from hmppbuild.transform.data import check_mappable, is_record, safe_direction
from hmppbuild.transform.data_region.model import DataRegion, Mapped, Update
from hmppbuild.transform.derived_types import associated, name_for, path_of
from hmppbuild.transform.legality.canonical_form import check_closed
from hmppbuild.transform.legality.nesting import directives_below, is_around, place_of
from hmppbuild.transform.model import PortModel
from hmppbuild.transform.program import HMPP_MODELS, names_in
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.site import LoopSite, PatchJob
from hmppbuild.transform.slabs import safely_sized


def region_around(
    driver: LoopSite,
    region: DataRegion,
    kernels: Sequence[LoopSite],
    resident: Collection[ir.Variable],
) -> list[Wrap]:
    """Raises `Refusal`. The kernels' own clauses are right without it."""
    job, loop, code = driver.job, driver.loop.loop, driver.code
    definition = driver.studied.definition
    if len(job.study.at(loop.span.file, loop.span.line)) != 1:
        raise Refusal("it is compiled more than once")
    if not region.mapped:
        raise Refusal(region.causes[0] if region.causes else "no array can stay on the device")
    is_hmpp = driver.model is PortModel.HMPP
    ignored = () if is_hmpp else HMPP_MODELS
    for each in (*loop.directives, *directives_below(driver)):
        if each.model not in ignored and (each.offloads or "data" in each.words):
            raise Refusal(f"it already uses the device, at {place_of(each.span)}")
    if any(each.model not in ignored for each in loop.directives):
        raise Refusal("it has a directive of its own")
    check_closed((loop,), definition.function)
    stretch = code.loop(loop)
    code.check_unprefixed(stretch)
    mapped = {
        each.clause: each
        for each in region.mapped
        if not each.holder or (driver.is_c and not is_hmpp)
    }
    kept = [mapped[clause] for clause in _kept(definition, mapped, resident)]
    if not kept:
        raise Refusal("no array can stay on the device")
    if is_hmpp and len(kept) < len(mapped):
        raise Refusal("HMPP keeps no derived type or named constant on the device")
    for array in kept:
        check_mappable(array.name, driver.is_c)
    assumes = (text for each in kept for text in each.assumes)
    opening, closing = mirrors.lifetime(driver, kept) if is_hmpp else _edges(driver, kept)
    before = *wording.assumptions(assumes), *opening
    return [
        *([mirrors.group(driver)] if is_hmpp else ()),
        Wrap(code, stretch, Layer.REGION, before, tuple(closing)),
        *(_update(driver, each, kernels, resident) for each in region.updates),
    ]


def _edges(driver: LoopSite, kept: Sequence[Mapped]) -> tuple[list[Line], list[Line]]:
    definition = driver.studied.definition
    items, names = _renamed(driver.code, definition, (each.clause for each in kept))
    moved = [(item, _direction(definition, each)) for item, each in zip(items, kept, strict=True)]
    opening, closing = _directives(driver, kept, moved)
    first, last = associated(names, {})
    return [*first, *opening], [*closing, *last]


def _directives(
    driver: LoopSite, kept: Sequence[Mapped], moved: wording.Moved
) -> tuple[Sequence[Line], Sequence[Line]]:
    model, holders = driver.model, [each.clause for each in kept if each.holder]
    if not any(re.match(r"[\w$]+->", each.name) for each in kept):
        outer, rest = wording.held_apart(model, moved, holders)
        opening, closing = wording.data_region(model, driver.is_c, rest)
        return (*outer, opening), closing
    # GCC 12 crashes on `p->a[0:n]` in a structured region. `exit data` reads the extents again.
    writes = [access for access in driver.loop.record.accesses if access.write]
    changed = {a.root.text for a in writes if a.root.origin is RootKind.VARIABLE}
    changed |= {f".{a.address.fields[-1].name}" for a in writes if a.address.fields}
    for each in kept:
        words = re.findall(r"\.?\w+", each.clause.removeprefix(each.name).replace("->", "."))
        if stale := min(changed.intersection(words), default="").lstrip("."):
            raise Refusal(f"it changes `{stale}`, which gives the extent of `{each.name}`")
    return wording.data_lifetime(model, moved, holders)


def _direction(definition: Definition, mapped: Mapped) -> Direction:
    variables = (name.variable for name in names_in(definition.function.body))
    variable = next((each for each in variables if each.name == mapped.name), None)
    return safe_direction(variable, mapped.direction) if variable else mapped.direction


def _kept(
    definition: Definition, items: Iterable[str], resident: Collection[ir.Variable]
) -> list[str]:
    """Leave out what the kernels move in another way: lasting globals, and whole derived types."""
    variables = {name.variable for name in names_in(definition.function.body)}
    lasting = {each.name for each in resident} - {v.name for v in variables if v not in resident}
    if definition.unit.language is ir.Language.C:
        return [item for item in items if re.split(r"\W", item)[0] not in lasting]
    lasting |= {each.name for each in variables if is_record(each) or each.constant}
    items = list(items)
    paths = [path_of(item)[0] for item in items]
    return [
        item
        for item, path in zip(items, paths, strict=True)
        if path or re.split(r"\W", item)[0] not in lasting
        if not (path and any(re.match(rf"{re.escape(path)}[%(]", other) for other in paths))
    ]


def _renamed(
    code: Code, definition: Definition, items: Iterable[str]
) -> tuple[list[str], dict[str, str]]:
    names: dict[str, str] = {}
    renamed = []
    is_c = definition.unit.language is ir.Language.C
    for item in (safely_sized(each, is_c) for each in items):
        path, section = ("", "") if is_c else path_of(item)
        if path and path not in names:
            names[path] = name_for(path, code, names.values())
        renamed.append(names[path] + section if path else item)
    return renamed, names


def _update(
    driver: LoopSite, update: Update, kernels: Sequence[LoopSite], resident: Collection[ir.Variable]
) -> Wrap:
    job, span = driver.job, update.statement.span
    compiles = job.study.at(span.file, span.line)
    if len(compiles) != 1:
        raise Refusal(f"{place_of(span)}, which needs an update, is compiled more than once")
    definition = compiles[0].definition
    code = job.draft.code(span.file, definition)
    try:
        stretch = code.statement(update.statement)
        code.check_unprefixed(stretch)
        block = tuple(
            each
            for each in statements_in(definition.function.body)
            if each.span.file == span.file
            if stretch.start <= _start(code, each.span) < stretch.end
        )
        _check_host(job, definition, block, kernels)
        update = _for_all_of(block, update)
        if update.to_device:
            check_closed(block, definition.function)
    except Refusal as refusal:
        raise Refusal(f"no update can be put at {place_of(span)}: {refusal.cause}") from refusal

    def lines(items: Sequence[str], to_host: bool) -> tuple[Line, ...]:
        if job.model is PortModel.HMPP:
            return tuple(mirrors.transfer(driver, items, to_host))
        renamed, names = _renamed(code, definition, _kept(definition, items, resident))
        first, last = associated(names, {})
        return *first, *wording.update(job.model, renamed, to_host), *last

    before, after = lines(update.to_host, True), lines(update.to_device, False)
    return Wrap(code, stretch, Layer.UPDATE, before, after)


def _for_all_of(block: ir.Block, update: Update) -> Update:
    """The rest of the text's statement may skip the part that is updated, or move its section."""
    own = {id(each) for each in statements_in((update.statement,))}
    rest = tuple(each for each in block if id(each) not in own)
    places = [each.target for each in rest if isinstance(each, ir.Assign)]
    places += (each.place for each in parts_of(rest) if isinstance(each, ir.AddressOf))
    changed = {variable.name for variable in variables_in(*places)}
    ranges = (re.sub(r"^[^\[(]*", "", item) for item in (*update.to_host, *update.to_device))
    moves = any(changed.intersection(re.findall(r"\w+", each)) for each in ranges)
    if not moves and not any(map(blocks_of, rest)):
        return update
    if not update.wide:
        raise Refusal("the statement does several things, and the array's extent is not known")
    return update.wide


def _start(code: Code, span: ir.Span) -> int:
    return code.source.offset(span.line, span.column)


def _check_host(
    job: PatchJob, definition: Definition, block: ir.Block, kernels: Sequence[LoopSite]
) -> None:
    """A statement of the text may be several of the IR, and an update has to stand outside all."""
    offloading: set[FunctionId] = {each.studied.definition.id for each in kernels}
    places = {each.loop.loop.span for each in kernels}
    if any(isinstance(each, ir.Loop) and each.span in places for each in block) or (
        offloading.intersection(job.whole.called_from(definition.unit_id, block))
    ):
        raise Refusal("the statement also runs a kernel")
    first = [(definition, each.span) for each in block[:1]]
    for caller, span in (*first, *job.whole.calls_leading_to(definition.id)):
        for each in caller.function.directives:
            if each.model not in HMPP_MODELS and is_around(each, span):
                raise Refusal(f"it runs under the directive at {place_of(each.span)}")
