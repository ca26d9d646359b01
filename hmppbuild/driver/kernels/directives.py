"""The OpenMP and OpenACC directives of a file, and the numbers that GCC gives their regions."""

import re
from collections.abc import Iterator, Sequence

from hmppbuild.frontend.directives.scanning import c_code, scan
from hmppbuild.ir import Directive, Language, Model

_NO_STATEMENT = re.compile(r"[\s\0]*(?:[{]\s*)?$|\s*[#!]|[cC*](?:\s|\$|$)")
_CONDITIONAL = re.compile(r"\s*#\s*(?:if|el)|.*\b_Pragma\b")
_OPENMP, _OPENACC = Model.OPENMP, Model.OPENACC
_FIXED_FORM = re.compile(r"^[c*]\$|^!\$(?:omp|acc)[+\d]", re.IGNORECASE | re.MULTILINE)


class Directives:
    def __init__(self, text: str, *, fortran: bool) -> None:
        lines = text.split("\n")
        self._lines = lines if fortran else c_code(lines)
        language = Language.FORTRAN if fortran else Language.C
        found = scan(lines, "", language, 0 if fortran and _FIXED_FORM.search(text) else None)
        self._all = [each for each in found if each.model in (_OPENMP, _OPENACC)]
        self._covered = {n for d in self._all for n in range(d.span.line, d.span.end_line + 1)}

    def covers(self, line: int) -> bool:
        return line in self._covered

    def statement_after(self, line: int) -> int | None:
        """The line of the statement that the directive on `line` applies to."""
        for number in range(line + 1, len(self._lines) + 1):
            if not self.covers(number) and not _NO_STATEMENT.match(self._lines[number - 1]):
                return number
        return None

    def gcc_region(self, lines: Sequence[int], ordinal: int) -> int | None:
        """The line of the offloaded region that GCC numbers so, in the function with `lines`."""
        own = [directive for directive in self._all if directive.span.line in lines]
        offloaded = [directive for directive in own if directive.offloads]
        if len(offloaded) == 1:
            return offloaded[0].span.line
        if any(_CONDITIONAL.match(self._lines[n - 1]) for n in lines if n <= len(self._lines)):
            return None
        # The numbers depend on which of the two models the build turned on.
        found = {
            directive.span.line
            for models in ({_OPENMP}, {_OPENACC}, {_OPENMP, _OPENACC})
            for number, directive in _numbered([d for d in own if d.model in models])
            if number == ordinal and directive.offloads
        }
        return found.pop() if len(found) == 1 else None


def _numbered(directives: Sequence[Directive]) -> Iterator[tuple[int, Directive]]:
    """GCC numbers every region that it outlines, for the host too, in the order of the text."""
    number = 0
    previous = ""
    for directive in directives:
        if directive.construct.startswith(("end", "cancel", "declare")):
            continue
        yield number, directive
        if directive.model is _OPENACC:
            number += directive.offloads
            continue
        on_host = directive.construct.startswith("teams") and not previous.startswith("target")
        number += on_host + directive.offloads
        number += sum(word in ("parallel", "task", "taskloop") for word in directive.words)
        if re.search(r"(?:^|teams\s+)loop\b", directive.construct):
            return  # Whether `loop` becomes a parallel region is the compiler's choice.
        previous = directive.construct
