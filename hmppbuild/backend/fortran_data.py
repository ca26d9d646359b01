"""Moves Fortran arrays that a plain clause cannot name: components, pointers, and absent ones.

gfortran 12 maps no component of a type with allocatable ones. In a structured region or an update,
an `associate` name serves. But `enter data` also maps the variable that holds the array's address,
and leaves it mapped. If that lies on the stack, a later kernel whose own argument comes to lie
there gets the wrong array. So `enter data` stands in a small procedure, and names a saved pointer.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from hmppbuild import ir
from hmppbuild.analysis.ipa.visible_places import EVERY
from hmppbuild.analysis.prerequisites import is_allocatable
from hmppbuild.analysis.symbolic.addresses import size_of
from hmppbuild.backend.lines import Line, LineKind, indented
from hmppbuild.backend.printer import Brackets, SourcePrinter, code, fortran_type
from hmppbuild.backend.targets.directive_set import DirectiveSet
from hmppbuild.ir.walk import operands_of
from hmppbuild.transform.data_region.model import DataItem, DataRegion, Mapped
from hmppbuild.transform.derived_types import stand_in
from hmppbuild.transform.plan import Association, Enclosure
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.site import new_variable

_INTRINSICS = "allocated", "associated", "lbound", "ubound", "size", "merge", "max", "min", "mod"
_VERBS = {
    (True, True): "copy_in",
    (True, False): "create",
    (False, True): "copy_out",
    (False, False): "release",
}
"""By whether it enters the device, and whether it copies."""


class _Visit(NamedTuple):
    """A section, under the tests and loops that lead to it."""

    headers: tuple[str, ...]
    section: ir.Section
    copies: bool = True


class FortranData:
    """Its methods raise `Refusal`."""

    def __init__(self, printer: SourcePrinter, target: DirectiveSet) -> None:
        self._printer, self._target = printer, target
        self._indices: list[ir.Variable] = []
        self._helpers: dict[tuple[str, int, bool, bool], str] = {}

    def update(self, items: Sequence[DataItem], to_host: bool) -> list[Line]:
        def lines(visits: Sequence[_Visit]) -> list[Line]:
            sections = [visit.section for visit in visits]
            opening, closing = self._associated([s for s in sections if _is_component(s.array)])
            return [
                *opening,
                *self._target.update(map(self._printer.item, sections), to_host),
                *closing,
            ]

        return self._visited([self._visit(item) for item in items], lines)

    def region(self, region: DataRegion) -> tuple[list[Line], list[Line], list[Line]]:
        """The lines before it, after it, and before each jump out of it."""
        listed = [
            m
            for m in region.mapped
            if self._target.can_enclose(region.passage)
            and (m.item.exists or isinstance(m.item.section.array, ir.Name))
        ]
        passed = [each for each in region.mapped if each not in listed]
        if any(each.redirected and not each.item.exists for each in passed):
            raise Refusal("it may be pointed elsewhere meanwhile, or nowhere at first")
        # An `associate` name stays with its target, wherever the pointer goes.
        kept = [each.item.section for each in passed if each.redirected]
        first, last = self._associated(
            [
                *kept,
                *(m.item.section for m in listed if not isinstance(m.item.section.array, ir.Name)),
            ]
        )
        items = [(self._printer.item(m.item.section), m.copied_in, m.copied_out) for m in listed]
        opening, closing = self._target.data_region(items, is_c=False) if items else ([], [])
        entering, leaving = self._calls(passed, enters=True), self._calls(passed, enters=False)
        return [*first, *entering, *opening], [*closing, *leaving, *last], leaving

    def helpers(self) -> Iterator[list[Line]]:
        """The procedures that `region` has called. An array that is not allocated is absent."""
        for (type_, rank, enters, copies), name in sorted(
            self._helpers.items(), key=lambda each: each[1], reverse=True
        ):
            shape = f"({', '.join(':' * rank)})"
            move = self._target.enter if enters else self._target.exit
            body = (
                code(f"{type_}, optional, target :: array{shape}"),
                code(f"{type_}, pointer, save :: view{shape}"),
                code("if (.not. present(array)) return"),
                code("view => array"),
                move([("view", copies, copies)]),
            )
            hidden = [code("intrinsic :: present")] * self._printer.is_taken("present")
            yield indented(
                [
                    code(f"subroutine {name}(array)"),
                    *indented([*hidden, *body]),
                    code(f"end subroutine {name}"),
                ]
            )

    def _calls(self, mapped: Sequence[Mapped], *, enters: bool) -> list[Line]:
        def lines(visits: Sequence[_Visit]) -> list[Line]:
            names = (self._helper(each.section, enters, each.copies) for each in visits)
            return [
                code(f"call {name}({self._printer.item(each.section)})")
                for name, each in zip(names, visits, strict=True)
            ]

        visits = [
            self._visit(m.item, is_passed=True)._replace(
                copies=m.copied_in if enters else m.copied_out
            )
            for m in mapped
        ]
        return self._visited(visits, lines)

    def _helper(self, section: ir.Section, enters: bool, copies: bool) -> str:
        element = ir.scalar_of(section.array.type)
        type_ = fortran_type(element)
        if section.ranges:
            raise Refusal("only a part of it is known, and no structured region can stand there")
        rank = ir.rank_of(section.array.type)
        key = type_, rank, enters, copies
        if key not in self._helpers:
            self._helpers[key] = self._printer.unused_name(
                f"{_VERBS[enters, copies]}_{type_[0]}{size_of(element)}_{rank}d"
            )
        return self._helpers[key]

    def _associated(self, sections: Sequence[ir.Section]) -> Brackets:
        places = dict.fromkeys(_without_dereference(section.array) for section in sections)
        names = (Association(stand_in(place, n), place, ()) for n, place in enumerate(places))
        return self._printer.enclosed([Enclosure(associations=tuple(names))])

    def _visit(self, item: DataItem, *, is_passed: bool = False) -> _Visit:
        headers: list[str] = []
        array = item.section.array if item.exists else self._opened(item.section.array, headers)
        is_tested = headers and (is_allocatable(array) or isinstance(array, ir.Dereference))
        del headers[len(headers) - bool(is_passed and is_tested) :]
        return _Visit(tuple(headers), replace(item.section, array=array))

    def _opened(self, place: ir.Place, headers: list[str]) -> ir.Place:
        """Put an index for each `EVERY`, and note the tests and loops on the way."""
        text = self._printer.value
        if isinstance(place, ir.Member):
            place = replace(place, record=self._opened(place.record, headers))
        elif isinstance(place, ir.Dereference) and isinstance(place.pointer, ir.Place):
            place = replace(place, pointer=self._opened(place.pointer, headers))
            headers.append(f"if (associated({text(place)}))")
        elif isinstance(place, ir.Index):
            place = replace(place, array=(whole := self._opened(place.array, headers)))
            if place.subscript == EVERY:
                while isinstance(whole, ir.Index):
                    whole = whole.array
                index, rank = (
                    self._index(sum(h.startswith("do") for h in headers)),
                    ir.rank_of(place.array.type),
                )
                ends = (f"{end}({text(whole)}, {rank})" for end in ("lbound", "ubound"))
                headers.append(f"do {index.name} = {', '.join(ends)}")
                place = replace(place, subscript=ir.Name(index, place.span))
        if is_allocatable(place):
            headers.append(f"if (allocated({text(place)}))")
        return place

    def _index(self, depth: int) -> ir.Variable:
        if depth == len(self._indices):
            self._indices.append(new_variable(self._printer.unused_name("nth"), ir.INT))
        return self._indices[depth]

    def _visited(
        self, visits: Sequence[_Visit], lines: Callable[[Sequence[_Visit]], list[Line]]
    ) -> list[Line]:
        """A `block` declares the indices, and uncovers the intrinsics that variables hide."""
        body = _nested(visits, lines)
        text = " ".join(line.text for line in body)
        hidden = [
            n
            for n in _INTRINSICS
            if self._printer.is_taken(n) and re.search(rf"(?<![\w%]){n}\(", text)
        ]
        indices = [index.name for index in self._indices if f"do {index.name} " in text]
        declared = [
            code(f"{word} :: {', '.join(names)}")
            for word, names in (("intrinsic", hidden), ("integer", indices))
            if names
        ]
        return (
            [code("block"), *indented([*declared, *body]), code("end block")] if declared else body
        )


def _nested(
    visits: Sequence[_Visit], lines: Callable[[Sequence[_Visit]], list[Line]]
) -> list[Line]:
    found: list[Line] = []
    for headers, group in groupby(sorted(visits, key=lambda v: v.headers), lambda v: v.headers[:1]):
        inner = [visit._replace(headers=visit.headers[1:]) for visit in group]
        body = _nested(inner, lines) if headers else lines(inner)
        if not headers:
            found += body
        elif headers[0].startswith("do"):
            found += code(headers[0]), *indented(body), code("end do")
        elif len(body) == 1 and body[0].kind is LineKind.CODE and not body[0].text.startswith("if"):
            found.append(code(f"{headers[0]} {body[0].text}"))
        else:
            found += code(f"{headers[0]} then"), *indented(body), code("end if")
    return found


def _is_component(array: ir.Place) -> bool:
    return isinstance(_without_dereference(array), ir.Member)


def _without_dereference(array: ir.Place) -> ir.Place:
    pointer = operands_of(array)[0] if isinstance(array, ir.Dereference) else array
    return pointer if isinstance(pointer, ir.Place) else array
