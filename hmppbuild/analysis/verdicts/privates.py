"""Decides whether each iteration can have its own copy of a variable."""

from dataclasses import dataclass, replace
from operator import is_

from hmppbuild.analysis.dependence.exposed_reads import Coverage
from hmppbuild.analysis.dependence.tester import Assumption
from hmppbuild.analysis.execution.trace import Access, Assertion, LoopRecord
from hmppbuild.analysis.liveness import Liveness
from hmppbuild.analysis.symbolic.addresses import SHAPE, Root
from hmppbuild.analysis.symbolic.conditions import at_least
from hmppbuild.analysis.verdicts import reasons
from hmppbuild.analysis.verdicts.reasons import Obstacle


@dataclass(frozen=True, slots=True)
class Private:
    """The finding that a variable can be privatised, and whether it needs `lastprivate`."""

    last: bool
    """Later code reads what the last iteration leaves."""
    assumptions: tuple[Assumption, ...] = ()


def out_of_reach(accesses: list[Access], record: LoopRecord) -> Access | None:
    """An access that would still go to the shared variable if a clause made a copy of it."""
    if accesses[0].root.temporary:
        return None
    return next((a for a in accesses if a.address.named < record.frame.start), None)


def _is_set(read: Access, writes: list[Access], record: LoopRecord, coverage: Coverage) -> bool:
    """Whether its own iteration has always written what it reads."""
    fixed = record.frame.depth + 1
    if coverage.covers(writes, read, fixed):
        return True
    unchecked = [_past_checks(write, record.checks) for write in writes]
    return not all(map(is_, unchecked, writes)) and coverage.covers(unchecked, read, fixed)


def _past_checks(write: Access, checks: list[Assertion]) -> Access:
    """Where a failed check prevents a write, the program ends before any later read."""
    dropped: set[int] = set()
    for time, reached, passed in checks:
        end = len(reached) + len(passed)
        earlier = time < write.time and end <= len(write.guard)
        if earlier and all(map(is_, reached + passed, write.guard)):
            dropped.update(range(len(reached), end))
    guard = tuple(each for place, each in enumerate(write.guard) if place not in dropped)
    return replace(write, guard=guard) if dropped else write


def privatise(
    root: Root, accesses: list[Access], record: LoopRecord, coverage: Coverage, liveness: Liveness
) -> Private | Obstacle | Access:
    """Return the clause, a read that may see another iteration's value, or another obstacle."""
    frame = record.frame
    writes = [access for access in accesses if access.write]
    reshaped = any(SHAPE in write.region.fields for write in writes)
    for read in accesses:
        if (
            read.write
            or read.unless
            or read.defined > frame.start
            or (SHAPE in read.region.fields and not reshaped)
        ):
            continue
        if not _is_set(read, writes, record, coverage):
            return read
    if stray := out_of_reach(accesses, record):
        return reasons.unreachable_by_clause(stray)
    if not liveness.is_live(root, record, coverage):
        return Private(last=False)
    # A clause copies the whole variable back, so every iteration has to set all of it.
    whole = record.whole_reads.get(root)
    if whole and whole.exact and not reshaped:
        if whole.defined > frame.start or coverage.covers(writes, whole, frame.depth + 1):
            return Private(last=True)
        entered = [
            Assumption(
                f"the loop on line {inner.loop.span.line} runs at least once", at_least(last)
            )
            for inner in writes[0].frames[frame.depth + 1 :]
            if (last := inner.last) is not None and not last.varies >> frame.depth
            if last.constant is None and writes[0].via is None
        ]
        given = [each.condition for each in entered if each.condition]
        if entered and coverage.covers(writes, whole, frame.depth + 1, given):
            return Private(last=True, assumptions=tuple(Assumption(each.text) for each in entered))
    return reasons.left_behind(writes[0])
