"""Closed forms for an index's last value and for counters, where no clause gives them."""

from hmppbuild import ir
from hmppbuild.analysis.findings import Linear
from hmppbuild.analysis.symbolic.addresses import RootKind
from hmppbuild.ir.arithmetic import binary, converted, integer, plain_number, total
from hmppbuild.ir.walk import statements_in, subexpressions, variables_in
from hmppbuild.transform.headers import LoopHeader, step_in
from hmppbuild.transform.legality.canonical_form import overwritten
from hmppbuild.transform.plan import Enclosure, Local
from hmppbuild.transform.program import loads
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.site import LoopSite, new_variable

_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE = map(ir.Operator, "+-*/")


def counters_of(site: LoopSite, header: LoopHeader) -> dict[ir.Variable, ir.Expression]:
    """Each variable to which every iteration adds the same amount, with that amount."""
    variables = site.copied_variables()
    return {
        variables[counter.variable]: _step(site, header, variables[counter.variable], counter)
        for counter in site.loop.judgement.clauses.linear
    }


def _step(
    site: LoopSite, header: LoopHeader, variable: ir.Variable, counter: Linear
) -> ir.Expression:
    """The step, if it is sure to mean the same before the loop and in it."""
    if isinstance(counter.step, int):
        return integer(counter.step)
    loop = site.loop.loop
    each_time = (*loop.body, *(loop.control.after if isinstance(loop.control, ir.Tested) else ()))
    updates = [
        each
        for each in statements_in(each_time)
        if isinstance(each, ir.Assign) and each.target == site.name(variable)
    ]
    steps = [term for update in updates if update in each_time and (term := step_in(update))]
    writes = [a for a in site.loop.record.accesses if a.write and a.root.variable == variable]
    step = total(*steps)
    types = [part.type for part in subexpressions(step)]
    wraps = any(sign < 0 for sign, _ in steps) and ir.IntegerType(4, signed=False) in types
    if len(steps) != len(writes) or wraps or loads(step) or not site.is_steady(step):
        raise Refusal(
            f"the step of `{variable.name}` has no plain name before the loop",
            "Compute it into a variable of its own there.",
        )
    header.check_unmoved([step])
    return step


def guard(header: LoopHeader) -> Enclosure:
    """Keep the directive from running where the loop has no iteration."""
    if header.test is None:
        raise Refusal(
            "its clauses are wrong for no iteration, and its step is no constant",
            "Use local variables of its own in the loop.",
        )
    first = converted(header.first, header.bound.type)
    return Enclosure(when=ir.Binary(header.test, first, header.bound, ir.BOOLEAN))


def closed_forms(
    site: LoopSite, header: LoopHeader, counters: dict[ir.Variable, ir.Expression], is_live: bool
) -> tuple[Enclosure, ir.Block]:
    """What sets the counters and a live index after the loop, and what starts each iteration."""
    by = _check(site, header, counters)
    last = _last_value(header, by)
    declared = {each.variable for each in _settings(header) if isinstance(each, ir.Declare)}
    locals_, prologue, after = [], [], []
    for variable, step in counters.items():
        start: ir.Expression
        if isinstance(variable.type, ir.PointerType) and site.model.offloads:
            start = _start_on_device(site, header, variable)
        else:
            kept = new_variable(f"{variable.name}_first", variable.type)
            locals_.append(Local(kept, site.name(variable), site.name(variable)))
            start = site.name(kept)
        inside, outside = (
            site.assignment(variable, _advanced(header, start, step, _turns(header, at, by)))
            for at in (site.name(header.index), last)
        )
        prologue.append(inside)
        after += [] if variable in declared else [outside]
    after += [site.assignment(header.index, last)] if is_live else []
    return Enclosure(locals=tuple(locals_), after=tuple(after)), tuple(prologue)


def _settings(header: LoopHeader) -> ir.Block:
    return header.split.settings if header.split else ()


def _advanced(
    header: LoopHeader, start: ir.Expression, step: ir.Expression, turns: ir.Expression
) -> ir.Expression:
    if plain_number(step) != 1:
        # The product must neither overflow nor wrap in the index's type.
        is_safe = start.type == header.index.type and getattr(start.type, "signed", False)
        turns = binary(_MULTIPLY, turns if is_safe else converted(turns, ir.LONG), step)
    if isinstance(start.type, ir.PointerType):
        return ir.Binary(_ADD, start, turns, start.type)
    return binary(_ADD, start, turns)


def _start_on_device(site: LoopSite, header: LoopHeader, pointer: ir.Variable) -> ir.Expression:
    """A pointer has to start from the array that the data clauses name, as the header has it."""
    value = header.settings.get(pointer)
    own = {header.index, *header.settings, *(r.variable for r in site.loop.judgement.copied)}
    if (
        not value
        or loads(value)
        or variables_in(value) & own
        or overwritten(site, site.loop, [value])
    ):
        raise Refusal(
            f"a device cannot tell where the pointer `{pointer.name}` starts",
            "Subscript the array instead.",
        )
    return value


def _check(site: LoopSite, header: LoopHeader, counters: dict[ir.Variable, ir.Expression]) -> int:
    """Return the index's step, if the closed forms are exact."""
    loop, index, first = site.loop, header.index, header.first
    types = [part.type for each in header.reads for part in subexpressions(each)]
    writes = (access.root for access in loop.record.accesses if access.write)
    by_reference = site.language.passes_by_reference
    written = {root.variable for root in writes if root.origin is RootKind.VARIABLE or by_reference}
    # From a constant up by one, no difference of unsigned numbers wraps.
    rises = loop.step == 1 and header.test is ir.Operator.LESS
    rises = rises and isinstance(first, ir.Integer) and 0 <= first.value < 1 << 31
    if (
        not loop.step
        or not (isinstance(index.type, ir.IntegerType) and index.type.size >= 4)
        or not all(_is_plain(site, *counter) for counter in counters.items())
        or (not rises and any(isinstance(t, ir.IntegerType) and not t.signed for t in types))
        or any(isinstance(t, ir.FloatType) for t in types)
        or (variables_in(*header.reads) - {index}) & written
    ):
        raise Refusal(
            f"no clause of this model carries `{next(iter(counters), index).name}` through it, "
            "and no closed form is plain",
            "Compute it from the index, and set it after the loop if it is needed there.",
        )
    return loop.step


def _is_plain(site: LoopSite, variable: ir.Variable, step: ir.Expression) -> bool:
    type_ = variable.type
    if isinstance(type_, ir.IntegerType):
        is_small = isinstance(step, ir.Integer) and step.type == ir.INT
        return type_.size in (4, 8) and (type_.signed or is_small)
    walks = isinstance(type_, ir.PointerType) and site.language.has_pointer_arithmetic
    return walks and not variable.restrict


def _last_value(header: LoopHeader, by: int) -> ir.Expression:
    """What the index holds after the loop."""
    first, bound, sign = header.first, header.bound, 1 if by > 0 else -1
    is_strict = header.test not in (ir.Operator.LESS_EQUAL, ir.Operator.GREATER_EQUAL)
    end = total((1, bound), plus=0 if is_strict else sign)
    if abs(by) > 1:
        room = total((sign, bound), (-sign, first), plus=abs(by) - is_strict)
        covered = binary(_MULTIPLY, binary(_DIVIDE, room, integer(abs(by))), integer(abs(by)))
        end = binary(_ADD if by > 0 else _SUBTRACT, first, covered)
    return binary(ir.Operator.MAX if by > 0 else ir.Operator.MIN, end, first)


def _turns(header: LoopHeader, at: ir.Expression, by: int) -> ir.Expression:
    """How many iterations come before that in which the index has some value."""
    sign = 1 if by > 0 else -1
    distance = total((sign, at), (-sign, header.first))
    return distance if abs(by) == 1 else binary(_DIVIDE, distance, integer(abs(by)))
