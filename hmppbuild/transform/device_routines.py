"""Makes what a kernel calls available on the device, or says what cannot run there."""

from collections.abc import Iterator

from hmppbuild import ir
from hmppbuild.analysis.execution.machine import Definition
from hmppbuild.analysis.ipa.library import library_function
from hmppbuild.backend.rewriter import Layer, Wrap
from hmppbuild.backend.text.c import CCode
from hmppbuild.backend.text.layout import Line, LineKind
from hmppbuild.backend.text.procedures import preamble, specification
from hmppbuild.ir.source import starts_within
from hmppbuild.ir.walk import expressions_of, operands_of, parts_of, statements_in, subexpressions
from hmppbuild.transform.legality.nesting import place_of
from hmppbuild.transform.model import PortModel
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.sharing import check_fixed_size
from hmppbuild.transform.site import LoopSite

_FROM_LIBM = ("frexp", "modf", "sincos", "remquo")
_OWN = ir.Storage.AUTOMATIC, ir.Storage.TEMPORARY
_MOVE_IT = "Move that out of the loop, or use --model=openmp."


def callees_of(site: LoopSite) -> list[Definition]:
    whole = site.job.whole
    called = whole.called_from(site.studied.definition.unit_id, (site.loop.loop,))
    return [whole.definition(each) for each in called]


def routines_of(site: LoopSite) -> list[Wrap]:
    callees = callees_of(site)
    wraps: list[Wrap] = []
    bodies = [(site.studied.definition, (site.loop.loop,))]
    for definition, block in (*bodies, *((each, each.function.body) for each in callees)):
        if obstacle := next(_obstacles(site, definition, block), None):
            raise Refusal(f"a device cannot run {obstacle}", _MOVE_IT)
        if site.model is PortModel.OPENACC:
            wraps += _announcements(site, definition, block)
    for callee in callees:
        for each in statements_in(callee.function.body):
            if isinstance(each, ir.Declare):
                check_fixed_size(each.variable)
        if site.model is not PortModel.HMPP:
            wraps += _marks(site, callee)
        elif callee.unit_id != site.studied.definition.unit_id:
            raise Refusal(
                f"HMPP inlines what it calls, and `{callee.function.name}` is in another file",
                "Move it into this one.",
            )
    return wraps


def _obstacles(site: LoopSite, definition: Definition, block: ir.Block) -> Iterator[str]:
    """Code that is never reached counts too, since it has to compile and link."""
    program = site.job.study.program
    for each in statements_in(block):
        where = f"at {place_of(each.span)}"
        match each:
            case ir.Call(callee=str(key)):
                is_math = library_function(key) and key.startswith(_FROM_LIBM)
                if not (is_math or program.definitions(definition.unit_id, key)):
                    yield f"the call of `{each.name}` {where}"
            case ir.Call():
                yield f"the call through a pointer {where}"
            case ir.InputOutput():
                yield f"the `{each.name}` {where}"
            case ir.Stop():
                yield f"the `stop` {where}"
            case ir.Reshape() | ir.Associate(target=None):
                yield f"the allocation {where}"
            case ir.Opaque():
                yield f"{each.what} {where}"
            case _ if _exposes_address(each):
                yield f"the use of an address {where}, which differs there from the host's"
    for part in parts_of(block):
        if isinstance(part.type, ir.FloatType) and part.type.size > 8 << part.type.complex:
            yield f"the extended precision in `{definition.function.name}`"


def _exposes_address(statement: ir.Statement) -> bool:
    """Whether it keeps an address or tests one. A pointer to what is not mapped may become null."""
    values: list[ir.Expression] = []
    match statement:
        case ir.Assign(target=target) | ir.Associate(pointer=target):
            own = isinstance(target, ir.Name) and target.variable.storage in _OWN
            values += () if own else (target,)
        case ir.If(condition=condition) | ir.Loop(control=ir.Tested(condition=condition)):
            values.append(condition)
    for part in (p for each in expressions_of(statement) for p in subexpressions(each)):
        if isinstance(part, ir.Select):
            values.append(part.condition)
        elif isinstance(part, ir.Binary | ir.Unary | ir.Convert) and not _is_address(part):
            values += operands_of(part)
    return any(map(_is_address, values))


def _is_address(value: ir.Expression) -> bool:
    return isinstance(value.type, ir.PointerType)


def _marks(site: LoopSite, callee: Definition) -> Iterator[Wrap]:
    function = callee.function
    code = site.job.draft.code(function.span.file, callee)
    is_acc = site.model is PortModel.OPENACC
    if _is_marked(callee, "routine" if is_acc else "declare target"):
        return
    line = Line(LineKind.CONSTRUCT, "acc routine seq" if is_acc else "omp declare target")
    if isinstance(code, CCode):
        end = () if is_acc else (Line(LineKind.CONSTRUCT, "omp end declare target"),)
        yield Wrap(code, code.function(function), Layer.KERNEL, (line,), end)
        return
    parts = (part for part in parts_of(function.body) if isinstance(part, ir.Name))
    hosts = (p.variable for p in parts if p.variable.owner not in (None, function.key))
    if variable := next(hosts, None):
        raise Refusal(
            f"`{function.name}` uses `{variable.name}` of its host, which it cannot on a device",
            "Pass it as an argument.",
        )
    yield Wrap(code, preamble(code, function), Layer.KERNEL, after=(line,))


def _is_marked(callee: Definition, construct: str) -> bool:
    function, is_open = callee.function, False
    for each in (*callee.unit.directives, *function.directives):
        named = {name for clause in each.clauses for name in clause.variables}
        if each.construct.endswith(construct) and named:
            if function.name in named:
                return True
        elif each.construct.endswith(construct) and each.span.file == function.span.file:
            if each in function.directives and each.words[0] != "end":
                return True
            if each.span.line < function.span.line and each.model is ir.Model.OPENMP:
                is_open = each.words[0] != "end"
    return is_open


def _announcements(site: LoopSite, caller: Definition, block: ir.Block) -> Iterator[Wrap]:
    """OpenACC wants a routine marked wherever it is declared, and before its first use."""
    calls = {c.callee: c for c in statements_in(block) if isinstance(c, ir.Call)}
    for key, call in calls.items():
        found = site.job.study.program.definitions(caller.unit_id, str(key))
        callee = site.job.whole.definition(found[0]) if found else None
        if not callee or "_MOD_" in callee.function.key:
            continue
        user = _first_user(caller, str(key)) if site.is_c else caller.function
        code = site.job.draft.code(user.span.file, caller)
        line = Line(LineKind.CONSTRUCT, f"acc routine({call.name}) seq")
        marks = (*caller.unit.directives, *user.directives)
        if any(each.text.replace(" ", "") == line.text.replace(" ", "") for each in marks):
            continue
        functions = caller.unit.functions
        if isinstance(code, CCode):
            if callee.function not in functions[: functions.index(user) + 1]:
                stretch = code.function(user)
                if code.declares(stretch, call.name):
                    raise Refusal(
                        f"`{call.name}` is declared inside `{user.name}`",
                        "Declare it before that function.",
                    )
                yield Wrap(code, stretch, Layer.DECLARATION, (line,))
        elif not callee.function.internal and not starts_within(callee.function.span, user.span):
            stretch, is_declared = specification(code, user, call.name)
            external = () if is_declared else (Line(LineKind.CODE, f"external {call.name}"),)
            if is_declared is not None:
                yield Wrap(code, stretch, Layer.DECLARATION, after=(*external, line))


def _first_user(caller: Definition, key: str) -> ir.Function:
    return next(
        function
        for function in caller.unit.functions
        for each in statements_in(function.body)
        if isinstance(each, ir.Call) and each.callee == key
    )
