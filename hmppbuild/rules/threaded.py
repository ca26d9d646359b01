"""Functions that only the threads of kernels call. That their loops are serial blocks nothing."""

from collections.abc import Mapping
from dataclasses import replace

from hmppbuild.analysis.findings import Advice, FunctionFinding, LoopFinding, Severity
from hmppbuild.analysis.ipa.call_graph import FunctionId
from hmppbuild.analysis.ipa.propagate import Program
from hmppbuild.analysis.queries import AnalysedFunction
from hmppbuild.ir.walk import calls_in


def called_by_threads(studied: AnalysedFunction) -> tuple[str, ...]:
    """The keys of the functions that it calls from inside kernels, and from nowhere else."""
    kernels = [x for x in studied.loops() if (x.parallel and not x.short) or x.declared_parallel]
    inside = {id(call): call.callee for loop in kernels for call in calls_in(loop.loop.body)}
    every = calls_in(studied.definition.function.body) if inside else []
    keys = set(inside.values()) - {call.callee for call in every if id(call) not in inside}
    return tuple(sorted(key for key in keys if isinstance(key, str)))


def run_by_threads(
    program: Program, found: Mapping[FunctionId, FunctionFinding]
) -> set[FunctionId]:
    threaded: set[FunctionId] = set()
    calls = {
        (caller, callee)
        for caller, finding in found.items()
        for key in finding.called_by_threads
        for callee in program.definitions(caller[0], key)
    }
    pending = [callee for _, callee in calls]
    while pending:
        function = pending.pop()
        callers = program.callers.get(function, ())
        if function not in threaded and all(
            c in threaded or (c, function) in calls for c in callers
        ):
            threaded.add(function)
            pending += program.callees(function)
    return threaded


def inside_a_thread(
    loops: tuple[LoopFinding, ...], advice: tuple[Advice, ...]
) -> tuple[tuple[LoopFinding, ...], tuple[Advice, ...]]:
    """Revise the findings of a function that `run_by_threads` gave."""
    stay = "Leave it as it is: it runs inside the threads of a kernel."
    return (
        tuple(
            loop if loop.verdict.claims_parallel else replace(loop, kernel=False, action=stay)
            for loop in loops
        ),
        tuple(
            replace(each, severity=Severity.WARNING)
            if each.rule == "no-induction-variable"
            else each
            for each in advice
            if each.rule != "not-parallel"
        ),
    )
