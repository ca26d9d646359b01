"""The reduction clauses of a loop, or atomic updates where no clause can name the target."""

from dataclasses import dataclass, field

from hmppbuild import ir
from hmppbuild.analysis.access_strides import stride_over
from hmppbuild.analysis.execution.trace import Access
from hmppbuild.analysis.findings import Reduction
from hmppbuild.analysis.sections.footprint import footprint_of
from hmppbuild.analysis.symbolic.addresses import RootKind, size_of
from hmppbuild.backend.rewriter import Layer, Wrap
from hmppbuild.backend.text.layout import Line, LineKind
from hmppbuild.ir.unparse import unparse
from hmppbuild.ir.walk import statements_in, subexpressions
from hmppbuild.rules.wording import FORTRAN_OPERATORS
from hmppbuild.transform.accumulators import Accumulator, accumulator_for
from hmppbuild.transform.model import PortModel
from hmppbuild.transform.program import names_in
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.site import LoopSite

LARGEST_COPY = 1 << 20
"""In bytes. Each thread has its copy on its stack, which may be as small as two of these."""

_ATOMIC = {"+": ("+", "-"), "*": ("*",), "&": ("&",), "|": ("|",), "^": ("^",)}
_USE_A_SCALAR = "Accumulate in a local scalar, and store that after the loop."


@dataclass(slots=True)
class Reductions:
    items: list[tuple[str, str]] = field(default_factory=list)
    """Each operator, with what its clause lists."""
    atomics: list[Wrap] = field(default_factory=list)
    assumes: list[str] = field(default_factory=list)
    sections: dict[str, str] = field(default_factory=dict)
    """By array, what is reduced of it. The clause touches all that, whatever the loop does."""
    accumulators: list[Accumulator] = field(default_factory=list)


def reductions_of(site: LoopSite) -> Reductions:
    found, judgement = Reductions(), site.loop.judgement
    for reduction in judgement.clauses.reductions:
        operator = reduction.op if site.is_c else FORTRAN_OPERATORS.get(reduction.op, reduction.op)
        taken = [each.variable.name for each in found.accumulators]
        if accumulator := accumulator_for(site, reduction, taken):
            found.accumulators.append(accumulator)
            found.items.append((operator, accumulator.variable.name))
            continue
        accesses = [
            access
            for access in site.loop.record.accesses
            if access.root in judgement.reduced and _belongs(access, reduction)
        ]
        alike = [
            each for each in judgement.clauses.reductions if each.variable == reduction.variable
        ]
        try:
            if len(alike) > 1 or not accesses:
                raise Refusal(
                    f"no one clause can name the parts of `{reduction.variable}` that it reduces",
                    _USE_A_SCALAR,
                )
            item = _item(site, reduction, accesses, found.assumes)
            found.items.append((operator, item))
            if any(access.address.steps for access in accesses):
                found.sections[reduction.variable] = item
        except Refusal:
            if len(alike) > 1 or not (atomics := _atomics(site, reduction, accesses)):
                raise
            found.atomics += atomics
    return found


def _belongs(access: Access, reduction: Reduction) -> bool:
    parts = subexpressions(access.place) if access.place and access.via is None else ()
    base = next((part.variable.name for part in parts if isinstance(part, ir.Name)), None)
    named = access.root.origin is RootKind.VARIABLE and access.root.text == reduction.variable
    return named or base == reduction.variable


def _item(site: LoopSite, reduction: Reduction, accesses: list[Access], assumes: list[str]) -> str:
    name, root = reduction.variable, accesses[0].root
    variable = root.variable if root.origin is RootKind.VARIABLE and root.text == name else None
    updates = [access for access in accesses if access.update]
    target = reduction.element or name
    if variable and not any(access.address.steps for access in accesses):
        return name
    if any(field.record for access in updates for field in access.address.fields):
        raise Refusal(f"a reduction clause cannot name the member `{target}`", _USE_A_SCALAR)
    if site.model in (PortModel.OPENACC, PortModel.HMPP):
        raise Refusal(
            f"it reduces `{target}`, and only scalars are sure to be reduced in this model",
            _USE_A_SCALAR if reduction.element else "Patch a loop inside it, or use OpenMP.",
        )
    is_global = any(
        each.variable.name == name and each.variable.storage is ir.Storage.STATIC
        for each in names_in((site.loop.loop,))
    )
    if is_global and site.is_c and site.model.offloads:
        raise Refusal(
            f"it reduces `{target}`, and Clang's code for that misses a global's mapped copy",
            _USE_A_SCALAR if reduction.element else "Accumulate in a local array.",
        )
    size = size_of(variable.type) if variable else None
    only_updated = all(a.update == reduction.op for a in accesses if not a.address.fields)
    if reduction.element and site.is_c:
        return _element(site, reduction, updates)
    if not only_updated or not (site.is_c or variable):
        raise Refusal(f"a reduction clause cannot name `{target}` alone", _USE_A_SCALAR)
    if size is not None and size <= LARGEST_COPY:
        return name
    if size is not None or site.model.offloads:
        raise Refusal(
            f"each thread would need its own copy of `{name}`, which may be too large for that",
            "Patch a loop inside it, or make the loop over that array the outer one.",
        )
    if variable and not site.is_c and has_known_shape(variable.type):
        return name
    return _section(site, name, assumes)


def has_known_shape(type_: ir.Type) -> bool:
    return not isinstance(type_, ir.ArrayType) or type_.extent is not None or type_.descriptor


def _element(site: LoopSite, reduction: Reduction, updates: list[Access]) -> str:
    """`s[k]` and `*s`, as sections of one element."""
    name, element = reduction.variable, reduction.element or ""
    if element.strip("()").replace(" ", "") == f"*{name}":
        return f"{name}[0:1]"
    subscript = element.removeprefix(name).strip()
    plain = element.startswith(name) and subscript.count("[") == 1 and "?" not in subscript
    if not (plain and subscript.startswith("[") and len(updates[0].address.subscripts) == 1):
        raise Refusal(f"a reduction clause cannot name `{element}`", _USE_A_SCALAR)
    # The clause makes the name stand for the copy, which has no other element.
    others = (a for a in site.loop.record.accesses if a.root is updates[0].root and not a.update)
    if next(others, None):
        raise Refusal(f"it reduces `{element}` and uses other elements of `{name}`", _USE_A_SCALAR)
    return f"{name}{subscript[:-1]}:1]"


def _section(site: LoopSite, name: str, assumes: list[str]) -> str:
    arrays = footprint_of(site.studied, site.loop, site.job.study).arrays
    array = next((each for each in arrays if each.name == name), None)
    if not (
        site.is_c and array and array.clause and array.touched and len(array.touched.ranges) == 1
    ):
        raise Refusal(
            f"the extent of `{name}`, which it reduces, is not known", "Declare it with one."
        )
    count, shown = array.touched.ranges[0].count, unparse(array.touched, ir.Language.C)
    if isinstance(count, ir.Integer) and count.value * (array.element_bytes or 8) > LARGEST_COPY:
        raise Refusal(f"`{name}` is too large to be copied for each thread", "Patch an inner loop.")
    # GCC's code fails on an empty section.
    needs = [] if isinstance(count, ir.Integer) else [f"`{shown}` is not empty, and fits a stack"]
    if (needs or array.assumes) and not site.job.assume:
        raise Refusal(
            f"its reduction needs that {'; and that '.join((*needs, *array.assumes))}",
            "Check that, and pass --assume.",
        )
    assumes += *needs, *array.assumes
    return array.clause


def _atomics(site: LoopSite, reduction: Reduction, accesses: list[Access]) -> list[Wrap]:
    """Only for scattered updates, as of a histogram. Threads would queue up for any others."""
    writes = [access for access in accesses if access.write]
    frame = site.loop.record.frame
    if site.model is PortModel.HMPP or not all(
        each.via is None and each.update and stride_over(each, frame) is None
        if each.address.subscripts
        else False
        for each in writes
    ):
        return []
    places = {id(each.place) for each in writes}
    statements = [
        each
        for each in statements_in(site.loop.loop.body)
        if isinstance(each, ir.Assign) and id(each.target) in places
    ]
    if len(statements) != len(places) or not all(_is_atomic(s, reduction.op) for s in statements):
        return []
    code, wraps = site.code, []
    line = Line(
        LineKind.CONSTRUCT, f"{'acc' if site.model is PortModel.OPENACC else 'omp'} atomic update"
    )
    for each in statements:
        if each.span.file != site.loop.loop.span.file:
            return []
        stretch = code.statement(each)
        if not code.is_plain_update(stretch, each.target.span.text):
            return []
        wraps.append(Wrap(code, stretch, Layer.KERNEL, (line,)))
    return wraps


def _is_atomic(statement: ir.Assign, operator: str) -> bool:
    type_, value = statement.target.type, statement.value
    return (
        isinstance(type_, ir.IntegerType | ir.FloatType)
        and type_.size in (4, 8)
        and not getattr(type_, "complex", False)
        and isinstance(value, ir.Binary)
        and value.operator.value in _ATOMIC.get(operator, ())
        and value.left == statement.target
    )
