"""Closed forms for an index's last value and for counters, where no clause gives them."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from hmppbuild import ir
from hmppbuild.analysis.findings import Linear
from hmppbuild.analysis.symbolic.addresses import RootKind
from hmppbuild.backend.rewriter import Layer, Wrap
from hmppbuild.backend.text.layout import Line, LineKind
from hmppbuild.backend.text.source import Edit
from hmppbuild.ir.walk import subexpressions, variables_in
from hmppbuild.transform import headers
from hmppbuild.transform.legality.canonical_form import bounds_of, first_of, index_of, overwritten
from hmppbuild.transform.program import names_in
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.site import LoopSite

_PLAIN = re.compile(r"[\w.%]+(->[\w.]+)*")
_C_INTEGERS = {2: "short", 4: "int", 8: "long long"}


@dataclass(slots=True)
class ClosedForms:
    """Statements before and after the loop, and at the start of its body."""

    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    inside: list[Wrap] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)


def step_of(site: LoopSite, counter: Linear) -> str:
    """The step, if its text is sure to mean the same before the loop and in it."""
    if isinstance(counter.step, int):
        return str(counter.step)
    accesses = site.loop.record.accesses
    steady = {a.root.text for a in accesses if not a.address.steps and a.via is None}
    steady -= {a.root.text for a in accesses if a.write}
    names = set(re.findall(r"[^\W\d]\w*", counter.step))
    types = (a.address.type for a in accesses if a.root.text in names)
    wraps = "-" in counter.step and ir.IntegerType(4, signed=False) in types
    if wraps or not re.fullmatch(r"[\w\s()*+-]+", counter.step) or not names <= steady:
        raise Refusal(
            f"the step of `{counter.variable}` has no plain name before the loop",
            "Compute it into a variable of its own there.",
        )
    headers.check_unmoved(site, [counter.step])
    return counter.step


def for_host(site: LoopSite) -> ClosedForms:
    """A loop sets its index even if it has no iteration."""
    index, trips = index_of(site.loop.loop), site.loop.record.frame.trips
    if index.name not in site.loop.judgement.clauses.lastprivate or trips:
        return ClosedForms()
    return ClosedForms([_set(site, index.name, site.code.control(site.loop.loop).first)])


def guard(site: LoopSite, found: ClosedForms) -> None:
    """Keep the directive from running where the loop has no iteration."""
    control, step = site.code.control(site.loop.loop), site.loop.step
    first, bound = _grouped(control.first), _grouped(control.bound)
    if site.is_c:
        if _changes_value(first_of(site.loop.loop)):
            first = f"({_cast_to_index(site)}){first}"
        found.before.append(f"if ({first} {control.test} {bound}) {{")
    elif step:
        found.before.append(f"if ({first} {'<=' if step > 0 else '>='} {bound}) then")
    else:
        raise Refusal(
            "its clauses are wrong for no iteration, and its step is no constant",
            "Use local variables of its own in the loop.",
        )
    found.after.insert(0, "}" if site.is_c else "end if")


def _changes_value(first: ir.Expression) -> bool:
    """Whether it may, as `size - 1` does on its way into an `int` if `size` is an unsigned 0."""
    return isinstance(first, ir.Convert) and not isinstance(first.operand, ir.Integer)


def _cast_to_index(site: LoopSite) -> str:
    type_ = index_of(site.loop.loop).type
    if not isinstance(type_, ir.IntegerType) or type_.size not in _C_INTEGERS:
        raise Refusal(
            "its index starts at a value of another type", "Convert that before the loop."
        )
    return f"{'' if type_.signed else 'unsigned '}{_C_INTEGERS[type_.size]}"


def closed_forms(site: LoopSite) -> ClosedForms:
    found, clauses = ClosedForms(), site.loop.judgement.clauses
    index, control = index_of(site.loop.loop), site.code.control(site.loop.loop)
    is_live = index.name in clauses.lastprivate
    if not (is_live or clauses.linear):
        return found
    _check(site, clauses.linear[0].variable if clauses.linear else index.name)
    first, by = _grouped(control.first), site.loop.step or 1
    last = _last_value(site, by)
    extras = control.extras
    for counter in clauses.linear:
        name, step = counter.variable, _grouped(step_of(site, counter))
        type_ = _variable(site, name).type
        # The product must neither overflow nor wrap in the index's type.
        wide = site.is_c and not (type_ == index.type and getattr(type_, "signed", False))
        inside, outside = (
            turns if step == "1" else f"{'(long)' * wide}{turns} * {step}"
            for turns in (_turns(at, first, by) for at in (index.name, _grouped(last)))
        )
        kept = unused_name(site, f"{name}_first")
        if isinstance(type_, ir.PointerType):
            start = _start_on_device(site, name) if site.model.offloads else kept
            opening = [] if site.model.offloads else ["{", f"void *const {kept} = (void *){name};"]
            # Built without the model's flag, the loop moves the pointer itself.
            texts, final = (
                [_set(site, name, start), f"{name} += {each};"] for each in (inside, outside)
            )
        else:
            opening = ["{", f"const long {kept} = {name};"]
            if not site.is_c:
                opening = ["block", f"integer(kind({name})) :: {kept}", f"{kept} = {name}"]
            texts, final = ([_set(site, name, f"{kept} + {each}")] for each in (inside, outside))
        ends_here = extras and extras.specifiers and name in headers.moved_names(site)
        found.before += opening
        found.after[:0] = final * (not ends_here) + ["}" if site.is_c else "end block"] * bool(
            opening
        )
        stretch = site.code.first_statement(site.loop.loop)
        lines = tuple(Line(LineKind.CODE, text) for text in texts)
        found.inside.append(Wrap(site.code, stretch, Layer.COUNTER, lines))
    if is_live:
        found.after.append(_set(site, index.name, last))
    return found


def unused_name(site: LoopSite, wish: str, taken: Collection[str] = ()) -> str:
    """One that neither the file nor a macro in the function has, and so hides nothing."""
    known = {*taken, *(n.variable.name for n in names_in(site.studied.definition.function.body))}
    text = site.code.source.text
    while wish in known or re.search(rf"\b{re.escape(wish)}\b", text, re.IGNORECASE):
        wish += "_"
    return wish


def loads(expression: ir.Expression) -> bool:
    """Whether it reads more than variables."""
    parts = list(subexpressions(expression))
    addressed = {id(each.place) for each in parts if isinstance(each, ir.AddressOf)}
    return any(
        isinstance(each, ir.Index | ir.Member | ir.Dereference)
        and not (id(each) in addressed or isinstance(each.type, ir.ArrayType))
        for each in parts
    )


def _variable(site: LoopSite, name: str) -> ir.Variable:
    roots = site.loop.judgement.copied
    return next(root.variable for root in roots if root.variable and root.text == name)


def _start_on_device(site: LoopSite, name: str) -> str:
    """A pointer has to start from the array that the data clauses name, as the header has it."""
    extras, settings = headers.extras_of(site), headers.settings_of(site)
    value = settings.get(_variable(site, name))
    if (
        not (extras and value)
        or loads(value)
        or variables_in(value) & {*settings, index_of(site.loop.loop)}
        or variables_in(value) & {root.variable for root in site.loop.judgement.copied}
        or overwritten(site, site.loop, [value])
    ):
        raise Refusal(
            f"a device cannot tell where the pointer `{name}` starts",
            "Subscript the array instead.",
        )
    return next(each.value for each in extras.settings if each.name == name)


def _check(site: LoopSite, name: str) -> None:
    loop, index = site.loop, index_of(site.loop.loop)
    bounds, first = bounds_of(loop.loop), first_of(loop.loop)
    types = [part.type for each in bounds for part in subexpressions(each)]
    writes = (access.root for access in loop.record.accesses if access.write)
    written = {
        root.variable for root in writes if root.origin is RootKind.VARIABLE or not site.is_c
    }
    # From a constant up by one, no difference of unsigned numbers wraps.
    rises = loop.step == 1 and site.code.control(loop.loop).test == "<"
    rises = rises and isinstance(first, ir.Integer) and 0 <= first.value < 1 << 31
    if (
        not loop.step
        or not (isinstance(index.type, ir.IntegerType) and index.type.size >= 4)
        or not all(_is_plain(site, each) for each in loop.judgement.clauses.linear)
        or (not rises and any(isinstance(t, ir.IntegerType) and not t.signed for t in types))
        or any(isinstance(t, ir.FloatType) for t in types)
        or (variables_in(*bounds) - {index}) & written
    ):
        raise Refusal(
            f"no clause of this model carries `{name}` through it, and no closed form is plain",
            "Compute it from the index, and set it after the loop if it is needed there.",
        )


def _is_plain(site: LoopSite, counter: Linear) -> bool:
    variable = _variable(site, counter.variable)
    type_ = variable.type
    is_small = isinstance(counter.step, int) and abs(counter.step) < 1 << 31
    if isinstance(type_, ir.IntegerType) and type_.signed:
        return type_.size >= 4
    if isinstance(type_, ir.IntegerType):
        return type_.size in (4, 8) and is_small
    return site.is_c and isinstance(type_, ir.PointerType) and not variable.restrict


def _last_value(site: LoopSite, by: int) -> str:
    """What the index holds after the loop."""
    loop, control = site.loop.loop, site.code.control(site.loop.loop)
    first, bound = _grouped(control.first), _grouped(control.bound)
    sign, is_strict = "+" if by > 0 else "-", control.test in ("<", ">")
    end = bound if is_strict else f"{bound} {sign} 1"
    if abs(by) > 1:
        room = f"{bound} - {first}" if by > 0 else f"{first} - {bound}"
        end = f"{first} {sign} ({room} + {abs(by) - is_strict}) / {abs(by)} * {abs(by)}"
    if site.is_c:
        return f"{first} {control.test} {bound} ? {end} : {first}"
    ends = [control.first, end]
    if index_of(loop).type != ir.INT or any(isinstance(e, ir.Convert) for e in bounds_of(loop)):
        ends = [f"int({each}, kind({index_of(loop).name}))" for each in ends]
    return f"{'max' if by > 0 else 'min'}({', '.join(ends)})"


def _turns(at: str, first: str, by: int) -> str:
    """How many iterations come before that in which the index has some value."""
    distance = f"({first} - {at})" if by < 0 else at if first == "0" else f"({at} - {first})"
    return distance if abs(by) == 1 else f"{distance} / {abs(by)}"


def _grouped(text: str) -> str:
    """A name may be a macro for a sum, but then it is hardly in lower case."""
    return text if _PLAIN.fullmatch(text) and text == text.lower() else f"({text})"


def _set(site: LoopSite, name: str, value: str) -> str:
    return f"{name} = {value}{';' * site.is_c}"
