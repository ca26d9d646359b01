"""gfortran 12 drops `depend` from a combined `target` construct, so the device cannot see it.

The device takes such a kernel to depend on all memory. That errs towards order, as does any kernel
whose directive is not found.
"""

from collections.abc import Iterable
from pathlib import Path

from hmppbuild.verify.device.log import CodeLine
from hmppbuild.verify.directives import DirectiveLine, PatchModel, TextForm
from hmppbuild.verify.patched_sources import PatchedSource


def loses_dependences(sources: Iterable[PatchedSource]) -> bool:
    return any(_loses(each, source) for source in sources for each in source.directives)


def whole_kernels(sources: Iterable[PatchedSource], folder: Path) -> set[CodeLine]:
    """The lines of the `target` constructs that lose nothing."""
    return {
        CodeLine(folder / source.change.file, line)
        for source in sources
        for each in source.directives
        if _is_kernel(each) and not _loses(each, source)
        for line in range(each.first, each.last + 1)
    }


def _is_kernel(line: DirectiveLine) -> bool:
    return line.model is PatchModel.TARGET and line.directive.offloads


def _loses(line: DirectiveLine, source: PatchedSource) -> bool:
    is_combined = _is_kernel(line) and len(line.directive.words) > 1
    return source.form is not TextForm.C and is_combined and bool(line.directive.clause("depend"))
