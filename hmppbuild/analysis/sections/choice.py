"""Chooses the section that a data clause should map of one block of storage, and writes it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from math import prod

from hmppbuild import ir
from hmppbuild.analysis.limits import LimitError
from hmppbuild.analysis.sections.bounds import IrregularError
from hmppbuild.analysis.sections.comparisons import substituted
from hmppbuild.analysis.sections.hulls import Hull
from hmppbuild.analysis.sections.model import Basis, Extent
from hmppbuild.analysis.sections.must_write import Box, exposed_reads, fills
from hmppbuild.analysis.sections.outlined_region import OutlinedRegion
from hmppbuild.analysis.sections.storage import StorageBlock
from hmppbuild.analysis.sections.text import may_trap
from hmppbuild.analysis.spelling import UnnamedError, quoted
from hmppbuild.analysis.symbolic.addresses import Root, size_of
from hmppbuild.analysis.symbolic.conditions import TRUE, Condition, Test, all_of, at_least
from hmppbuild.analysis.symbolic.polynomials import ONE, ZERO, AtomKind, Poly

_LONGEST_CLAUSE = 240
"""An exact section can have so many cases that nobody could check it."""


@dataclass(frozen=True, slots=True)
class Chosen:
    clause: str | None = None
    cause: str | None = None
    basis: Basis | None = None
    extents: tuple[Extent, ...] = ()
    """In the order of the source's subscripts."""
    bytes: int | None = None
    assumes: tuple[str, ...] = ()
    overwritten: bool = False
    """All of it is written, and nothing read before that."""


class Chooser:
    def __init__(self, scene: OutlinedRegion, storage: StorageBlock) -> None:
        self._scene, self._storage, self._speller = scene, storage, scene.speller
        self._name = storage.name
        self.shape = scene.shape(storage) or []
        self.hulls = [self._hull(dimension) for dimension in range(len(self.shape))]
        """What is touched along each dimension, where that is known."""

    def _hull(self, dimension: int) -> Hull | None:
        with suppress(IrregularError, LimitError):
            return self._scene.hull(self._storage, self.shape, dimension)
        return None

    def choose(self, *, whole: bool = False) -> Chosen:
        """With `whole`, prefer all of the storage to the part that is touched."""
        touched = self._touched()
        size = self._bytes(touched) if touched and not self._storage.root.varies else None
        shown = Chosen(extents=self._extents(touched), bytes=size)
        if cause := self._obstacle():
            return replace(shown, cause=cause)
        hull = self.hulls[0] if self.hulls else None
        exact = self._from_subscripts if hull and hull.tight else Chosen
        ways = (
            [self._declared, self._allocated, exact]
            if whole
            else [exact, self._declared, self._allocated]
        )
        for way in (*ways, self._as_promised, self._from_subscripts):
            with suppress(UnnamedError, LimitError):
                if (chosen := way()).clause:
                    extents = chosen.extents or shown.extents
                    return replace(chosen, extents=extents, bytes=chosen.bytes or size)
        return replace(shown, cause=self._why_unknown())

    def _obstacle(self) -> str | None:
        storage, name = self._storage, self._name
        if storage.reshaped:
            return f"`{name}` is reallocated or redirected meanwhile"
        if self._speller.is_hidden(storage.variable):
            return f"`{name}` is a callee's, and cannot be named here"
        try:
            self._speller.place(storage.root, storage.path)
        except UnnamedError:
            return f"`{name}` stands for many separate arrays, which no one section covers"
        lent = [a for a in storage.accesses if isinstance(a.address.type, ir.RecordType) and a.via]
        if lent and not self._speller.in_c and not all(access.exact for access in lent):
            return f"it is not known which components of {quoted(lent[0])} the callees touch"
        return None

    def _why_unknown(self) -> str:
        accesses, start = self._storage.accesses, f"the extent of `{self._name}` is not known"
        if lent := next((each.via for each in accesses if each.via and not each.exact), None):
            return f"{start}: it is passed to `{lent.name}`, which was not followed"
        for access in accesses:
            atoms = (a for step in self._storage.run(access) for a in step.value.all_atoms())
            if any(atom.varies and atom.form is AtomKind.LOAD for atom in atoms):
                return f"{start}: the subscript of {quoted(access)} is read from data"
        return f"{start}: no size is in sight, and its subscripts have no range that can be stated"

    def _touched(self) -> Box:
        """For a reader: along each dimension the hull, or else all."""
        box = []
        for step, hull in zip(self.shape, self.hulls, strict=True):
            if not (hull or step.extent):
                return []
            box.append((hull.first, hull.length) if hull else (step.lower, step.extent or ZERO))
        return box

    def _whole(self) -> Box | None:
        extents = [step.extent for step in self.shape if step.extent is not None]
        if len(extents) < len(self.shape):
            return None
        return [(step.lower, extent) for step, extent in zip(self.shape, extents, strict=True)]

    def _declared(self) -> Chosen:
        storage, box = self._storage, self._whole()
        type_ = storage.variable.type
        if self._speller.in_c and storage.root.source:
            return Chosen()
        if not storage.path and storage.root.variable and isinstance(type_, ir.ArrayType):
            # An extent of 1 is an old way to say "any".
            dummy = storage.variable.storage is ir.Storage.REFERENCE
            if not (type_.descriptor or type_.extent) or (dummy and box and box[0][1] == ONE):
                return Chosen()
        overwritten = bool(box) and self._is_overwritten(box or [], TRUE)
        size = self._bytes(box) if box else None if self.shape else size_of(type_)
        return Chosen(self._name, None, Basis.DECLARATION, (), size, overwritten=overwritten)

    def _from_subscripts(self) -> Chosen:
        if not self.hulls or not (hull := self.hulls[0]):
            return Chosen()
        box, when = self._contiguous(hull), self._needed(hull)
        overwritten = hull.tight and self._is_overwritten(box, hull.when)
        declared = self._declared()
        if declared.clause and (box == self._whole() and when is TRUE):
            return replace(declared, overwritten=overwritten or declared.overwritten)
        if declared.clause and not self._speller.in_c:
            # A whole array is the plainer, and what every compiler maps well.
            slab = len(box) > 1 and box[0][1] == ONE
            part = self._storage.path or self._storage.root.source
            if part or when is not TRUE or declared.overwritten or not (overwritten or slab):
                return declared
        clause = self._name + self._subscripts(box, when, hull.when)
        if len(clause) > _LONGEST_CLAUSE:
            return Chosen()
        unproved = f"all of `{clause}` exists, though data decides how much of it is touched"
        assumes: tuple[str, ...] = () if hull.tight else (unproved,)
        if not (self._speller.in_c or declared.clause) and self._rounds_up(box):
            assumes += (f"the last column of `{self._name}` exists in full",)
        return Chosen(clause, None, Basis.SUBSCRIPTS, (), self._bytes(box), assumes, overwritten)

    def _rounds_up(self, box: Box) -> bool:
        pairs = list(zip(box, self.hulls, strict=True))[1:]
        return any(hull is None or hull.last != first + count - 1 for (first, count), hull in pairs)

    def _contiguous(self, outer: Hull) -> Box:
        """After a dimension with more than one subscript, all others must be whole."""
        box = [(outer.first, outer.length)]
        for step, hull in zip(self.shape[1:], self.hulls[1:], strict=True):
            if hull and hull.tight and all(count == ONE for _, count in box):
                box.append((hull.first, hull.length))
            elif step.extent is None:
                raise UnnamedError
            else:
                box.append((step.lower, step.extent))
        if not self._scene.history.keeps_shape(self._storage.variable) and len(box) > 1:
            raise UnnamedError
        return box

    def _needed(self, hull: Hull) -> Condition:
        """The part of the hull's condition without which the section would be too long."""
        scene, size = self._scene, prod((count for _, count in self._contiguous(hull)), start=ONE)
        ends = hull.first, hull.last, *hull.when.polys()
        if may_trap(*ends, loads=self._speller.in_c and not _spans_rows(size)):
            if not self._speller.in_c:
                raise UnnamedError  # `merge` evaluates all its arguments.
            return hull.when
        sizes = [step.extent for step in self.shape[1:] if step.extent and self._speller.in_c]
        known = all_of(at_least(each, 1) for each in sizes)
        kept = []
        for part in scene.reasoner().simplified(hull.when, known).conjuncts():
            atom = (part.poly + 1).atom if part.test is Test.AT_LEAST_ZERO else None
            entries = part == at_least(size, 1) and _spans_rows(size)
            if not entries and (not atom or substituted(scene.symbols, size, atom, ZERO).terms):
                kept.append(part)
        return all_of(kept)

    def _subscripts(self, box: Box, when: Condition, given: Condition) -> str:
        speller, parts = self._speller, []
        for number, ((first, count), step) in enumerate(zip(box, self.shape, strict=True)):
            start = speller.value(first, given, widen=True)
            end = speller.value(count if speller.in_c else first + count - 1, given, widen=True)
            if when is not TRUE and speller.in_c and may_trap(first):
                start = speller.choice(when, start, "0")
            if when is not TRUE and not number:
                end = speller.choice(when, end, "0" if speller.in_c else speller.value(first - 1))
            named = speller.in_c and count.constant is None
            entire = number and not named and (first, count) == (step.lower, step.extent)
            parts.append(":" if entire else f"{start}:{end}")
        if speller.in_c:
            return "".join(f"[{part}]" for part in parts)
        return f"({', '.join(reversed(parts))})"

    def _allocated(self) -> Chosen:
        scene, pointer = self._scene, _pointer_to(self._storage.root, self._scene)
        found = pointer and self._speller.in_c and scene.origins.allocation(pointer, scene.position)
        if not (found and pointer and isinstance(pointer.type, ir.PointerType)):
            return Chosen()
        chosen = self._from_size(found.bytes, ir.SizeOf(pointer.type.target, ir.LONG))
        unseen = f"every caller passes all of `{chosen.clause}`, as those seen do"
        return replace(chosen, basis=Basis.ALLOCATION, assumes=() if found.certain else (unseen,))

    def _as_promised(self) -> Chosen:
        """By the extent that a C parameter is declared with, which no compiler holds it to."""
        variable, history = self._storage.variable, self._scene.history
        pointer = _pointer_to(self._storage.root, self._scene)
        if not (isinstance(pointer, ir.Name) and variable.extent) or history.writes(pointer):
            return Chosen()
        return replace(
            self._from_size(variable.extent, ir.Integer(1, ir.LONG)), basis=Basis.DECLARATION
        )

    def _from_size(self, size: ir.Expression, unit: ir.Expression) -> Chosen:
        outer = self._scene
        if not (self.shape and outer.history.keeps_shape(self._storage.variable)):
            return Chosen()
        scene = OutlinedRegion(outer.history, (), outer.study, (size, unit), at=outer.block)
        total, each = scene.isolated.values
        count = total.exactly_divided(each)
        if count is None:
            return Chosen()
        text, number = scene.speller.value(count), scene.number(count)
        inner = [(step.lower, step.extent or ZERO) for step in self.shape[1:]]
        clause = f"{self._name}[0:{scene.speller.value(count, widen=True)}]"
        clause += "".join(
            "[:]" if n.constant else f"[0:{self._speller.value(n)}]" for _, n in inner
        )
        row = outer.number(self.shape[0].stride)
        extents = (Extent("0", scene.speller.value(count - 1), text, number), *self._extents(inner))
        return Chosen(clause, extents=extents, bytes=number * row if number and row else None)

    def overwrites(self, box: Box) -> bool:
        """Whether a section is written in full, with nothing read first."""
        return self._is_overwritten(box, TRUE)

    def _is_overwritten(self, box: Box, when: Condition) -> bool:
        reasoner, storage = self._scene.reasoner(), self._storage
        with suppress(LimitError):
            if self._scene.conforms(storage, self.shape) and not storage.is_tangled:
                full = fills(reasoner, storage, self.shape, box, when)
                return full and not exposed_reads(reasoner, storage)
        return False

    def _bytes(self, box: Box) -> int | None:
        size = self._scene.number(prod((count for _, count in box), start=self.shape[-1].stride))
        return None if size is None else max(size, 0)

    def _extents(self, box: Box) -> tuple[Extent, ...]:
        scene, spell = self._scene, self._speller.value
        given = self.hulls[0].when if self.hulls and self.hulls[0] else TRUE
        extents = []
        for first, count in box:
            number = scene.number(count)
            try:
                start, end, length = (
                    spell(scene.typical(each), given) for each in (first, first + count - 1, count)
                )
            except UnnamedError:
                return ()
            extents.append(Extent(start, end, length, number and max(number, 0)))
        return tuple(extents if self._speller.in_c else reversed(extents))


def _spans_rows(size: Poly) -> bool:
    """Whether it is the distance between two entries of a table, as `start[n] - start[0]` is."""
    tables = {atom.array for atom in size.atoms() if atom.form is AtomKind.LOAD}
    two = len(size.atoms()) == 2 and all(atom.operands and atom.array for atom in size.atoms())
    return two and len(tables) == 1 and sorted(size.terms.values()) == [-1, 1]


def _pointer_to(root: Root, scene: OutlinedRegion) -> ir.Place | None:
    """The variable or member that holds the pointer to an object, as the function writes it."""
    source, span = root.source, scene.history.function.span
    if source is None:
        return None
    if source.root.variable and not source.steps:
        return ir.Name(source.root.variable, span)
    return scene.history.place_named(scene.speller.place(source.root, source.steps))
