"""The directives of a saved file, found by the front ends' scanner with no preprocessor."""

import re
from dataclasses import dataclass
from enum import Enum

from hmppbuild import ir
from hmppbuild.frontend.directives import scanning
from hmppbuild.frontend.directives.grammar import parse
from hmppbuild.verify.patches import FileChange, split_lines

_FIXED_COLUMNS = 72
_IN_MACRO = re.compile(r'_Pragma\s*\(\s*"\s*(omp|acc)\b([^"]*)')
_COMPUTES = {"parallel", "teams", "distribute", "for", "do", "loop", "simd", "kernels", "serial"}


class PatchModel(Enum):
    """A kind of directive that calls for its own checks."""

    OPENMP = "OpenMP"
    TARGET = "OpenMP target"
    OPENACC = "OpenACC"
    HMPP = "HMPP"


OFFLOADING = frozenset({PatchModel.TARGET, PatchModel.OPENACC})
UNDER_OPENMP = frozenset({PatchModel.OPENMP, PatchModel.TARGET})
"""One switch of the compiler turns both on."""


class TextForm(Enum):
    """C, or one of Fortran's source forms."""

    C = "c"
    FREE = "free"
    FIXED = "fixed"


@dataclass(frozen=True, slots=True)
class DirectiveLine:
    """A directive, and the lines that it takes."""

    directive: ir.Directive
    in_macro: bool = False

    @property
    def first(self) -> int:
        return self.directive.span.line

    @property
    def last(self) -> int:
        return self.directive.span.end_line

    @property
    def model(self) -> PatchModel:
        if self.directive.model is not ir.Model.OPENMP:
            return (
                PatchModel.OPENACC if self.directive.model is ir.Model.OPENACC else PatchModel.HMPP
            )
        is_host = {"target", "teams", "distribute"}.isdisjoint(self.directive.words)
        return PatchModel.OPENMP if is_host else PatchModel.TARGET

    @property
    def declares(self) -> bool:
        """It is about declarations, and does not run."""
        return not {"declare", "routine", "threadprivate", "requires"}.isdisjoint(
            self.directive.words
        )

    @property
    def computes(self) -> bool:
        words = [word for word in self.directive.words[:2] if word != "target"]
        return self.model is not PatchModel.HMPP and not _COMPUTES.isdisjoint(words[:1])


def directives_of(text: str, form: TextForm) -> list[DirectiveLine]:
    lines = [line.rstrip("\r\n") for line in split_lines(text.removeprefix("\xef\xbb\xbf"))]
    if form is not TextForm.C:
        width = _FIXED_COLUMNS if form is TextForm.FIXED else None
        return list(map(DirectiveLine, scanning.scan(lines, "", ir.Language.FORTRAN, width)))
    found = list(map(DirectiveLine, scanning.scan(lines, "", ir.Language.C)))
    for first, last, line in scanning.logical_lines(scanning.c_code(lines)):
        if matches := _IN_MACRO.findall(line):
            span = ir.Span("", first, 0, last)
            found = [each for each in found if not first <= each.first <= last]
            found += (
                DirectiveLine(parse(ir.Model(m), t, span, ir.Language.C), True) for m, t in matches
            )
    return sorted(found, key=lambda each: each.first)


def touched(change: FileChange, form: TextForm) -> list[DirectiveLine]:
    """Those that the patch adds or edits."""
    added = change.added()
    found = directives_of(change.after or "", form)
    return [each for each in found if not added.isdisjoint(range(each.first, each.last + 1))]
