"""Tells from the text of a `.f` file how it must be compiled, where no build says so.

The compiler's default cuts each line at column 72. That is right for sequence numbers, but code
written for 132 columns would silently lose the end of a statement, and perhaps a dependence. So
would a sequence number that is read as the end of a name. Where both readings parse, we refuse.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from hmppbuild.errors import UserError
from hmppbuild.frontend.fortran.options import FortranOptions
from hmppbuild.frontend.fortran.parsing.lines import SourceLine
from hmppbuild.frontend.fortran.parsing.normaliser import BODY_COLUMNS, cut, fields

_CARD_COLUMNS = 8
_SENTINEL = re.compile(r"[!cC*]\$(?:omp|acc|hmpp(?:cg)?)?(?=[\s&+\d])", re.IGNORECASE)
_ONLY_FIXED = re.compile(r"\*|[cC](?:$|[-*=]{3}|\s+\w)| {5}[$+*.1-9]")
_ONLY_FREE = re.compile(r"""(?![cCdD*!#])(?:[ \d]{0,4}[A-Za-z]|[^!'"]{7,71}&\s*$)""")
_WORDS = re.compile(r"\s*\w[\w .-]*")
_CODE = re.compile(r"""(?:[^'"!]++|'[^']*+'?|"[^"]*+"?)*+""")


class _Overrun(NamedTuple):
    """A line with more than a comment past column 72."""

    line: SourceLine
    head: str
    tail: str

    @property
    def is_apart(self) -> bool:
        return self.head.endswith("  ") or self.tail.startswith("  ")

    @property
    def is_words(self) -> bool:
        return bool(_WORDS.fullmatch(self.tail))

    @property
    def fits_a_card(self) -> bool:
        return len(self.tail) <= _CARD_COLUMNS

    @property
    def is_mark(self) -> bool:
        """Words that stand apart from a statement, where no code could continue it."""
        last = self.head.rstrip()[-1:]
        return self.is_apart and self.is_words and (last.isalnum() or last in ")'\"")

    @property
    def closes(self) -> bool:
        """It ends a bracket or a string that began before it."""
        quotes = any(self.head.count(each) % 2 and self.tail.count(each) % 2 for each in "'\"")
        return quotes or self.tail.count(")") > self.tail.count("(")


def with_layout(options: FortranOptions, lines: Iterable[SourceLine]) -> FortranOptions:
    """`lines` are those of the file and of all that it includes. Raises `UserError` if in doubt."""
    lines = list(lines)
    if _count(_ONLY_FREE, lines) > _count(_ONLY_FIXED, lines):
        return replace(options, fixed_form=False)
    overruns = list(_overruns(lines))
    if mark := next((each for each in overruns if each.is_mark), None):
        for each in overruns:
            if not (each.is_mark or (each.is_words and each.fits_a_card)):
                raise _doubt(f"{_quoted(each)} reads as code and {_quoted(mark)} as a remark")
        return options
    if overruns and not _proves_code(overruns):
        raise _doubt(f"{_quoted(overruns[0])} may be code or a remark")
    return replace(options, line_length=0) if overruns else options


def _proves_code(overruns: Sequence[_Overrun]) -> bool:
    """A tag such as `JB/86` touches a full line, but then it stands apart from the short ones."""
    has_tags = any(each.is_apart and each.fits_a_card for each in overruns)
    return any(
        each.closes or not (each.is_apart or each.is_words or (has_tags and each.fits_a_card))
        for each in overruns
    )


def _doubt(evidence: str) -> UserError:
    return UserError(
        f"past column 72, {evidence}; add -ffixed-line-length-72 or -ffixed-line-length-132 to FC, "
        "or analyse through the build"
    )


def _count(pattern: re.Pattern[str], lines: Sequence[SourceLine]) -> int:
    return sum(bool(pattern.match(line.text)) for line in lines)


def _overruns(lines: Iterable[SourceLine]) -> Iterator[_Overrun]:
    for line in lines:
        text = line.text.rstrip()
        if sentinel := _SENTINEL.match(text):
            text = " " * sentinel.end() + text[sentinel.end() :]
        label, start, _ = fields(text)
        if text[:1] in "cC*dD" or "!" in label:
            continue
        code = _CODE.match(text, start)
        assert code
        head = cut(code[0], BODY_COLUMNS)
        tail = code[0][len(head) :].rstrip()
        # An ampersand there is how one text serves both forms.
        if tail.strip() not in ("", "&"):
            yield _Overrun(line, head, tail)


def _quoted(overrun: _Overrun) -> str:
    line = overrun.line
    return f"`{overrun.tail.strip()[:20]}` ({line.file.rpartition('/')[2]}:{line.number})"
