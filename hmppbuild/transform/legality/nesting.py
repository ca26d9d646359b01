"""Whether what is around a loop, in it and below it lets it have a new directive."""

from collections.abc import Collection, Iterator
from pathlib import PurePath

from hmppbuild import ir
from hmppbuild.ir.source import starts_within
from hmppbuild.transform.model import PortModel
from hmppbuild.transform.program import HMPP_MODELS, names_in
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.site import LoopSite

_HARMLESS = ("simd", "declare simd", "declare target", "end declare target", "routine")
_AT_ONCE = "Take the earlier patch back and name all loops in one, or add the directive by hand."


class AlreadyHasDirective(Refusal):
    """There is nothing to add, which is no fault."""


def place_of(span: ir.Span) -> str:
    return f"{PurePath(span.file).name}:{span.line}"


def is_for_threads(directive: ir.Directive) -> bool:
    """Whether it is an OpenMP directive that runs, and is not about a device."""
    others = {"target", "teams", "distribute", "declare", "threadprivate", "requires", "end"}
    return directive.model is ir.Model.OPENMP and others.isdisjoint(directive.words)


def has_device_directive(site: LoopSite) -> bool:
    others = (*site.loop.loop.directives, *_over(site))
    return any(each.model is ir.Model.OPENACC or "target" in each.words for each in others)


def check_undirected(site: LoopSite, removed: Collection[ir.Directive] = ()) -> None:
    loop, definition = site.loop.loop, site.studied.definition
    ours = () if site.model is PortModel.HMPP else HMPP_MODELS
    for each in loop.directives:
        if each.model not in ours and each not in removed:
            raise AlreadyHasDirective(f"it already has `{each.model.value} {each.construct}`")
    for each in _over(site):
        if each.model in ours or each in removed:
            continue
        where = f"the `{each.model.value} {each.construct}` at {place_of(each.span)}"
        if "data" not in each.words:
            raise AlreadyHasDirective(f"it already runs under {where}")
        if site.job.moves_data:
            raise Refusal(f"it runs under {where}, which takes it for host code", _AT_ONCE)
    for each in directives_below(site):
        if (
            each not in site.job.existing.replaced
            and each.model not in ours
            and each.construct not in _HARMLESS
            and each not in removed
        ):
            raise AlreadyHasDirective(
                f"it already holds the `{each.model.value} {each.construct}` at "
                f"{place_of(each.span)}"
            )
    if any(callee.id == definition.id for callee in site.callees()):
        raise Refusal("it calls the function that it is in", "Patch a loop outside the recursion.")


def check_surroundings(site: LoopSite) -> None:
    span = site.loop.loop.span
    unseen = [each for each in site.definition.function.left_out if starts_within(each, span)]
    unseen += (each for callee in site.callees() for each in callee.function.left_out)
    if unseen:
        raise Refusal(
            f"the directive would bring in {place_of(unseen[0])}, which was not analysed",
            "Build with the compiler's flag for the model, and ask again.",
        )
    hosts = (f for f in site.definition.unit.functions if starts_within(span, f.span))
    if pure := next((host for host in hosts if host.pure), None):
        raise Refusal(
            f"`{pure.name}` is pure, and so may hold no such directive",
            "Patch a loop of its caller, or let it be impure.",
        )
    if any(
        each.loop.kind in (ir.LoopKind.CONCURRENT, ir.LoopKind.FORALL) for each in site.around()
    ):
        raise Refusal(
            "it is inside a `do concurrent` or `forall`, which may hold no such directive",
            "Write that as a DO loop.",
        )
    if site.job.moves_data:
        _check_unmanaged(site)
        if site.definition.id in site.job.study.order.handlers:
            raise Refusal(
                "it may run at exit or on a signal, when the device cannot be used",
                "Call its function before the program ends.",
            )


def directives_below(site: LoopSite) -> Iterator[ir.Directive]:
    """Those in a loop, and in what it calls."""
    loop, definition = site.loop.loop, site.studied.definition
    yield from (d for d in definition.function.directives if starts_within(d.span, loop.span))
    yield from (each for callee in site.callees() for each in callee.function.directives)


def _over(site: LoopSite) -> Iterator[ir.Directive]:
    return (each for each in _governing(site) if each not in site.job.existing.replaced)


def _governing(site: LoopSite) -> Iterator[ir.Directive]:
    yield from site.loop.loop.within
    definition = site.studied.definition
    yield from (each for each in definition.function.directives if _is_for_device(each))
    for caller, call in site.job.whole.calls_leading_to(definition.id):
        yield from (each for each in caller.function.directives if is_around(each, call))


def _is_for_device(directive: ir.Directive) -> bool:
    return directive.construct in ("routine", "declare target") and not directive.clause(
        "routine", "target", "to", "link", "enter"
    )


def is_around(directive: ir.Directive, call: ir.Span) -> bool:
    declares = directive.words[:1] in (("declare",), ("callsite",))
    return not declares and directive.holds(call)


def _check_unmanaged(site: LoopSite) -> None:
    """A data clause copies nothing that is on the device already, however stale it is there."""
    used = _statics_of(site)
    for _, each in site.job.whole.directives:
        if each.words[-2:] == ("enter", "data") and each not in site.job.existing.replaced:
            raise Refusal(
                f"the program keeps data on the device itself, from {place_of(each.span)} on",
                "Add the directive by hand, with the updates that this data needs.",
            )
        declared = {name for clause in each.clauses for name in clause.variables} & used
        if declared and each.construct in ("declare", "declare target"):
            raise Refusal(
                f"the directive at {place_of(each.span)} keeps `{min(declared)}` on the device",
                _AT_ONCE,
            )


def _statics_of(site: LoopSite) -> set[str]:
    bodies = (site.loop.loop,), *(callee.function.body for callee in site.callees())
    variables = {name.variable for body in bodies for name in names_in(body)}
    return {v.name for v in variables if v.storage is ir.Storage.STATIC and not v.constant}
