"""Lines of either source form to statements in one form, which keeps true lines and columns.

That form is in lower case and has no blanks, since fixed form gives them no meaning. Each string
or Hollerith constant is reduced to `''`, so that nothing in it can be taken for code.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hmppbuild.frontend.fortran.options import FortranOptions
from hmppbuild.frontend.fortran.parsing.lines import SourceLine
from hmppbuild.frontend.fortran.syntax import StatementText

BODY_COLUMNS = 66
"""Columns 7 to 72."""

_SPECIAL = re.compile(r"""['"!;]|(?<!\w)\d[\d ]{0,8}[hH]""")
_NOT_ASCII = re.compile(r"[^ -~]")
_LABEL = re.compile(r" *(\d{1,5})(?!\d) *")
_FIXED_SENTINEL = re.compile(r"[!cC*]\$(?=[ \d]{3}|[ \d]{0,3}\t)")
_FREE_SENTINEL = re.compile(r"\s*!\$(?=[\s&])")
_DIRECTIVE = re.compile(r"(?:\s*!|[c*])\$omp(?=(\s*threadprivate)?)", re.IGNORECASE)


class Sentence(NamedTuple):
    """One statement."""

    label: str
    code: str
    offsets: list[int]
    """Where each character of `code` stands in the origin's text."""
    origin: StatementText


def normalise(lines: Iterable[SourceLine], options: FortranOptions) -> Iterator[Sentence]:
    joiner = _Joiner()
    read = _read_fixed if options.fixed_form else _read_free
    for line in _expose_threadprivate(lines, options.fixed_form):
        read(line, joiner, options)
        if joiner.finished:
            yield from joiner.finished
            joiner.finished.clear()
    joiner.finish()
    yield from joiner.finished


def located(file: str, text: str, start: int, pieces: list[int]) -> StatementText:
    """Return a text from an offset on. Its `pieces` are used up."""
    while len(pieces) > 3 and pieces[3] <= start:
        del pieces[:3]
    pieces[2] += start - pieces[0]
    pieces[0] = start
    pieces[::3] = [offset - start for offset in pieces[::3]]
    return StatementText(file, text[start:], tuple(pieces))


def _expose_threadprivate(lines: Iterable[SourceLine], fixed_form: bool) -> Iterator[SourceLine]:
    """Turn the one directive that changes what a variable is into a statement.

    It counts even with OpenMP off, because the advice is about turning OpenMP on.
    """
    inside = ampersand = False
    for line in lines:
        match = _DIRECTIVE.match(line.text) if "$" in line.text else None
        if match and (fixed_form or "!" in match[0]):
            rest = line.text[match.end() :]
            continues = rest[:1] not in " 0\t" if fixed_form else ampersand
            inside = bool(match[1]) or (inside and continues)
            ampersand = rest.partition("!")[0].rstrip().endswith("&")
            if inside:
                line = line._replace(text=" " * match.end() + rest)
        yield line


def fields(text: str) -> tuple[str, int, bool]:
    """Of a fixed-form line: its label, where its body starts, and whether it is a continuation."""
    tab = text.find("\t", 0, 6)
    if tab < 0:
        return text[:5], 6, text[5:6] not in " 0"
    continues = "1" <= text[tab + 1 : tab + 2] <= "9"
    return text[:tab], tab + 1 + continues, continues


def cut(body: str, columns: int | None) -> str:
    """To a compiler, each byte is a column."""
    if body.isascii():
        return body[:columns]
    return body.encode(errors="surrogateescape")[:columns].decode(errors="surrogateescape")


def _read_fixed(line: SourceLine, joiner: "_Joiner", options: FortranOptions) -> None:
    text = line.text
    if options.openmp and _FIXED_SENTINEL.match(text):
        text = "  " + text[2:]
    elif options.d_lines and text[0] in "dD":
        text = " " + text[1:]
    if text[0] in "cC*!dD":
        return
    field, start, continues = fields(text)
    width = None if options.line_length == 0 else (options.line_length or 72) - 6
    body = cut(text[start:], width)
    if "!" in field or not (continues or field.strip() or body.strip()[:1] not in "!"):
        return
    if not continues:
        joiner.finish()
        label = field.replace(" ", "")
        if label.isdecimal():
            joiner.label = str(int(label))
        elif label:
            # No compiler takes this, and code that starts too early must not lose its start.
            body, start = "?" + text, -1
    # The blanks up to the last column count towards a Hollerith constant.
    joiner.add(body.ljust(width or 0), line, start + 1)
    joiner.trim()


def _read_free(line: SourceLine, joiner: "_Joiner", options: FortranOptions) -> None:
    text = line.text
    if options.openmp and (sentinel := _FREE_SENTINEL.match(text)):
        text = " " * sentinel.end() + text[sentinel.end() :]
    body = text.lstrip()
    if not body or body[0] == "!":
        return
    start = len(text) - len(body)
    if body[0] == "&":
        start += 1
    elif start:
        start -= 1
    joiner.add(text[start:].rstrip(), line, start + 1)
    if not joiner.drop_ampersand():
        joiner.finish()


class _Joiner:
    """Gathers a statement's text, beside a copy of equal length with its constants blanked."""

    def __init__(self) -> None:
        self.finished: list[Sentence] = []
        self._reset()

    def _reset(self) -> None:
        self.label = ""
        self._file = ""
        self._text = ""
        self._masked = ""
        self._pieces: list[int] = []
        self._quote = ""
        self._hollerith = 0

    def add(self, text: str, line: SourceLine, column: int) -> None:
        text = text.replace("\t", " ")
        position = 0
        self._begin_piece(line, column)
        while position < len(text):
            if self._quote or self._hollerith:
                position = self._take_constant(text, position)
                continue
            special = _SPECIAL.search(text, position)
            plain = text[position : special.start() if special else None]
            self._append(plain, plain)
            if not special or special[0] == "!":
                return
            token, position = special[0], special.end()
            if token == ";":
                self.finish()
                self._begin_piece(line, column + position)
            elif token in "'\"":
                self._quote = token
                self._append(token, "'")
            elif self._allows_hollerith() and (count := int(token[:-1].replace(" ", ""))):
                self._hollerith = count
                self._append(token, "'".ljust(len(token)))
            else:
                self._append(token, token)

    def _begin_piece(self, line: SourceLine, column: int) -> None:
        self._file = self._file or line.file
        if line.file == self._file:
            self._pieces += len(self._text), line.number, column
        else:
            self._pieces += len(self._text), self._pieces[-2], 0

    def _append(self, text: str, masked: str) -> None:
        self._text += text
        self._masked += masked

    def _allows_hollerith(self) -> bool:
        """Tell `call f(2hab)` from `real*8 h` and `do 10 h = 1, n`."""
        before = self._masked.replace(" ", "").lower()
        if before.endswith("*"):
            return before.lstrip("0123456789").startswith("data")
        return before.endswith(("(", ",", "/", "=", ".eq.", ".ne."))

    def _take_constant(self, text: str, position: int) -> int:
        if self._quote:
            end = text.find(self._quote, position) + 1
            closed = end > 0
            if closed:
                self._quote = ""
        else:
            end = min(position + self._hollerith, len(text))
            self._hollerith -= end - position
            closed = not self._hollerith
        part = text[position : end or None]
        self._append(part, ("'" if closed else "").rjust(len(part)))
        return position + len(part)

    def trim(self) -> None:
        if not self._quote and not self._hollerith:
            self._cut(max(len(self._masked.rstrip(" ")), self._pieces[-3]))

    def drop_ampersand(self) -> bool:
        text = self._text.rstrip(" ")
        if not text.endswith("&") or len(text) <= self._pieces[-3]:
            return False
        self._cut(len(text) - 1)
        return True

    def _cut(self, length: int) -> None:
        self._text, self._masked = self._text[:length], self._masked[:length]

    def finish(self) -> None:
        masked = self._masked
        if not (masked.isascii() and masked.isprintable()):
            masked = _NOT_ASCII.sub("?", masked)
        if self._quote or self._hollerith:
            masked = masked[:-1] + "?"
        if not self.label and (label := _LABEL.match(masked)):
            self.label = str(int(label[1]))
            masked = " " * label.end() + masked[label.end() :]
        offsets = [offset for offset, character in enumerate(masked) if character != " "]
        if offsets:
            start = offsets[0]
            origin = located(self._file, self._text[: offsets[-1] + 1], start, self._pieces)
            code = masked.replace(" ", "").lower()
            self.finished.append(Sentence(self.label, code, [n - start for n in offsets], origin))
        self._reset()
