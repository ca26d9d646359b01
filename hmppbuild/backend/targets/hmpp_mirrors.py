"""A data region in HMPP: a group of kernels, and a mirror on the device for each of its arrays.

HMPP 3 finds a mirror by its array's address, so one kernel may take several arrays in turn. Each
transfer moves a whole mirror.
"""

from collections.abc import Iterable, Sequence

from hmppbuild import ir
from hmppbuild.analysis.sections.model import Direction
from hmppbuild.backend.lines import Line, LineKind
from hmppbuild.backend.printer import Brackets, SourcePrinter
from hmppbuild.backend.rewriter import Rewriter, Wrap
from hmppbuild.backend.targets import hmpp
from hmppbuild.transform.data_region.model import Mapped
from hmppbuild.transform.site import LoopSite


def label_of(driver: LoopSite) -> str:
    return hmpp.label_of(driver.definition.function, driver.loop.line)


def group(driver: LoopSite, rewriter: Rewriter) -> Wrap:
    declare = rewriter.declare_outside if driver.language is ir.Language.C else rewriter.declare
    line = Line(LineKind.CONSTRUCT, f"hmpp <{label_of(driver)}> group, target=CUDA")
    return declare(driver.definition, [line])


def lifetime(driver: LoopSite, arrays: Sequence[Mapped], printer: SourcePrinter) -> Brackets:
    """The lines before the time loop, and after it."""
    names = [each.name for each in arrays]
    written = [each.name for each in arrays if each.direction is not Direction.IN]
    allocations = (f"allocate, {_data([each.name])}{_shape(each, printer)}" for each in arrays)
    return (
        [*_lines(driver, *allocations), *transfer(driver, names, to_host=False)],
        [
            *transfer(driver, written, to_host=True),
            *_lines(driver, f"free, {_data(names)}", "release"),
        ],
    )


def transfer(driver: LoopSite, names: Sequence[str], to_host: bool) -> list[Line]:
    word = "delegatedstore" if to_host else "advancedload"
    return _lines(driver, f"{word}, {_data(names)}") if names else []


def _shape(array: Mapped, printer: SourcePrinter) -> str:
    if not (array.section and array.section.ranges):
        return ""
    sizes = hmpp.sizes_of(array.section, printer)
    size = f", size={{{', '.join(sizes[:1] if printer.is_c else sizes)}}}"
    return f'{size}, elementsize="sizeof({array.name}[0])"' if printer.is_c else size


def _data(names: Iterable[str]) -> str:
    return ", ".join(f'data["{name}"]' for name in dict.fromkeys(names))


def _lines(driver: LoopSite, *texts: str) -> list[Line]:
    return [Line(LineKind.STANDALONE, f"hmpp <{label_of(driver)}> {text}") for text in texts]
