"""A data region in HMPP: a group of kernels, and a mirror on the device for each of its arrays.

HMPP 3 finds a mirror by its array's address, so one kernel may take several arrays in turn. Each
transfer moves a whole mirror.
"""

from collections.abc import Iterable, Sequence

from hmppbuild.analysis.sections.model import Direction
from hmppbuild.backend.rewriter import Layer, Wrap
from hmppbuild.backend.targets import hmpp
from hmppbuild.backend.text.c import CCode
from hmppbuild.backend.text.layout import Line, LineKind
from hmppbuild.backend.text.procedures import preamble
from hmppbuild.transform.data_region.model import Mapped
from hmppbuild.transform.site import LoopSite


def group(driver: LoopSite) -> Wrap:
    code, function = driver.code, driver.studied.definition.function
    lines = (Line(LineKind.CONSTRUCT, f"hmpp <{hmpp.label_of(driver)}> group, target=CUDA"),)
    if isinstance(code, CCode):
        return Wrap(code, code.function(function), Layer.DECLARATION, lines)
    return Wrap(code, preamble(code, function), Layer.DECLARATION, after=lines)


def lifetime(driver: LoopSite, arrays: Sequence[Mapped]) -> tuple[list[Line], list[Line]]:
    """The lines before the time loop, and after it."""
    names = [each.name for each in arrays]
    written = [each.name for each in arrays if each.direction is not Direction.IN]
    allocations = (f"allocate, {_data([each.name])}{_shape(driver, each)}" for each in arrays)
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


def _shape(driver: LoopSite, array: Mapped) -> str:
    if not (sections := hmpp.sections_of(driver, array.clause)):
        return ""
    size = f", size={{{', '.join(hmpp.sizes_of(driver, array.name, None, sections))}}}"
    return f'{size}, elementsize="sizeof({array.name}[0])"' if driver.is_c else size


def _data(names: Iterable[str]) -> str:
    return ", ".join(f'data["{name}"]' for name in dict.fromkeys(names))


def _lines(driver: LoopSite, *texts: str) -> list[Line]:
    return [Line(LineKind.STANDALONE, f"hmpp <{hmpp.label_of(driver)}> {text}") for text in texts]
