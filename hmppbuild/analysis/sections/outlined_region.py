"""Some statements, executed in isolation, with all that it takes to measure what they touch."""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from math import prod
from typing import cast

from hmppbuild import ir
from hmppbuild.analysis.ipa.allocation_sizes import Origins
from hmppbuild.analysis.limits import LimitError
from hmppbuild.analysis.nests import JudgedLoop
from hmppbuild.analysis.queries import AnalysedFunction, ProgramQueries
from hmppbuild.analysis.reaching_definitions import ReachingDefinitions
from hmppbuild.analysis.sections.bounds import IrregularError
from hmppbuild.analysis.sections.comparisons import Budget, Reasoner, is_intricate, unwrapped_sizes
from hmppbuild.analysis.sections.hulls import Hull, Hulls, with_branches_joined
from hmppbuild.analysis.sections.lifting import Lifter, loaded_from
from hmppbuild.analysis.sections.outline import Depth, isolate
from hmppbuild.analysis.sections.storage import Sorter, StorageBlock
from hmppbuild.analysis.symbolic.addresses import Subscript, byte_offset, size_of
from hmppbuild.analysis.symbolic.conditions import Condition, Test
from hmppbuild.analysis.symbolic.polynomials import ZERO, Atom, AtomKind, Poly

_LARGE = 1000
_IN_FULL = Depth()
_TESTS = {Test.AT_LEAST_ZERO: operator.ge, Test.ZERO: operator.eq, Test.NOT_ZERO: operator.ne}


class OutlinedRegion:
    """Some statements of a function, with their accesses sorted by the storage that they touch."""

    def __init__(
        self,
        history: ReachingDefinitions,
        block: ir.Block,
        study: ProgramQueries | None = None,
        probes: Sequence[ir.Expression] = (),
        at: ir.Block | None = None,
        depth: Depth = _IN_FULL,
    ) -> None:
        """Names are those before `at`, or else before the block. Raises `LimitError`."""
        self.history, self.block, self.study, self.depth = history, block, study, depth
        self.language = history.definition.unit.language
        self.position = history.position(at or block)
        self.isolated = isolate(history, block, probes, at or block, depth)
        self.symbols = self.isolated.symbols
        self.lifter = Lifter(history, block, self.isolated, at or block)
        self.origins = Origins(history, study)
        self.sorter = Sorter(self.lifter, block, self.language)
        self.touched = {access: self.sorter.add(access) for access in self.isolated.accesses}
        self.storages = list(self.sorter.storages.values())
        self.lengths = self._lengths()
        self._found: dict[tuple[StorageBlock, tuple[Subscript, ...], int], Hull | None] = {}
        self._budget = Budget()
        self._hulls = Hulls(self.reasoner(), self.lifter.is_nameable)
        self._symbolic: dict[int, OutlinedRegion | None] = {}

    def with_symbols(self, *least: int) -> Iterator["OutlinedRegion"]:
        """The same region again with named constants as symbols, from each of some values up."""
        folded = self.symbols.folded
        kept = (min((value for value in folded if value >= each), default=0) for each in least)
        for smallest in filter(None, dict.fromkeys(kept)):
            if smallest not in self._symbolic:
                self._symbolic[smallest], depth = None, replace(self.depth, symbolic_from=smallest)
                with suppress(LimitError):
                    again = OutlinedRegion(self.history, self.block, self.study, depth=depth)
                    self._symbolic[smallest] = again
            yield from filter(None, [self._symbolic[smallest]])

    def _lengths(self) -> set[Atom]:
        """What a loop counts up to, and what scales a row's index, is no negative number."""
        polys = []
        for frame in {frame for access in self.isolated.accesses for frame in access.frames}:
            last = unwrapped_sizes(self.symbols, frame.last or ZERO)
            polys += [last] if all(by > 0 for m, by in last.terms.items() if m) else []
        for step in {s for access in self.isolated.accesses for s in access.address.subscripts}:
            value = unwrapped_sizes(self.symbols, step.value)
            factors = [value.split(a)[0] for a in value.atoms() if a.form is AtomKind.COUNTER]
            polys += [step.stride, *(factors if any(each.constant for each in factors) else ())]
        return {atom for poly in polys for atom in poly.atoms() if not atom.varies}

    def reasoner(self) -> Reasoner:
        """isl counts its own work anew for each."""
        return Reasoner(self.symbols, self.lengths, self._budget)

    def shape(self, storage: StorageBlock) -> list[Subscript] | None:
        """Its dimensions as declared, slowest first. A C pointer counts as one."""
        root = storage.root
        if not storage.path and (shape := self.isolated.shapes.get(root)):
            return [self._plain(step) for step in shape]
        runs = [storage.run(access) for access in storage.accesses]
        if self.language.has_array_descriptors or root.source is None:
            own = [run for run in runs if all(step.own for step in run)]
            return max(own, key=len, default=None)
        pointer = root.source.type
        type_ = pointer.target if isinstance(pointer, ir.PointerType) else ir.VOID
        extents = []
        while isinstance(type_, ir.ArrayType) and isinstance(type_.extent, ir.Integer):
            extents.append(self.symbols.constant(type_.extent))
            type_ = type_.element
        if not (size := size_of(type_)):
            return None
        return [
            Subscript(ZERO, ZERO, prod(extents[n:], start=Poly.of(size)), n > 0, extent=extent)
            for n, extent in enumerate([None, *extents])
        ]

    def _plain(self, step: Subscript) -> Subscript:
        extent = step.extent and unwrapped_sizes(self.symbols, step.extent)
        return step._replace(stride=unwrapped_sizes(self.symbols, step.stride), extent=extent)

    def conforms(self, storage: StorageBlock, shape: list[Subscript]) -> bool:
        """Whether every access subscripts it by its own dimensions."""
        strides = [step.stride for step in shape]
        return all(
            [self._plain(step).stride for step in run] == strides
            and all(step.checked for step in run[1:])
            for run in map(storage.run, storage.accesses)
        )

    def hull(self, storage: StorageBlock, shape: list[Subscript], dimension: int) -> Hull | None:
        """The subscripts that are used along one dimension. Raises `IrregularError`."""
        key = storage, tuple(shape), dimension
        if key not in self._found:
            self._found[key] = self._hull(storage, shape, dimension)
        return self._found[key]

    def _hull(self, storage: StorageBlock, shape: list[Subscript], dimension: int) -> Hull | None:
        if storage.is_tangled:
            raise IrregularError
        reasoner = self.reasoner()
        hulls = self._hulls
        accesses = storage.accesses
        if not self.depth.brief:
            accesses = list(with_branches_joined(reasoner, accesses))
        if self.conforms(storage, shape):
            return hulls.of([(each, storage.run(each)[dimension].value) for each in accesses])
        sizes = [size_of(each.address.type) for each in accesses]
        inside = any(
            each.address.steps[len(storage.path) :] != tuple(storage.run(each)) for each in accesses
        )
        if dimension or inside or not all(sizes):
            raise IrregularError
        ends = [
            (each, byte_offset(storage.run(each)) + end)
            for each, size in zip(accesses, sizes, strict=True)
            for end in (0, (size or 1) - 1)
        ]
        return self._in_rows(hulls.of(ends), shape[0])

    def _in_rows(self, hull: Hull | None, row: Subscript) -> Hull | None:
        """Turn a range of bytes into one of subscripts."""
        if hull is None:
            return None
        if by := row.stride.constant:
            first, last = (self.symbols.floor(end, by) for end in (hull.first, hull.last))
        else:
            start, stop = (end.exactly_divided(row.stride) for end in (hull.first, hull.last + 1))
            if start is None or stop is None:
                raise IrregularError
            first, last = start, stop - 1
        return hull._replace(first=first + row.lower, last=last + row.lower)

    def number(self, poly: Poly, otherwise: int | None = None) -> int | None:
        """Its value where constants give it. `otherwise` stands in for the other variables."""
        if is_intricate(poly):
            return None
        values = {atom: self._number(atom, otherwise) for atom in poly.atoms()}
        known = {atom: value for atom, value in values.items() if value is not None}
        if len(known) < len(values):
            return None
        return sum(by * prod(map(known.__getitem__, m)) for m, by in poly.terms.items())

    def _number(self, atom: Atom, otherwise: int | None) -> int | None:
        if constant := self.symbols.constants.get(atom):
            return constant.value
        if atom.form in (AtomKind.LOAD, AtomKind.OPAQUE, AtomKind.COUNTER) and atom.text != "/":
            address = loaded_from(atom)
            variable = address.root.variable if address and not address.steps else None
            span = self.history.function.span
            value = self.origins.number(ir.Name(variable, span)) if variable else None
            return otherwise if value is None else value
        if atom.condition:
            holds = self._holds(atom.condition, otherwise)
            return None if holds is None else self.number(atom.operands[not holds], otherwise)
        left, right = (self.number(atom.operands[end], otherwise) for end in (0, -1))
        if atom.form is AtomKind.WRAP or left is None:
            return left
        if not right:
            return None
        return left % right if atom.form is AtomKind.REMAINDER else left // right

    def _holds(self, condition: Condition, otherwise: int | None) -> bool | None:
        if condition.test in _TESTS:
            value = self.number(condition.poly, otherwise)
            return None if value is None else bool(_TESTS[condition.test](value, 0))
        parts = [self._holds(part, otherwise) for part in condition.parts]
        return None if None in parts else (all if condition.test is Test.ALL else any)(parts)

    def typical(self, poly: Poly) -> Poly:
        """Drop the cases for sizes so small that some loops do not run."""

        def usual(atom: Atom) -> Poly | None:
            if atom.condition is None or atom.varies:
                return None
            polys = list(atom.condition.polys())
            if any(len(each.atoms()) > 1 or abs(each.offset) > 8 for each in polys):
                return None
            return self.typical(atom.operands[not self._holds(atom.condition, _LARGE)])

        return unwrapped_sizes(self.symbols, poly).substitute(usual)


def _scene_of(
    studied: AnalysedFunction, loop: JudgedLoop, study: ProgramQueries | None
) -> OutlinedRegion:
    # A loop with no number of iterations is no kernel as it stands, and often a whole interpreter.
    uncounted = bool(loop.recorded and (loop.recorded.missing or loop.recorded.exits))
    history = ReachingDefinitions(studied.definition, studied.callees)
    return OutlinedRegion(history, (loop.loop,), study, depth=Depth(brief=uncounted))


scene_of = cast(
    "Callable[[AnalysedFunction, JudgedLoop, ProgramQueries | None], OutlinedRegion]",
    lru_cache(1)(_scene_of),
)
"""A loop's footprint and its work are mostly asked for one after the other."""
