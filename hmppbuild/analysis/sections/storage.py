"""Sorts accesses by the block of storage that they touch, which is what a data clause maps."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from hmppbuild import ir
from hmppbuild.analysis.execution.trace import Access
from hmppbuild.analysis.sections.lifting import Lifter
from hmppbuild.analysis.symbolic.addresses import SHAPE, Address, Field, Root, RootKind, Subscript
from hmppbuild.analysis.symbolic.polynomials import AtomKind
from hmppbuild.ir.arithmetic import bare
from hmppbuild.ir.unparse import unparse
from hmppbuild.ir.walk import statements_in

Path = tuple[Subscript | Field, ...]
_ORDINARY_DEPTH = 32
_MOST_CONDITIONS = 5_000


@dataclass(eq=False, slots=True)
class StorageBlock:
    """An array, a record or the target of a pointer, with the accesses that go to it."""

    place: ir.Place
    name: str
    variable: ir.Variable
    root: Root
    path: Path
    """From the root to a Fortran allocatable component; else empty."""
    parent: "StorageBlock | None"
    """What holds the pointer to it, or its descriptor. None if that is a plain variable."""
    accesses: list[Access] = field(default_factory=list)
    reshaped: bool = False
    shared_out: bool = False
    """Some accesses go to it or to another, as a condition decides."""

    def run(self, access: Access) -> list[Subscript]:
        """The subscripts that select one of its elements."""
        address = access.address
        return address._replace(steps=address.steps[len(self.path) :]).levels()[0][0]

    @property
    def is_tangled(self) -> bool:
        """Too much so to reason about. Guards grow with the square of a chain of `else if`."""
        deep = (len(each.guard) for each in self.accesses if len(each.guard) > _ORDINARY_DEPTH)
        return sum(deep) > _MOST_CONDITIONS

    @property
    def ancestors(self) -> list["StorageBlock"]:
        return [*self.parent.ancestors, self.parent] if self.parent else []


class Sorter:
    """Collects accesses by their block of storage, and those to scalars by their variable."""

    def __init__(self, lifter: Lifter, block: ir.Block, language: ir.Language) -> None:
        self._lifter, self._block, self._language = lifter, block, language
        self.storages: dict[ir.Place, StorageBlock] = {}
        self.scalars: dict[ir.Variable, list[Access]] = {}
        self.lost: list[Access] = []
        """Those that go through a pointer which was not followed."""

    def add(self, access: Access) -> list[StorageBlock]:
        found = (self._add(each) for each in self._alternatives(access))
        return [storage for storage in found if storage]

    def _alternatives(self, access: Access) -> Iterator[Access]:
        root = access.root
        if not root.candidates:
            yield access
            return
        # Buffers that are swapped have one size. Otherwise the offset into each is unknown.
        alike = bool(root.rotation) and _only_copies_pointers(self._block)
        for each in root.candidates:
            turn = replace(
                access, address=access.address._replace(root=each), exact=access.exact and alike
            )
            if storage := self._storage(turn):
                storage.shared_out = True
            yield turn

    def _add(self, access: Access) -> StorageBlock | None:
        root, address = access.root, access.address
        if address.steps[-1:] == (SHAPE,):
            whole = address._replace(steps=address.steps[:-1], type=_DEFERRED)
            if access.write and (storage := self._storage(replace(access, address=whole))):
                storage.reshaped = True
            return None
        variable = root.variable if root.origin is RootKind.VARIABLE else None
        if variable and not isinstance(variable.type, ir.ArrayType | ir.RecordType):
            if not (root.created_at or root.temporary):
                self.scalars.setdefault(variable, []).append(access)
            return None
        if storage := self._storage(access):
            storage.accesses.append(access)
        return storage

    def _storage(self, access: Access) -> StorageBlock | None:
        root = first = access.root
        while first.source:
            first = first.source.root
        variable = first.variable
        own = first.origin is RootKind.VARIABLE and (first.created_at or first.temporary)
        if root.origin in (RootKind.CONSTANT, RootKind.ALLOCATION) or (own and first is root):
            return None
        if own or variable is None:
            self.lost.append(access)
            return None
        path = _to_descriptor(access.address) if self._language.has_array_descriptors else ()
        place, parent = self._lifter.place(root, path, loosely=True), self._parent(access, path)
        if (storage := self.storages.get(place)) is None:
            name = unparse(place, self._language)
            storage = self.storages[place] = StorageBlock(place, name, variable, root, path, parent)
        storage.reshaped |= bool(root.created_at)
        return storage

    def _parent(self, access: Access, path: Path) -> StorageBlock | None:
        holder = Address(access.root, path, ir.VOID) if path else access.root.source
        if holder is None or not holder.steps:
            return None
        lookup = replace(access, address=holder, write=False, exact=True)
        # A pointer's load is an access of its own. A descriptor's is not.
        return self._add(lookup) if path else self._storage(lookup)


_DEFERRED = ir.ArrayType(ir.VOID, None, None, descriptor=True)


def _to_descriptor(address: Address) -> Path:
    steps = address.steps
    whole = isinstance(address.type, ir.ArrayType) and address.type.lower is None
    if whole and steps and isinstance(steps[-1], Field):
        return steps
    for number in reversed(range(1, len(steps))):
        step = steps[number]
        if isinstance(step, Subscript) and isinstance(steps[number - 1], Field):
            lower = step.lower.atom
            if lower and lower.form is AtomKind.OPAQUE and not lower.text:
                return steps[:number]
    return ()


def _only_copies_pointers(block: ir.Block) -> bool:
    """Whether no pointer is set to anything but another's value."""
    for statement in statements_in(block):
        match statement:
            case ir.Assign(target=ir.Name(type=ir.PointerType()) as target, value=value):
                stays = target.variable not in _swapped(block)
                if not (stays or isinstance(bare(value), ir.Name)):
                    return False
            case ir.Associate(target=ir.Index()):
                return False
    return True


def _swapped(block: ir.Block) -> set[ir.Variable]:
    """The pointers whose value another one takes."""
    values = (bare(each.value) for each in statements_in(block) if isinstance(each, ir.Assign))
    return {value.variable for value in values if isinstance(value, ir.Name)}
