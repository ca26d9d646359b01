"""Whether two objects can share storage. In doubt they can."""

from enum import IntEnum
from typing import NamedTuple

from hmppbuild import ir
from hmppbuild.analysis.symbolic.addresses import (
    ANYWHERE,
    EVERYTHING,
    SHAPE,
    Address,
    Field,
    Root,
    RootKind,
    size_of,
)


class Relation(IntEnum):
    """The result of an alias query on two objects, from certainly apart to certainly the same."""

    NO_ALIAS = 0
    MAY_ALIAS_EXTERNALLY = 1
    """Nothing in the function ties them together, so a user may be asked to rule it out."""
    MAY_ALIAS = 2
    """The function itself leads both to the same storage, or may."""
    MUST_ALIAS = 3


Kind = tuple[str, int] | None
"""What the rules of effective type tell apart. None may overlap any."""


class MemoryRegion(NamedTuple):
    """An address without its subscripts."""

    root: Root
    fields: tuple[Field, ...]
    kind: Kind


def region_of(address: Address) -> MemoryRegion:
    fields = address.fields
    for field in fields:
        if field.cell:
            return MemoryRegion(address.root, fields, None)
    return MemoryRegion(address.root, fields, kind_of(address.type))


def kind_of(type_: ir.Type) -> Kind:
    if type(type_) is ir.FloatType:
        return "float", type_.size // 2 if type_.complex else type_.size
    if type(type_) is ir.IntegerType or type(type_) is ir.BooleanType:
        return ("integer", type_.size) if type_.size > 1 else None
    if type(type_) is ir.PointerType:
        return "pointer", 0
    return kind_of(type_.element) if type(type_) is ir.ArrayType else None


def kinds_differ(one: Kind, other: Kind) -> bool:
    return one is not None and other is not None and one != other


def members_differ(one: tuple[Field, ...], other: tuple[Field, ...]) -> bool:
    """Whether two paths into one object part ways at a member, whatever their subscripts."""
    for a, b in zip(one, other, strict=False):
        if a != b:
            return a.record == b.record and a.name != b.name and not (a.cell and a.cell == b.cell)
    return False


def interference(written: MemoryRegion, read: MemoryRegion, typed: bool) -> Relation:
    """How a write bears on a later read. `typed` says that the rules of effective type hold."""
    found = relation(written.root, read.root)
    if not found:
        return found
    if (SHAPE in written.fields) != (SHAPE in read.fields):
        # Elements and bounds are apart, but a record that is written whole takes new bounds too.
        around = found is not Relation.MUST_ALIAS or len(written.fields) < len(read.fields) - 1
        if SHAPE in written.fields or written.kind is not None or not around:
            return Relation.NO_ALIAS
    if found is Relation.MUST_ALIAS and members_differ(written.fields, read.fields):
        return Relation.NO_ALIAS
    if found is Relation.MAY_ALIAS_EXTERNALLY and typed and kinds_differ(written.kind, read.kind):
        return Relation.NO_ALIAS
    return found


def subsumes(wide: MemoryRegion, other: MemoryRegion) -> bool:
    """Whether every load that a write to one region affects is affected by a write to `wide`."""
    if wide.kind is not None or wide.fields or SHAPE in other.fields:
        return False
    if other.root.origin in (RootKind.ARGUMENT, RootKind.LOADED, RootKind.UNKNOWN):
        return wide.root in (ANYWHERE, EVERYTHING)
    return wide.root is EVERYTHING and all(relation(wide.root, r) for r in other.root.alternatives)


def relation(a: Root, b: Root) -> Relation:
    if a is b:
        return Relation.NO_ALIAS if a.origin is RootKind.CONSTANT else Relation.MUST_ALIAS
    if RootKind.CONSTANT in (a.origin, b.origin):
        return Relation.NO_ALIAS
    if a.candidates or b.candidates:
        swapped = a.rotation and a.rotation == b.rotation
        pairs = [(x, y) for x in a.alternatives for y in b.alternatives if not (swapped and x is y)]
        return min(max(relation(x, y) for x, y in pairs), Relation.MAY_ALIAS)
    if (a.copied_from and _shares_pointers(a, b)) or (b.copied_from and _shares_pointers(b, a)):
        return Relation.MAY_ALIAS
    if a.origin > b.origin:
        a, b = b, a
    if a.origin is RootKind.VARIABLE:
        assert a.variable is not None
        return _variable_against(a, a.variable, b)
    if b.origin is RootKind.EVERYTHING:
        return Relation.MAY_ALIAS
    if a.origin is RootKind.ALLOCATION:
        older = b.origin is RootKind.ALLOCATION or b.created_at < a.created_at
        return Relation.NO_ALIAS if older else Relation.MAY_ALIAS_EXTERNALLY
    if a.source and b.source and same_table(a.source, b.source):
        return Relation.MAY_ALIAS
    if (_restricted(a) and not b.created_at) or (_restricted(b) and not a.created_at):
        return Relation.NO_ALIAS
    return Relation.MAY_ALIAS_EXTERNALLY


def stands_alone(root: Root) -> bool:
    """Whether it is a variable that is distinct from every other of which this holds."""
    variable = root.variable if root.origin is RootKind.VARIABLE else None
    return variable is not None and not (variable.addressable or variable.overlay)


def same_table(a: Address, b: Address) -> bool:
    """Whether two pointers are loaded from one variable, member or array of pointers."""
    return relation(a.root, b.root) >= Relation.MAY_ALIAS and a.fields == b.fields


def _shares_pointers(copy: Root, other: Root) -> bool:
    """Whether a pointer in a record may be one of the record's initialisers, or its original."""
    ours, theirs = copy.source, other.source
    copied = (
        ours
        and theirs
        and theirs.root in copy.copied_from
        and ours.fields[-1:] == theirs.fields[-1:]
    )
    return bool(copied) or other in copy.copied_from


def _restricted(root: Root) -> bool:
    return root.origin is RootKind.ARGUMENT and root.variable is not None and root.variable.restrict


def _variable_against(root: Root, variable: ir.Variable, other: Root) -> Relation:
    if variable.constant:
        return Relation.NO_ALIAS
    if other.origin is RootKind.EVERYTHING:
        reachable = variable.addressable or variable.storage is ir.Storage.STATIC
        return Relation.MAY_ALIAS if reachable else Relation.NO_ALIAS
    if other.origin is RootKind.VARIABLE:
        assert other.variable is not None
        return _between_variables(variable, other.variable)
    # An allocatable can take over older storage.
    own_storage = not isinstance(variable.type, ir.ArrayType) or variable.type.lower is not None
    unreachable = not variable.addressable or (own_storage and other.created_at < root.created_at)
    if unreachable or other.origin is RootKind.ALLOCATION or _restricted(other):
        return Relation.NO_ALIAS
    return Relation.MAY_ALIAS_EXTERNALLY


def _between_variables(a: ir.Variable, b: ir.Variable) -> Relation:
    if a.overlay or b.overlay:
        (block, start), (other_block, other_start) = overlay_of(a), overlay_of(b)
        if block == other_block:
            apart = _ends_before(a, start, other_start) or _ends_before(b, other_start, start)
            return Relation.NO_ALIAS if apart else Relation.MAY_ALIAS
    # Fortran lets a dummy argument share storage with another name only if both are targets.
    if not (a.addressable and b.addressable):
        return Relation.NO_ALIAS
    storages = a.storage, b.storage
    shared = ir.Storage.REFERENCE in storages and ir.Storage.AUTOMATIC not in storages
    return Relation.MAY_ALIAS_EXTERNALLY if shared else Relation.NO_ALIAS


def overlay_of(variable: ir.Variable) -> tuple[str, int | None]:
    """A C global counts as a block of its own name, which is how it meets a COMMON block."""
    overlay = variable.overlay
    return (overlay.block, overlay.offset) if overlay else (variable.key, 0)


def _ends_before(variable: ir.Variable, start: int | None, limit: int | None) -> bool:
    size = size_of(variable.type)
    return start is not None and limit is not None and size is not None and start + size <= limit
