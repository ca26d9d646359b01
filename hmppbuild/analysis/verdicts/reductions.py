"""Finds the accesses to one object that a reduction clause could stand for."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

from hmppbuild import ir
from hmppbuild.analysis.dependence.context import domain_of
from hmppbuild.analysis.dependence.tester import Assumption
from hmppbuild.analysis.execution.trace import Access, LoopRecord
from hmppbuild.analysis.findings import Reduction
from hmppbuild.analysis.spelling import array_name, base_of
from hmppbuild.analysis.symbolic.addresses import RootKind
from hmppbuild.ir.walk import is_temporary, subexpressions, variables_in


@dataclass(frozen=True, slots=True)
class Accumulation:
    """A reduction clause, with the reads and writes in the loop that it accounts for."""

    clause: Reduction
    accesses: tuple[Access, ...]


def accumulations(accesses: list[Access], record: LoopRecord) -> list[Accumulation]:
    """Group the updates of one object. Nothing else may touch a group, which is yet to be tested.

    A group is a whole array or member that is only ever updated, or else one fixed element.
    """
    if not any(access.update for access in accesses):
        return []
    depth = record.frame.depth
    members: dict[Hashable, list[Access]] = defaultdict(list)
    for access in accesses:
        members[access.region.fields].append(access)
    groups: dict[Hashable, list[Access]] = defaultdict(list)
    for fields, part in members.items():
        fixed = [a for a in part if a.update and not a.address.varies >> depth]
        if len({a.update for a in part}) == 1 and part[0].update and len(fixed) < len(part):
            groups[fields] = part
        else:
            for access in fixed:
                groups[fields, access.address.steps].append(access)
    found = [
        (_clause(group, record, len(group) == len(members[group[0].region.fields])), group)
        for group in groups.values()
    ]
    return [Accumulation(clause, tuple(group)) for clause, group in found if clause]


def existence(group: Accumulation, record: LoopRecord) -> list[Assumption]:
    """A clause touches its target even if a test such as `if (p)` keeps every update away."""
    first, depth = group.accesses[0], record.frame.depth
    variable = first.root.variable if first.root.origin is RootKind.VARIABLE else None
    if variable and not variable.optional and not first.address.subscripts:
        return []
    tested = all(
        any(
            not c.varies >> depth
            for c in access.guard[len(record.guard) :]
            if c not in domain_of(access)
        )
        for access in group.accesses
    )
    target = group.clause.element or group.clause.variable
    return [Assumption(f"`{target}` exists even when the loop does not update it")] * tested


def _clause(group: list[Access], record: LoopRecord, alone: bool) -> Reduction | None:
    """`alone` says that no other access names the same array or member."""
    first, depth = group[0], record.frame.depth
    names = {_name(access, record) for access in group}
    alike = len({(access.update, access.address.type) for access in group}) == 1
    name = names.pop()
    if not alike or names or name is None or first.root.varies >> depth or first.update is None:
        return None
    if not first.address.steps:
        return Reduction(first.update, name) if alone else None
    direct = next((a for a in group if a.via is None and _is_steady(a, record)), None)
    if direct and direct.span.text and not any(a.address.varies >> depth for a in group):
        return Reduction(first.update, name, direct.span.text)
    if not alone:
        return None
    member = array_name(first)
    if first.address.steps[-1] in first.region.fields:
        member = ".".join([f"{first.root.text}[:]", *(field.name for field in first.region.fields)])
    return Reduction(first.update, name, member if member != name else None)


def _name(access: Access, record: LoopRecord) -> str | None:
    """The variable that a clause must name for the access to go to the thread's own copy."""
    root = access.root
    if root.origin is RootKind.VARIABLE and access.address.named > record.frame.start:
        return root.text
    if access.via is not None or access.place is None or base_of(access.place) is None:
        return None
    base = next((part for part in subexpressions(access.place) if isinstance(part, ir.Name)), None)
    if base is None or base.associated or is_temporary(base):
        return None
    return None if base.variable in _assigned(record) else base.variable.name


def _is_steady(access: Access, record: LoopRecord) -> bool:
    """Whether its text means the same before the loop."""
    assert access.place is not None
    return variables_in(access.place).isdisjoint(_assigned(record))


def _assigned(record: LoopRecord) -> set[ir.Variable | None]:
    return {
        access.root.variable
        for access in record.accesses
        if access.write and access.root.origin is RootKind.VARIABLE and not access.address.steps
    }
