"""The order that `ordered`, with or without `depend`, and `task_iteration` put iterations in."""

import re

from hmppbuild import ir
from hmppbuild.analysis.audit.races.conflicts import Conflict
from hmppbuild.analysis.audit.races.parallel_loops import DeclaredParallel, Workers
from hmppbuild.analysis.nests import JudgedLoop

_OFFSET = re.compile(r"\w+\s*(?:[-+]\s*(\d{1,9}))?")


def is_waited_for(
    conflict: Conflict, promise: DeclaredParallel, loop: JudgedLoop, function: ir.Function
) -> bool:
    """Only the distance in `loop` is checked, not those in the loops inside it."""
    directive, position = promise.directive, promise.loops.index(loop)
    inside = [each for each in function.directives if directive and directive.holds(each.span)]
    if any(each.construct == "task_iteration" and each.clause("depend") for each in inside):
        return True
    ordered = [each for each in inside if each.construct == "ordered"]
    is_threads = promise.workers is Workers.THREADS
    if is_threads and any(each.governs and _passes_on(conflict, each.governs) for each in ordered):
        return True
    steps = [
        (each.span.line, clause)
        for each in ordered
        for clause in each.clauses_named("depend", "doacross")
    ]
    waits = [(line, clause) for line, clause in steps if clause.modifiers == ("sink",)]
    posts = [line for line, clause in steps if clause.modifiers != ("sink",)]
    first, second = conflict.first.line, conflict.second.line
    if conflict.distance is None:
        first, second = max(first, second), min(first, second)
    if not posts or first > max(posts):
        return False
    offsets = [
        _OFFSET.fullmatch(argument.text)
        for line, clause in waits
        if line < second
        for argument in clause.arguments[position : position + 1]
    ]
    if None in offsets:
        return True
    distances = {int(match[1] or 0) // abs(loop.step or 1) for match in offsets if match} - {0}
    return any((conflict.distance or 1) % each == 0 for each in distances) or len(distances) > 1


def _passes_on(conflict: Conflict, region: ir.Span) -> bool:
    """All that an iteration does until it leaves the region comes before a later one enters it."""
    is_done = conflict.first.line <= max(region.line, region.end_line)
    return conflict.distance is not None and is_done and conflict.second.line >= region.line
