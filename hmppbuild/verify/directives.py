"""Finds the directives of a patched file by their text, without preprocessing it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

from hmppbuild.verify.patches import FileChange, split_lines

_PRAGMA = re.compile(r"\s*#\s*pragma\s+(omp|acc|hmpp\w*)\b(.*)", re.DOTALL)
_OPERATOR = re.compile(r'_Pragma\s*\(\s*"\s*(omp|acc)\b([^"]*)')
_SENTINEL = re.compile(r"(?:\s*!|[c*])\$(omp|acc|hmpp(?:cg)?)(.*)", re.DOTALL | re.IGNORECASE)
_COMMENT = re.compile(r"/\*.*?\*/|//.*")
_COMPUTES = re.compile(r"(target\s+)?(parallel|teams|distribute|for|do|loop|simd|kernels|serial)")
_FIXED_COLUMNS = 72


class PatchModel(Enum):
    OPENMP = "OpenMP"
    TARGET = "OpenMP target"
    OPENACC = "OpenACC"
    HMPP = "HMPP"


class TextForm(Enum):
    C = "c"
    FREE = "free"
    FIXED = "fixed"


@dataclass(frozen=True, slots=True)
class DirectiveLine:
    model: PatchModel
    first: int
    last: int
    text: str
    """What follows the sentinel, as one line."""
    in_macro: bool = False

    @property
    def computes(self) -> bool:
        return self.model is not PatchModel.HMPP and bool(_COMPUTES.match(self.text.lower()))


def directives_of(text: str, form: TextForm) -> list[DirectiveLine]:
    lines = [line.rstrip("\r\n") for line in split_lines(text.removeprefix("\xef\xbb\xbf"))]
    return list(_pragmas(lines) if form is TextForm.C else _sentinels(lines, form))


def touched(change: FileChange, form: TextForm) -> list[DirectiveLine]:
    """Those that the patch adds or edits."""
    added = change.added()
    found = directives_of(change.after or "", form)
    return [each for each in found if not added.isdisjoint(range(each.first, each.last + 1))]


def _directive(
    sentinel: str, first: int, last: int, text: str, macro: bool = False
) -> DirectiveLine:
    model = {"omp": PatchModel.OPENMP, "acc": PatchModel.OPENACC}.get(
        sentinel.lower(), PatchModel.HMPP
    )
    offloads = r"\s*(begin|end)?\s*(declare\s*)?(target|teams|distribute)"
    if model is PatchModel.OPENMP and re.match(offloads, text, re.IGNORECASE):
        model = PatchModel.TARGET
    return DirectiveLine(model, first, last, text.strip(), macro)


def _pragmas(lines: Sequence[str]) -> Iterator[DirectiveLine]:
    numbered = enumerate(lines, 1)
    for first, text in numbered:
        last = first
        while text.endswith("\\") and last < len(lines):
            last, more = next(numbered)
            text = text[:-1] + more
        text = _COMMENT.sub(" ", text)
        if match := _PRAGMA.match(text):
            yield _directive(match[1], first, last, match[2])
        for match in _OPERATOR.finditer(text):
            yield _directive(match[1], first, last, match[2], macro=True)


def _sentinels(lines: Sequence[str], form: TextForm) -> Iterator[DirectiveLine]:
    parts: list[tuple[str, int, int, str]] = []
    for number, line in enumerate(lines, 1):
        if not (match := _SENTINEL.match(line)):
            continue
        text = match[2].partition("!")[0].rstrip()
        if form is TextForm.FIXED:
            continues, text = text[:1] not in " 0\t", text[1 : _FIXED_COLUMNS - len("c$omp")]
        else:
            continues = bool(parts) and parts[-1][3].endswith("&")
        if continues and parts:
            sentinel, first, _, begun = parts.pop()
            text = begun.removesuffix("&") + re.sub(r"^\s*&", "", text)
            parts.append((sentinel, first, number, text))
        else:
            parts.append((match[1], number, number, text))
    return (_directive(*part) for part in parts)
