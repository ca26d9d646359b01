"""A data region in HMPP: a group of kernels, and a mirror on the device for each of its arrays.

HMPP 3 finds a mirror by its array's address, so one kernel may take several arrays in turn. Each
transfer moves a whole mirror.
"""

from collections.abc import Iterable

from hmppbuild import ir
from hmppbuild.analysis.execution.machine import Definition
from hmppbuild.backend.data_directives import surround
from hmppbuild.backend.lines import Line, LineKind
from hmppbuild.backend.printer import SourcePrinter, assumptions
from hmppbuild.backend.rewriter import Layer, Rewriter, Wrap
from hmppbuild.backend.targets import hmpp
from hmppbuild.transform.data_region.model import DataItem, DataRegion, Update
from hmppbuild.transform.refusal import Refusal


def label_of(definition: Definition, region: DataRegion) -> str:
    return hmpp.label_of(definition.function, region.passage.first.line)


def region_of(rewriter: Rewriter, definition: Definition, region: DataRegion) -> list[Wrap]:
    label, passage = label_of(definition, region), region.passage
    printer = SourcePrinter(definition, rewriter.file(definition.unit_id, passage.first.file))
    declare = rewriter.declare_outside if printer.is_c else rewriter.declare
    items = [each.item for each in region.mapped]
    allocations = (f"allocate, {_data([item])}{_shape(item, printer)}" for item in items)
    opening = [
        *assumptions(text for each in region.mapped for text in each.assumes),
        *_lines(label, *allocations),
        *_transfer(label, [each.item for each in region.mapped if each.copied_in], to_host=False),
    ]
    closing = [
        *_transfer(label, [each.item for each in region.mapped if each.copied_out], to_host=True),
        *_lines(label, f"free, {_data(items)}", "release"),
    ]
    return [
        declare(definition, [Line(LineKind.CONSTRUCT, f"hmpp <{label}> group, target=CUDA")]),
        *surround(rewriter, definition, passage, Layer.REGION, (opening, closing)),
    ]


def update_of(rewriter: Rewriter, definition: Definition, update: Update, label: str) -> list[Wrap]:
    fetches, sends = (
        _transfer(label, update.to_host, True),
        _transfer(label, update.to_device, False),
    )
    return surround(rewriter, definition, update.passage, Layer.UPDATE, (fetches, sends), sends)


def _transfer(label: str, items: Iterable[DataItem], to_host: bool) -> list[Line]:
    word, data = "delegatedstore" if to_host else "advancedload", _data(items)
    return _lines(label, f"{word}, {data}") if data else []


def _shape(item: DataItem, printer: SourcePrinter) -> str:
    if not item.section.ranges:
        return ""
    sizes, name = hmpp.sizes_of(item.section, printer), printer.value(item.section.array)
    size = f", size={{{', '.join(sizes[:1] if printer.is_c else sizes)}}}"
    return f'{size}, elementsize="sizeof({name}[0])"' if printer.is_c else size


def _data(items: Iterable[DataItem]) -> str:
    names: dict[str, None] = {}
    for item in items:
        if not isinstance(array := item.section.array, ir.Name):
            raise Refusal("HMPP keeps no member or component on the device")
        names[f'data["{array.variable.name}"]'] = None
    return ", ".join(names)


def _lines(label: str, *texts: str) -> list[Line]:
    return [Line(LineKind.STANDALONE, f"hmpp <{label}> {text}") for text in texts]
