"""Whether a directive may govern a loop at all: OpenMP's canonical form, which the others share.

A directive evaluates the header at a time of its own choosing, and in the type of the index.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from hmppbuild import ir
from hmppbuild.analysis.aliasing import interference
from hmppbuild.analysis.nests import JudgedLoop
from hmppbuild.backend.text.code import not_canonical
from hmppbuild.backend.text.fortran import FortranCode
from hmppbuild.ir.walk import statements_in, subexpressions, variables_in
from hmppbuild.transform.headers import check_extras
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.site import LoopSite

_COPY_IT = "Compute it into a variable of its own before the loop."


def check_canonical(site: LoopSite, loop: JudgedLoop) -> None:
    _check_kind(site, loop.loop)
    site.code.loop(loop.loop)
    written = site.code.control(loop.loop)
    if written.extras:
        if loop is not site.loop:
            raise not_canonical()
        check_extras(site, written.extras)
    index = index_of(loop.loop)
    if index.name != written.index or index != getattr(loop.record.index, "variable", None):
        raise not_canonical()
    walks = isinstance(index.type, ir.PointerType)
    if not isinstance(index.type, ir.IntegerType) and (site.model.offloads or not walks):
        raise Refusal(f"its index `{index.name}` is no integer", "Count with one.")
    if isinstance(loop.loop.control, ir.Tested):
        _check_test(site, loop, loop.loop.control)
    _check_bounds(site, loop)
    check_closed(loop.loop.body, site.studied.definition.function, loop.loop.id)
    if isinstance(site.code, FortranCode) and site.code.is_open_ended(site.code.loop(loop.loop)):
        _check_shared_end(site, loop)


def index_of(loop: ir.Loop) -> ir.Variable:
    match _own_part(loop.control):
        case ir.Counted(index=index) | ir.Tested(start=(*_, ir.Assign(target=ir.Name() as index))):
            return index.variable
    raise not_canonical()


def _own_part(control: ir.Counted | ir.Tested) -> ir.Counted | ir.Tested:
    """A header without what it does to other variables than the one that it tests and advances."""
    if isinstance(control, ir.Counted):
        return control
    advanced = variables_in(*(each.target for each in control.after if isinstance(each, ir.Assign)))
    index = advanced & variables_in(control.condition)

    def own(block: ir.Block) -> ir.Block:
        return tuple(
            each
            for each in block
            if isinstance(each, ir.Assign) and variables_in(each.target) == index
        )

    return replace(control, start=own(control.start), after=own(control.after))


def bounds_of(loop: ir.Loop) -> list[ir.Expression]:
    """All that the header of a canonical loop reads. In C that includes the index."""
    control = _own_part(loop.control)
    if isinstance(control, ir.Counted):
        return [control.first, control.last, control.step]
    found = [control.condition]
    for statement in (*control.start, *control.before, *control.after):
        if isinstance(statement, ir.Assign):
            found.append(statement.value)
        elif isinstance(statement, ir.Call):
            found += statement.arguments
    return found


def first_of(loop: ir.Loop) -> ir.Expression:
    control = _own_part(loop.control)
    if isinstance(control, ir.Counted):
        return control.first
    return next(s.value for s in reversed(control.start) if isinstance(s, ir.Assign))


def _check_kind(site: LoopSite, loop: ir.Loop) -> None:
    if loop.kind is ir.LoopKind.CONCURRENT:
        raise Refusal(
            "few compilers take a directive on `do concurrent`",
            "Let the compiler run it in parallel, as nvfortran's -stdpar does, or write DO loops.",
        )
    if loop.kind not in (ir.LoopKind.FOR, ir.LoopKind.DO):
        raise Refusal(
            f"no loop directive applies to this `{loop.kind.value}`",
            f"Write it as a counted `{'for' if site.is_c else 'do'}` loop.",
        )


def _check_test(site: LoopSite, loop: JudgedLoop, control: ir.Tested) -> None:
    index, test = index_of(loop.loop), control.condition
    starts = [each for each in control.start if not isinstance(each, ir.Declare)]
    is_plain = len(starts) == len(control.after) == 1 or site.code.control(loop.loop).extras
    if not is_plain or not isinstance(test, ir.Binary):
        raise Refusal("its header has calls or side effects", _COPY_IT)
    calls = all(isinstance(each, ir.Call | ir.Declare) for each in control.before)
    if control.before and (site.model.offloads or not calls):
        raise Refusal("its bound has calls or side effects", _COPY_IT)
    sides = sorted((test.left, test.right), key=lambda side: index not in variables_in(side))
    own, bound = sides
    arguments = [a for each in control.before if isinstance(each, ir.Call) for a in each.arguments]
    if index in variables_in(bound, *arguments):
        raise not_canonical()
    if test.operator is ir.Operator.NOT_EQUAL and (site.model.offloads or not _is_unit(loop)):
        raise Refusal("its test is `!=`, which compilers do not all take", "Test with `<` or `>`.")
    if isinstance(own, ir.Convert) and not _compares_alike(loop, index.type, own.type, bound):
        raise Refusal(
            f"`{index.name}` is compared in another type than its own, and a directive would not",
            "Give the index the type of its bound.",
        )


def _check_shared_end(site: LoopSite, loop: JudgedLoop) -> None:
    """A jump from the outer loop's own statements to the shared label would enter the construct."""
    inside = set(map(id, statements_in(loop.loop.body)))
    for outer in site.around():
        for each in statements_in(outer.loop.body):
            shared = outer.loop.span.end_line == loop.loop.span.end_line
            if shared and isinstance(each, ir.Continue) and id(each) not in inside:
                raise Refusal(
                    f"the jump on line {each.span.line} may lead to its last statement",
                    "Give each loop its own `end do`.",
                )


def _is_unit(loop: JudgedLoop) -> bool:
    return abs(loop.step or 0) == 1


def _compares_alike(loop: JudgedLoop, own: ir.Type, common: ir.Type, bound: ir.Expression) -> bool:
    """Whether the bound may as well be converted to the index's type, if the loop is to end."""
    if not (isinstance(own, ir.IntegerType) and isinstance(common, ir.IntegerType)):
        return False
    if own.size < 4 or not own.signed:
        fits = isinstance(bound, ir.Integer) and 0 <= bound.value < 1 << 8 * own.size - 1
        return fits or (own.size >= 4 and not common.signed and (loop.step or 0) > 0)
    first = first_of(loop.loop)
    from_zero_up = isinstance(first, ir.Integer) and first.value >= 0 and (loop.step or 0) > 0
    return common.signed or from_zero_up


def _check_bounds(site: LoopSite, loop: JudgedLoop) -> None:
    index = index_of(loop.loop)
    read = variables_in(*bounds_of(loop.loop))
    is_counted = isinstance(loop.loop.control, ir.Counted)
    if is_counted and any(each.storage is ir.Storage.TEMPORARY for each in read):
        raise Refusal("a bound of it calls a function", _COPY_IT)
    own = {root.variable for root in loop.judgement.copied | loop.judgement.reduced} - {index}
    if index in (read if is_counted else variables_in(first_of(loop.loop))):
        own.add(index)
    changed = {
        variable.name for variable in read & own if variable.storage is not ir.Storage.TEMPORARY
    }
    # The verdict covers a C loop's test, which every iteration repeats, but not its start.
    once = bounds_of(loop.loop) if is_counted else [first_of(loop.loop)]
    if changed := changed | overwritten(site, loop, once):
        raise Refusal(f"its header reads `{min(changed)}`, which the loop may change", _COPY_IT)


def overwritten(site: LoopSite, loop: JudgedLoop, expressions: Sequence[ir.Expression]) -> set[str]:
    """What some expressions of a header read, and the loop may write."""
    record, execution = loop.record, site.studied.judged.execution
    assert execution is not None
    places = {id(part) for each in expressions for part in subexpressions(each)}
    written = {a.region for a in record.accesses if a.write and a.root is not record.index}
    typed = site.studied.definition.unit.strict_aliasing
    return {
        access.span.text or access.root.text
        for access in execution.trace.accesses
        if id(access.place) in places
        and any(interference(w, access.region, typed) for w in written)
    }


def check_closed(block: ir.Block, function: ir.Function, own: int | None = None) -> None:
    """Refuse a jump out of some statements or into them, as a compiler does even a dead one.

    `own` is the loop whose body they are.
    """
    if line := next(_crossing_jumps(block, function, own), None):
        raise Refusal(
            f"the jump on line {line} leaves or enters it", "Remove it, or set a flag instead."
        )


def _crossing_jumps(block: ir.Block, function: ir.Function, own: int | None) -> Iterator[int]:
    inside = {id(each): each for each in statements_in(block)}
    labels = {each.name for each in inside.values() if isinstance(each, ir.Label)}
    owners = {each.id for each in inside.values() if isinstance(each, ir.Loop | ir.Switch)}
    for each in statements_in(function.body):
        match each:
            case ir.Goto() if (each.label in labels) != (id(each) in inside):
                yield each.span.line
            case _ if id(each) not in inside:
                continue
            case ir.Return():
                yield each.span.line
            case ir.Break(target=owner) | ir.Case(switch=owner) if owner not in owners:
                yield each.span.line
            case ir.Continue() if each.target not in (own, *owners):
                yield each.span.line
