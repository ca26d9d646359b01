"""One data region around a time loop, and the updates that its host code needs."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from hmppbuild import ir
from hmppbuild.analysis.execution.machine import Definition
from hmppbuild.analysis.ipa.call_graph import FunctionId
from hmppbuild.analysis.sections.model import Direction
from hmppbuild.analysis.symbolic.addresses import RootKind
from hmppbuild.backend.lines import Line
from hmppbuild.backend.printer import Brackets, SourcePrinter, assumptions, code
from hmppbuild.backend.rewriter import Layer, Rewriter, Wrap
from hmppbuild.backend.targets import hmpp, target_of
from hmppbuild.backend.targets import hmpp_mirrors as mirrors
from hmppbuild.backend.targets.directive_set import Moved
from hmppbuild.ir.source import starts_within
from hmppbuild.ir.walk import blocks_of, expressions_of, parts_of, statements_in, variables_in
from hmppbuild.transform.data import is_record, safe_direction
from hmppbuild.transform.data_region.host_uses import residencies
from hmppbuild.transform.data_region.model import DataRegion, Mapped, Update
from hmppbuild.transform.data_region.placement import region_of
from hmppbuild.transform.legality.canonical_form import check_closed
from hmppbuild.transform.legality.nesting import directives_below, is_around, place_of
from hmppbuild.transform.model import Note, PortModel
from hmppbuild.transform.plan import OffloadPlan
from hmppbuild.transform.program import HMPP_MODELS, loads, names_in
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.site import LoopSite, PatchJob


def keep_on_device(
    job: PatchJob, rewriter: Rewriter, plan: OffloadPlan, remarks: list[Note]
) -> dict[ir.Span, hmpp.Membership]:
    """Put data regions around the time loops. Under HMPP, the kernels have to know of them."""
    members, sites = {}, [(kernel.function, kernel.loop) for kernel in plan.kernels]
    for residency in residencies(job.study, sites, most=None):
        driver = LoopSite(job, *residency.driver)
        region = region_of(
            job.study, residency, mirrors=job.model is PortModel.HMPP, assume=job.assume
        )
        span = driver.loop.loop.span
        try:
            _check_unshared(driver, plan)
            rewriter.add(_region(rewriter, driver, region, plan))
            texts = [f"not in the data region: {cause}." for cause in region.causes]
        except Refusal as refusal:
            texts = [f"no data region, so each kernel copies its own: {refusal.cause}."]
        else:
            for place in {place for place, _ in region.mirrored}:
                names = frozenset(name for each, name in region.mirrored if each == place)
                members[place] = hmpp.Membership(mirrors.label_of(driver), names)
        remarks += (Note(span.file, span.line, text) for text in texts)
    return members


def _check_unshared(driver: LoopSite, plan: OffloadPlan) -> None:
    called = {callee.id for callee in driver.callees()}
    for kernel in plan.kernels:
        span, parts = kernel.loop.loop.span, (expressions_of(s) for s in kernel.host_statements)
        runs = starts_within(span, driver.loop.loop.span) or kernel.function.definition.id in called
        read = [each for part in parts for each in part]
        copies = [a.place for each in kernel.enclosures for a in each.associations if kernel.grid]
        tests = [each.when for each in kernel.enclosures]
        if runs and any(loads(each) for each in read if each not in (*copies, *tests)):
            raise Refusal(
                f"the new lines around {place_of(span)} need the host's data to be current"
            )


def _region(
    rewriter: Rewriter, driver: LoopSite, region: DataRegion, plan: OffloadPlan
) -> list[Wrap]:
    """Raises `Refusal`. The kernels' own clauses are right without it."""
    job, loop, resident = driver.job, driver.loop.loop, plan.resident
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
    wrap = rewriter.around(definition, loop.span, layer=Layer.REGION)
    wrap.file.check_unprefixed(wrap.statements[-1])
    printer = SourcePrinter(definition, wrap.file)
    mapped = {
        each.clause: each
        for each in region.mapped
        if not each.holder or (printer.is_c and not is_hmpp)
    }
    kept = [mapped[clause] for clause in _kept(definition, mapped, resident)]
    if not kept:
        raise Refusal("no array can stay on the device")
    if is_hmpp and len(kept) < len(mapped):
        raise Refusal("HMPP keeps no derived type or named constant on the device")
    for array in kept:
        if printer.is_c and not re.fullmatch(r"[\w$]+((\.|->)[\w$]+)*", array.name):
            raise Refusal(f"not every compiler can map `{array.name}`")
    assumes = (text for each in kept for text in each.assumes)
    opening, closing = (mirrors.lifetime if is_hmpp else _edges)(driver, kept, printer)
    return [
        *([mirrors.group(driver, rewriter)] if is_hmpp else ()),
        replace(wrap, before=(*assumptions(assumes), *opening), after=tuple(closing)),
        *(_update(rewriter, driver, each, plan) for each in region.updates),
    ]


def _edges(driver: LoopSite, kept: Sequence[Mapped], printer: SourcePrinter) -> Brackets:
    definition = driver.definition
    items, (first, last) = _renamed(printer, (each.clause for each in kept))
    moved = [(item, _direction(definition, each)) for item, each in zip(items, kept, strict=True)]
    opening, closing = _directives(driver, kept, moved, printer)
    return [*first, *opening], [*closing, *last]


def _directives(
    driver: LoopSite, kept: Sequence[Mapped], moved: Moved, printer: SourcePrinter
) -> Brackets:
    target, holders = target_of(driver.model), [each.clause for each in kept if each.holder]
    if not any(re.match(r"[\w$]+->", each.name) for each in kept):
        outer, rest = target.held_apart(moved, holders)
        opening, closing = target.data_region(rest, printer.is_c)
        return [*outer, *opening], closing
    # GCC 12 crashes on `p->a[0:n]` in a structured region. `exit data` reads the extents again.
    writes = [access for access in driver.loop.record.accesses if access.write]
    changed = {a.root.text for a in writes if a.root.origin is RootKind.VARIABLE}
    changed |= {f".{a.address.fields[-1].name}" for a in writes if a.address.fields}
    for each in kept:
        words = re.findall(r"\.?\w+", each.clause.removeprefix(each.name).replace("->", "."))
        if stale := min(changed.intersection(words), default="").lstrip("."):
            raise Refusal(f"it changes `{stale}`, which gives the extent of `{each.name}`")
    steps = [[each] for each in moved if each[0] in holders]
    steps.append([each for each in moved if each[0] not in holders])

    def split(step: Moved, idle: Direction) -> tuple[list[str], list[str]]:
        return [t for t, each in step if each is not idle], [t for t, each in step if each is idle]

    return (
        [target.enter(*split(step, Direction.OUT)) for step in steps],
        [target.exit(*split(step, Direction.IN)) for step in reversed(steps)],
    )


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
    paths = [_path_of(item)[0] for item in items]
    return [
        item
        for item, path in zip(items, paths, strict=True)
        if path or re.split(r"\W", item)[0] not in lasting
        if not (path and any(re.match(rf"{re.escape(path)}[%(]", other) for other in paths))
    ]


def _path_of(item: str) -> tuple[str, str]:
    """Split an item of a clause after its last component. The path is empty if it has none."""
    at, depth = len(item), 0
    while at and (depth or (at == len(item) and item.endswith(")"))):
        at -= 1
        depth += (item[at] == ")") - (item[at] == "(")
    return (item[:at], item[at:]) if re.search(r"%\w+$", item[:at]) else ("", item)


def _renamed(printer: SourcePrinter, items: Iterable[str]) -> tuple[list[str], Brackets]:
    names: dict[str, str] = {}
    renamed = []
    for item in items:
        path, section = ("", "") if printer.is_c else _path_of(item)
        if path and path not in names:
            names[path] = printer.unused_name(re.sub(r"(\(.*?\))?%", "_", path))
        renamed.append(names[path] + section if path else item)
    pairs = ", ".join(f"{name} => {path}" for path, name in names.items())
    return renamed, ([code(f"associate ({pairs})")], [code("end associate")]) if pairs else ([], [])


def _update(rewriter: Rewriter, driver: LoopSite, update: Update, plan: OffloadPlan) -> Wrap:
    job, span = driver.job, update.statement.span
    compiles = job.study.at(span.file, span.line)
    if len(compiles) != 1:
        raise Refusal(f"{place_of(span)}, which needs an update, is compiled more than once")
    definition = compiles[0].definition
    try:
        wrap = rewriter.around(definition, span)
        statement, body = wrap.statements[-1], statements_in(definition.function.body)
        wrap.file.check_unprefixed(statement)
        block = tuple(each for each in body if starts_within(each.span, statement.span))
        _check_host(job, definition, block, plan)
        update = _for_all_of(block, update)
        if update.to_device:
            check_closed(block, definition.function)
    except Refusal as refusal:
        raise Refusal(f"no update can be put at {place_of(span)}: {refusal.cause}") from refusal

    def lines(items: Sequence[str], to_host: bool) -> tuple[Line, ...]:
        if job.model is PortModel.HMPP:
            return tuple(mirrors.transfer(driver, items, to_host))
        printer = SourcePrinter(definition, wrap.file)
        renamed, (first, last) = _renamed(printer, _kept(definition, items, plan.resident))
        return *first, *target_of(job.model).update(renamed, to_host), *last

    return replace(wrap, before=lines(update.to_host, True), after=lines(update.to_device, False))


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


def _check_host(job: PatchJob, definition: Definition, block: ir.Block, plan: OffloadPlan) -> None:
    """A statement of the text may be several of the IR, and an update has to stand outside all."""
    offloading: set[FunctionId] = {each.function.definition.id for each in plan.kernels}
    places = {each.loop.loop.span for each in plan.kernels}
    if any(isinstance(each, ir.Loop) and each.span in places for each in block) or (
        offloading.intersection(job.study.program.called_from(definition.unit_id, block))
    ):
        raise Refusal("the statement also runs a kernel")
    first = [(definition, each.span) for each in block[:1]]
    for caller, span in (*first, *job.whole.calls_leading_to(definition.id)):
        for each in caller.function.directives:
            if each.model not in HMPP_MODELS and is_around(each, span):
                raise Refusal(f"it runs under the directive at {place_of(each.span)}")
