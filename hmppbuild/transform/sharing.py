"""What each thread has its own copy of."""

import re
from dataclasses import dataclass

from hmppbuild import ir
from hmppbuild.analysis.symbolic.addresses import RootKind, size_of
from hmppbuild.ir.walk import statements_in, variables_in
from hmppbuild.transform import counters, headers
from hmppbuild.transform.counters import ClosedForms
from hmppbuild.transform.grid import Grid
from hmppbuild.transform.legality.canonical_form import index_of
from hmppbuild.transform.model import PortModel
from hmppbuild.transform.program import names_in
from hmppbuild.transform.reductions import (
    LARGEST_COPY,
    Reductions,
    has_known_shape,
    reductions_of,
)
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.site import LoopSite


@dataclass(frozen=True, slots=True)
class Privatisation:
    private: tuple[str, ...]
    lastprivate: tuple[str, ...]
    linear: tuple[tuple[str, str], ...]
    """Each counter with its step."""
    reductions: Reductions
    counters: ClosedForms


def sharing_of(site: LoopSite, grid: Grid) -> Privatisation:
    clauses, index = site.loop.judgement.clauses, index_of(site.loop.loop)
    _check_copies(site)
    private, last = set(clauses.private), set(clauses.lastprivate)
    if not _declares_index(site.loop.loop):
        private.add(index.name)
    private -= {*grid.indices[: grid.collapse], *last}
    extras = headers.extras_of(site)
    # With its step out of the header, compilers disagree on what `linear` leaves in a counter.
    if not site.model.offloads and not (extras and len(extras.advanced) > 1):
        linear = tuple((each.variable, counters.step_of(site, each)) for each in clauses.linear)
        found = counters.for_host(site)
    else:
        linear, found = (), counters.closed_forms(site)
        private.update(each.variable for each in clauses.linear)
        last.discard(index.name)
    if site.model.offloads:
        if last and site.model is not PortModel.TARGET:
            raise Refusal(
                f"`{min(last)}` may be read after it, and this model has no `lastprivate`",
                "Use a local variable of its own in the loop.",
            )
        kept = (r.variable for r in site.loop.judgement.copied if r.variable and r.text in last)
        if pointer := next((v for v in kept if isinstance(v.type, ir.PointerType)), None):
            raise Refusal(
                f"`{pointer.name}` would come back with an address of the device",
                "Use a local variable of its own in the loop.",
            )
    reductions = reductions_of(site)
    # Even with no iteration, GCC's `lastprivate` overwrites its variable, and a reduction goes
    # through its pointer, which may then be null.
    through = any(name != item for name, item in reductions.sections.items())
    through = through or any(each.needs_iteration for each in reductions.accumulators)
    if (last or through) and not site.loop.record.frame.trips:
        counters.guard(site, found)
    for each in reductions.accumulators:
        for variable in variables_in(each.member):
            check_visible(site, variable)
        found.before += each.before
        found.after[:0] = each.after
        found.edits += each.edits
    if extras:
        headers.check_unmoved(site, reductions.sections.values())
        statement, edits = headers.rewritten(site, extras)
        found.edits += edits
        if statement:
            found.before[:0] = "{", statement
            found.after.append("}")
    return Privatisation(tuple(sorted(private)), tuple(sorted(last)), linear, reductions, found)


def check_visible(site: LoopSite, variable: ir.Variable) -> None:
    """Refuse a static variable that may be declared in the loop, where no clause can name it."""
    if variable.storage is not ir.Storage.STATIC:
        return
    text = site.code.spelling(site.code.loop(site.loop.loop))
    name = re.escape(variable.name)
    if site.is_c:
        inside = re.search(rf"\b(static|extern)\b[^;]*\b{name}\b", text)
    else:
        inside = re.search(r"^(\w+:)?block$", text, re.MULTILINE) and re.search(
            rf"^use|::.*\b{name}\b|^(real|integer|logical|double|complex|type).*{name}\b",
            text,
            re.MULTILINE,
        )
    if inside:
        raise Refusal(
            f"`{variable.name}` is declared inside it, so that no clause can name it",
            "Declare it before the loop.",
        )


def _declares_index(loop: ir.Loop) -> bool:
    control = loop.control
    return isinstance(control, ir.Tested) and any(isinstance(s, ir.Declare) for s in control.start)


def _check_copies(site: LoopSite) -> None:
    judgement = site.loop.judgement
    spelled = {
        (n.variable, n.variable.name) for n in names_in((site.loop.loop,)) if not n.associated
    }
    for root in sorted(judgement.copied | judgement.reduced, key=lambda root: root.text):
        if root.variable and root.origin is RootKind.VARIABLE and not root.temporary:
            if (root.variable, root.text) not in spelled:
                raise Refusal(
                    f"it reaches `{root.text}` by another name, which a clause would miss",
                    "Use a local variable in the loop.",
                )
            check_visible(site, root.variable)
            site.code.check_private(root.variable.name)
    copied = {root.variable for root in judgement.copied if root.variable and not root.temporary}
    for variable in sorted(copied, key=lambda variable: variable.name):
        is_array = isinstance(variable.type, ir.ArrayType)
        on_heap = is_array and getattr(variable.type, "lower", None) is None
        if not has_known_shape(variable.type):
            raise Refusal(
                f"each thread needs its own `{variable.name}`, whose size is not declared",
                "Declare its last extent.",
            )
        if not on_heap and (size_of(variable.type) or 0) > LARGEST_COPY:
            raise Refusal(
                f"each thread needs its own `{variable.name}`, which may overflow its stack",
                "Make it smaller, or allocate it in the loop.",
            )
    if site.model.offloads:
        body = statements_in(site.loop.loop.body)
        copied |= {each.variable for each in body if isinstance(each, ir.Declare)}
        for variable in sorted(copied, key=lambda variable: variable.name):
            check_fixed_size(variable)


def check_fixed_size(variable: ir.Variable) -> None:
    type_ = variable.type
    while isinstance(type_, ir.ArrayType):
        if not isinstance(type_.extent, ir.Integer):
            is_ours = variable.storage is ir.Storage.TEMPORARY
            what = "a temporary array" if is_ours else f"`{variable.name}`"
            raise Refusal(
                f"each thread needs its own copy of {what}, whose size is no constant",
                "Give it a constant size, or one more dimension for the loop's index.",
            )
        type_ = type_.element
