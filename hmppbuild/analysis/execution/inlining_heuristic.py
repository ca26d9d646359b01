"""Guesses, from a function's text alone, where following a call could change a verdict.

Most loops of code that is not numerical are plainly not parallel. The guess only saves effort: a
call that is not followed counts by its summary, and the execution then confirms or refutes it.
"""

from collections.abc import Callable, Sequence

from hmppbuild import ir
from hmppbuild.analysis.execution.trace import LoopFrame, Trace
from hmppbuild.analysis.ipa.propagate import Callee
from hmppbuild.analysis.limits import FOLLOWED_FOR_ERRORS
from hmppbuild.ir.arithmetic import bare
from hmppbuild.ir.walk import blocks_of, operands_of, statements_in

_LOADS = ir.Member, ir.Dereference, ir.Index


class InliningHeuristic:
    """Guesses which of a function's calls are worth inlining for the verdicts on its loops."""

    def __init__(self, function: ir.Function, describe: Callable[[str], Callee | None]) -> None:
        statements = list(statements_in(function.body))
        self._places = {id(statement): place for place, statement in enumerate(statements)}
        self.not_parallel: set[int] = set()
        """The ids of those loops."""
        self._reaches: list[tuple[int, int]] = []
        """For each other loop, the place of the last call that bears on it, and its id."""
        self.skipped_a_call = False
        """Whether a call went unfollowed because of it."""
        # What a later call does with a variable decides whether a loop's last value of it is used.
        exposed = any(isinstance(s, ir.Declare) and s.variable.addressable for s in statements)
        reach = len(statements) if exposed else -1
        for place, loop in enumerate(statements):
            if isinstance(loop, ir.Loop):
                inside = list(statements_in(sum(blocks_of(loop), ())))
                reach = max(reach, place + len(inside))
                if _is_left(loop, inside) or _is_uncounted(loop) or _is_barred(inside, describe):
                    self.not_parallel.add(loop.id)
                else:
                    self._reaches.append((reach, loop.id))

    def matters(self, call: ir.Call, frames: Sequence[LoopFrame]) -> bool:
        """Whether a loop that may be parallel runs around or after a call of the function's own."""
        ruled_out = {frame.loop.id for frame in frames if frame.ruled_out}
        for reach, loop in reversed(self._reaches):
            if loop not in ruled_out:
                return self._places[id(call)] <= reach
        return False

    def are_confirmed_by(self, trace: Trace) -> bool:
        return not self.skipped_a_call or all(
            record.exits or record.missing or any(event.rules_out for event in record.events)
            for number, record in trace.loops.items()
            if number in self.not_parallel
        )


def _is_left(loop: ir.Loop, inside: list[ir.Statement]) -> bool:
    targets = {each.id for each in inside if isinstance(each, ir.Loop | ir.Switch)}
    labels = {each.name for each in inside if isinstance(each, ir.Label)}
    return any(
        isinstance(each, ir.Return)
        or (isinstance(each, ir.Break) and each.target not in targets)
        or (isinstance(each, ir.Continue) and each.target not in targets | {loop.id})
        or (isinstance(each, ir.Goto) and each.label not in labels)
        for each in inside
    )


def _is_barred(inside: list[ir.Statement], describe: Callable[[str], Callee | None]) -> bool:
    for each in inside:
        if isinstance(each, ir.Opaque):
            return True
        if isinstance(each, ir.Call):
            if not isinstance(each.callee, str):
                return True
            callee = describe(each.callee)
            if callee and is_obstacle(callee):
                return True
    return False


def is_obstacle(callee: Callee) -> bool:
    """Whether it is never followed, and its summary rules out any loop that calls it."""
    small = callee.size is not None and callee.size < FOLLOWED_FOR_ERRORS
    return not small and any(event.rules_out for event in callee.effects.events)


def _is_uncounted(loop: ir.Loop) -> bool:
    """Whether its test compares no variable that the loop works out."""
    control = loop.control
    if isinstance(control, ir.Counted):
        return False
    before = [each for each in statements_in(control.before) if isinstance(each, ir.Assign)]
    pending, tested = [control.condition, *(each.value for each in before)], set()
    while pending:
        if isinstance(part := pending.pop(), ir.Name):
            tested.add(part.variable)
        elif not isinstance(part, _LOADS):
            pending += operands_of(part)
    return not any(
        isinstance(each, ir.Assign)
        and isinstance(each.target, ir.Name)
        and each.target.variable in tested
        and not _is_load(each.value)
        for each in statements_in(control.before + loop.body + control.after)
    )


def _is_load(value: ir.Expression) -> bool:
    value = bare(value)
    return isinstance(value, _LOADS)
