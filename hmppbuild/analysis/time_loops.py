"""Tells a time loop, which runs the same kernels on the same data, from one that walks the data."""

from collections import Counter

from hmppbuild import ir
from hmppbuild.analysis.access_strides import array_accesses
from hmppbuild.analysis.events import EventKind
from hmppbuild.analysis.execution.state import FOLLOWED_TYPES
from hmppbuild.analysis.execution.trace import Access, LoopFrame, LoopRecord
from hmppbuild.analysis.nests import JudgedLoop
from hmppbuild.analysis.symbolic.addresses import Address, RootKind
from hmppbuild.analysis.symbolic.polynomials import Atom, AtomKind

_LEAST_STENCIL = 3
_DIVISIONS = AtomKind.QUOTIENT, AtomKind.FLOOR


def is_worth_driving(loop: JudgedLoop) -> bool:
    """Whether it is a kernel that makes time loops of those that call it, however indirectly.

    One that only fills or moves a row of integers or pointers is below nearly any call.
    """
    if not loop.parallel or loop.short:
        return False
    reads = [(each.root, each.address) for each in array_accesses(loop) if not each.write]
    places = {(root, address.type, address.steps) for root, address in reads}
    neighbours = Counter(place[:2] for place in places)
    return (
        any(isinstance(each.address.type, ir.FloatType) for each in loop.record.accesses)
        or any(inner.recorded and not inner.short for inner in loop.children)
        or max(neighbours.values(), default=0) >= _LEAST_STENCIL
    )


def repeats_its_work(loop: JudgedLoop) -> bool:
    """Whether it is not parallel, and each iteration is seen to touch the same data."""
    record = loop.record
    # Behind a label that jumps lead back to, nothing is known of any address.
    seen = not any(event.kind is EventKind.JUMP_TARGET for event in record.events)
    return seen and not loop.parallel and not any(_moves_on(a, loop) for a in record.accesses)


def _moves_on(access: Access, loop: JudgedLoop) -> bool:
    """Whether the next iteration has other data to work on.

    A time loop may well keep a history, as in `residual[step] = r`, or look a forcing up.
    """
    frame, address = loop.record.frame, access.address
    own = access.via is None and access.frames[-1] is frame
    if (
        access.write
        and (not own or access is loop.judgement.blocker)
        and _is_indexed(address, frame)
    ):
        return True
    if not own:
        return False
    # With no count, it is steered by the codes or pointers that it takes from a table.
    steers = loop.record.missing and not access.write and isinstance(address.type, FOLLOWED_TYPES)
    if steers and any(step.value.varies >> frame.depth & 1 for step in address.subscripts):
        return True
    return any(_walks(Address(root, (), ir.VOID), frame) for root in access.root.alternatives)


def repeated_calls(record: LoopRecord) -> list[str]:
    """The functions to which each iteration passes the same arrays, or the same in turns."""
    return [
        each.call.callee
        for each in record.calls
        if isinstance(each.call.callee, str)
        if not any(argument and _walks(argument, record.frame) for argument in each.arguments)
    ]


def _is_indexed(address: Address, frame: LoopFrame) -> bool:
    """As in `a[i]`. In `a[i % 2]` the counter's share is not all, and the data is not walked."""
    source = address.root.source
    return bool(source and _is_indexed(source, frame)) or any(
        [atom for atom in step.value.atoms() if _turns_with(atom, frame)] == [frame.counter]
        for step in address.subscripts
    )


def _turns_with(atom: Atom, frame: LoopFrame) -> bool:
    own = 1 << frame.depth
    return atom.varies == own or (atom.form in _DIVISIONS and bool(atom.varies & own))


def _walks(address: Address, frame: LoopFrame) -> bool:
    root = address.root
    if root.source and _walks(root.source, frame):
        return True
    chased = root.origin is RootKind.UNKNOWN and bool(root.varies >> frame.depth)
    return chased or _is_indexed(address, frame)
