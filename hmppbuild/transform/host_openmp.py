"""Takes the user's OpenMP for the host out of a kernel's way, and takes its word for a loop.

A team of one thread is a valid run of any parallel region, so a region may be removed with all the
directives in its text. Those in its callees stay valid without it.
"""

from collections.abc import Iterator
from dataclasses import replace

from hmppbuild import ir
from hmppbuild.analysis.directives.data_sharing import names_variable
from hmppbuild.analysis.findings import Clauses, Reduction, Verdict
from hmppbuild.analysis.ipa.memory_objects import ProgramPoint
from hmppbuild.analysis.ipa.object_accesses import AccessKind
from hmppbuild.analysis.nests import JudgedLoop
from hmppbuild.analysis.symbolic.addresses import RootKind
from hmppbuild.analysis.uses import written_by
from hmppbuild.analysis.verdicts.loop import Judgement
from hmppbuild.analysis.verdicts.reductions import Accumulation
from hmppbuild.ir.arithmetic import plain_number
from hmppbuild.ir.source import starts_within
from hmppbuild.ir.walk import calls_in, parts_of
from hmppbuild.transform.legality.nesting import is_for_threads, place_of
from hmppbuild.transform.plan import Removal
from hmppbuild.transform.program import variable_of
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.site import LoopSite, PatchJob

_OWN_COPY = "private", "firstprivate"
_THREAD_QUERIES = "omp_get_thread_num", "omp_get_max_threads", "omp_get_ancestor_thread_num"
_OPERATORS = {"-": "+", ".and.": "&&", ".or.": "||", "iand": "&", "ior": "|", "ieor": "^"}
_BY_HAND = "Take that directive out by hand, and ask again."


def removals_for(site: LoopSite) -> tuple[Removal, ...]:
    """Those on and in the loop, and every parallel region that it may run in. Raises `Refusal`."""
    definition, span = site.definition, site.loop.loop.span
    own = (d for d in definition.function.directives if starts_within(d.governs or d.span, span))
    found = {(definition.id, each): None for each in own if is_for_threads(each)}
    for user, at in ((definition, span), *site.job.whole.calls_leading_to(definition.id)):
        threaded = [each for each in user.function.directives if is_for_threads(each)]
        for outer in (each for each in threaded if each.holds(at)):
            inside = (each for each in threaded if each == outer or outer.holds(each.span))
            found.update({(user.id, each): None for each in inside})
    removals = tuple(Removal(*each) for each in found)
    for removal in removals:
        site.job.whole.remembered(_check_removable, site.job, removal)
    return removals


def _check_removable(job: PatchJob, removal: Removal) -> None:
    definition, directive = job.study.definition(*removal.function), removal.directive
    order, what = job.study.order, f"the `omp {directive.construct}` at {place_of(directive.span)}"
    body = order.body(definition.id)
    inside = [
        ProgramPoint(definition.id, n)
        for n, s in enumerate(body.statements)
        if directive.holds(s.span)
    ]
    if directive.span.macro:
        raise Refusal(f"a macro makes {what}", _BY_HAND)
    default = directive.clause("default")
    if directive.clause("copyin", "copyprivate") or (
        default and set(default.variables) & set(_OWN_COPY)
    ):
        raise Refusal(f"{what} gives threads copies that were not followed", _BY_HAND)
    below = (order.body(function).function.body for function in order.called_by(inside))
    blocks = (tuple(map(order.statement, inside)), *below) if "parallel" in directive.words else ()
    if any(map(_tells_threads_apart, blocks)):
        raise Refusal(f"the threads of {what} ask for their numbers", _BY_HAND)
    written = {
        name
        for p in inside
        for place in written_by(order.statement(p))
        if (name := variable_of(place))
    }
    for name in written:
        is_own = any(names_variable(c, name.variable) for c in directive.clauses_named(*_OWN_COPY))
        if is_own and _is_restored(job, name, inside):
            raise Refusal(
                f"the value that `{name.variable.name}` has before {what} may be read after it",
                _BY_HAND,
            )


def _tells_threads_apart(block: ir.Block) -> bool:
    """To ask for the first thread does no harm. Other uses may share work out among several."""
    queries = [call for call in calls_in(block) if str(call.callee).rstrip("_") in _THREAD_QUERIES]
    parts = list(parts_of(block)) if queries else []
    tests = [
        p
        for p in parts
        if isinstance(p, ir.Binary)
        and p.operator.value in ("==", "!=")
        and plain_number(p.right) == 0
    ]
    firsts = {test.left for test in tests}
    return not all("thread_num" in str(call.callee) and call.result in firsts for call in queries)


def _is_restored(job: PatchJob, name: ir.Name, region: list[ProgramPoint]) -> bool:
    """Whether the program may count on a private variable's original to keep its value."""
    study, first = job.study, region[0]

    def is_original(point: ProgramPoint) -> bool:
        span, directives = (
            study.order.statement(point).span,
            study.order.body(point.function).function.directives,
        )
        clauses = (
            c for each in directives if each.holds(span) for c in each.clauses_named("private")
        )
        return not any(names_variable(clause, name.variable) for clause in clauses)

    variable, function = name.variable, first.function
    is_local = variable.storage is ir.Storage.AUTOMATIC and variable.owner == function[1]
    accesses = [
        a for cell in study.points_to.storage(function, name) for a in study.accesses.of(cell)
    ]
    # What a callee does to a local that it is passed counts where it is passed.
    named = [a for a in accesses if a.place and (variable_of(a.place) == name or not is_local)]
    passed = [
        ProgramPoint(function, n)
        for n, each in enumerate(study.order.body(function).statements)
        if is_local
        and any(
            isinstance(p, ir.AddressOf) and variable_of(p.place) == name
            for p in parts_of((each,) * isinstance(each, ir.Call | ir.Assign))
        )
    ]
    writes, reads = (
        [
            p
            for p in (*passed, *(a.point for a in named if a.kind is kind))
            if is_original(p) and p not in region
        ]
        for kind in (AccessKind.WRITE, AccessKind.READ)
    )
    later = study.order.after(region[-1:], within=function if is_local else None)

    def is_set_again(read: ProgramPoint) -> bool:
        parents = study.order.body(read.function).parents
        starts_loop = isinstance(study.order.statement(read), ir.Loop) and any(
            w == read or (w.function == read.function and parents[w.position] == (read.position, 0))
            for w in writes
            if w == read
            or isinstance(getattr(study.order.statement(read), "control", 0), ir.Tested)
        )
        own = (w for w in writes if w.function == read.function and not w < first <= read)
        return starts_loop or any(study.order.dominates(write, read) for write in own)

    return (bool(writes) or not is_local) and not all(is_set_again(r) for r in reads if r in later)


def sharing_directive(loop: JudgedLoop) -> ir.Directive | None:
    """The directive by which its authors shared its iterations among threads."""
    own = (each for each in loop.loop.directives if is_for_threads(each) and each.shares_loop)
    return next((each for each in own if each.words != ("simd",)), None)


def is_trusted(site: LoopSite) -> bool:
    """Whether its authors made it parallel, and neither its verdict nor our audit objects."""
    directive, loop = sharing_directive(site.loop), site.loop.loop
    if not (directive and site.model.offloads and site.loop.recorded) or directive.clause(
        "ordered"
    ):
        return False
    first = min(each.span.line for each in (*loop.within, directive))
    lines = range(first, max(loop.span.line, loop.span.end_line) + 1)
    is_racy = any((loop.span.file, line) in site.job.races for line in lines)
    return site.loop.judgement.verdict is not Verdict.SERIAL and not is_racy


def as_declared(site: LoopSite) -> LoopSite:
    """A trusted loop, with the clauses of its directives in place of those that were not proved."""
    directive = sharing_directive(site.loop)
    assert directive
    collapse = directive.clause("collapse")
    loop = _declared(site.loop, (collapse and collapse.number) or 1, is_root=True)
    return replace(site, loop=loop, is_trusted=True)


def _declared(loop: JudgedLoop, collapsed: int, *, is_root: bool = False) -> JudgedLoop:
    is_simd = any(
        each.words == ("simd",) and not each.clause("safelen") for each in loop.loop.directives
    )
    judgement = loop.judgement
    if loop.recorded and not loop.parallel and collapsed > 0:
        judgement = _judgement_of(loop)
    elif loop.parallel and (collapsed > 0 or is_simd) and not is_root:
        judgement = replace(judgement, assumes=())
    children = [_declared(child, collapsed - 1) for child in loop.children]
    return replace(loop, judgement=_without_last_values(loop, judgement), children=children)


def _without_last_values(loop: JudgedLoop, judgement: Judgement) -> Judgement:
    """Nothing may read what the loop leaves in a variable that its authors made private."""
    clauses = judgement.clauses
    own = {name for clause in _clauses(loop, *_OWN_COPY) for name in clause.variables}
    own -= {name for clause in _clauses(loop, "lastprivate") for name in clause.variables}
    moved = [name for name in clauses.lastprivate if name in own and name != loop.index_name]
    kept = tuple(name for name in clauses.lastprivate if name not in own)
    return replace(
        judgement, clauses=replace(clauses, private=(*clauses.private, *moved), lastprivate=kept)
    )


def _clauses(loop: JudgedLoop, *names: str) -> Iterator[ir.Clause]:
    inner = (each for inside in loop.walk() for each in inside.loop.directives)
    return (c for each in (*loop.loop.within, *inner) for c in each.clauses_named(*names))


def _judgement_of(loop: JudgedLoop) -> Judgement:
    """Raises `Refusal` for what only the host's threads can do."""
    record, indices = loop.record, {inner.index_variable for inner in loop.walk()}
    if clause := next(_clauses(loop, "lastprivate", "linear"), None):
        raise Refusal(f"it was not proved parallel, and has `{clause.name}`", "Port it by hand.")
    written = {a.root: a for a in record.accesses if a.write and a.root.origin is RootKind.VARIABLE}
    copied, groups = set(), []
    for root, access in written.items():
        variable = root.variable
        if (
            not variable
            or root.temporary
            or root is record.index
            or root.created_at > record.frame.start
        ):
            continue
        reductions = [c for c in _clauses(loop, "reduction") if names_variable(c, variable)]
        if reductions and not access.address.steps:
            operator = reductions[0].modifiers[-1]
            clause_ = Reduction(_OPERATORS.get(operator, operator), root.text)
            groups.append(
                Accumulation(clause_, tuple(a for a in record.accesses if a.root is root))
            )
        elif variable in indices or any(
            names_variable(c, variable) for c in _clauses(loop, "private")
        ):
            copied.add(root)
        elif (
            reductions
            or not access.address.subscripts
            or any(names_variable(c, variable) for c in _clauses(loop, "firstprivate"))
        ):
            raise Refusal(
                f"it was not proved parallel, and it is not plain how threads share `{root.text}`",
                "Port it by hand.",
            )
    clauses = Clauses(
        tuple(sorted(root.text for root in copied)), reductions=tuple(g.clause for g in groups)
    )
    reduced = frozenset(group.accesses[0].root for group in groups)
    return Judgement(
        Verdict.CONDITIONAL,
        loop.judgement.reason,
        clauses=clauses,
        copied=frozenset(copied),
        reduced=reduced,
        accumulations=tuple(groups),
    )
