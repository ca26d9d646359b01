"""The names of the items that each construct maps, from GCC's dump of its lowered code.

At run time an item is only a place in a list. GCC reorders the clauses and adds the implicit ones,
so the source cannot tell which is which. A name that cannot be traced is left empty.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Set
from pathlib import Path
from typing import NamedTuple

DUMPS = "*.omplower"

_PLACE = re.compile(r"\[([^\[\]]+):(\d+):\d+(?: discrim \d+)?\] ")
_CONSTRUCT = re.compile(rf"\s*{_PLACE.pattern}#pragma omp target ")
_ASSIGNMENT = re.compile(r"\s*([\w.]+) = (.*);")
_FIELD = re.compile(r"^\.omp_data_arr\.\d+\.(\w+)$")
_FRAME = re.compile(r"^(?:FRAME|CHAIN)(?:(?:\.|->)__chain)*(?:\.|->)")
_CAST = re.compile(r"MEM\s*(?:<[^>]*>)?|\((?:[^()]|\([^()]*\))*\)(?= ?[\w&])")
_PATH = re.compile(r"[A-Za-z_][\w$]*(?:\.\d+\w*)?(?:(?:\)*(?:\.|->)[A-Za-z_][\w$]*)|\[[^\[\]]*\])*")
_ROOT = re.compile(r"[\w$]+(?:\.\d+\w*)?")
_TEMPORARY = re.compile(r"_\d+|(?:D|parm|iftmp|ptr|data|atmp)\.\d+\w*")
_PASSED = {"map", "to", "from", "firstprivate", "is_device_ptr", "has_device_addr"} | {
    "use_device_ptr",
    "use_device_addr",
}
_DEEPEST = 12


class _Construct(NamedTuple):
    dump: Path
    file: Path
    """As the compiler's command spelt it, from a folder that the dump does not name."""
    names: list[str]


class ItemNames:
    """The items of all the constructs in these dumps."""

    def __init__(self, dumps: Iterable[Path]) -> None:
        self._found: dict[tuple[str, int], list[_Construct]] = {}
        for dump in dumps:
            for file, line, names in _constructs(dump.read_text(errors="replace")):
                self._found.setdefault((file.name, line), []).append(_Construct(dump, file, names))

    def has_construct(self, file: Path, line: int) -> bool:
        return (file.name, line) in self._found

    def at(self, file: Path, line: int) -> list[str]:
        """Of files with one name, it takes that which is spelt alike and has the nearest dump."""
        path = file.resolve()
        alike = [
            each
            for each in self._found.get((file.name, line), ())
            if any(_may_spell(each.file, known) for known in (file, path))
        ]
        nearest = max(
            alike,
            key=lambda each: len(Path(os.path.commonpath([each.dump.resolve(), path])).parts),
            default=None,
        )
        return nearest.names if nearest else []


def _may_spell(spelt: Path, file: Path) -> bool:
    if spelt.is_absolute():
        return spelt.resolve() == file.resolve()
    parts = tuple(part for part in Path(os.path.normpath(spelt)).parts if part != "..")
    return file.parts[-len(parts) :] == parts


def _constructs(text: str) -> Iterator[tuple[Path, int, list[str]]]:
    values: dict[str, str] = {}
    stored: set[str] = set()
    for line in text.split("\n") if "#pragma omp target" in text else ():
        if construct := _CONSTRUCT.match(line):
            clauses = _PLACE.sub("", line[construct.end() :])
            yield Path(construct[1]), int(construct[2]), list(_names(clauses, values, stored))
            stored = set()
        elif assignment := _ASSIGNMENT.match(_PLACE.sub("", line)):
            name, value = assignment.groups()
            stored.update(_FIELD.findall(name))
            # An absent optional argument has a second assignment, of the null pointer.
            if value != "0B":
                values[name] = value


def _names(clauses: str, values: Mapping[str, str], stored: Set[str]) -> Iterator[str]:
    """`stored` are the variables that the lines before the construct put in its list."""
    for word, operand in _clauses(clauses.partition("[child fn")[0]):
        kind, colon, rest = operand.partition(":")
        item = rest if word == "map" and colon else operand
        # A pointer that the kernel only sets has no place in the list.
        is_local = word == "map" and kind in ("firstprivate", "firstprivate ref")
        item = re.split(r" \[(?:len|pointer|bias)", item)[0]
        # Nor has a variable that is on the device for good, or the address of a plain array.
        is_named = item.isidentifier() and not (_TEMPORARY.fullmatch(item) or "tach" in kind)
        is_dropped = is_named and item not in stored
        if word in _PASSED and not (is_local or is_dropped):
            yield _name(item, values, _DEEPEST)


def _clauses(text: str) -> Iterator[tuple[str, str]]:
    depth, word, opened = 0, "", 0
    for token in re.finditer(r"\w+|[()]", text):
        depth += (token[0] == "(") - (token[0] == ")")
        if token[0] == "(" and depth == 1:
            opened = token.end()
        elif token[0] == ")" and not depth:
            yield word, text[opened : token.start()]
        elif not depth:
            word = token[0]


def _name(expression: str, values: Mapping[str, str], depth: int) -> str:
    """The first variable in it, with its members. Temporaries are traced to their values."""
    if not depth or not (path := _PATH.search(_CAST.sub(" ", expression))):
        return ""
    spelt = re.sub(r"\[[^\[\]]*\]|\)", "", path[0])
    root: str = _ROOT.findall(spelt)[0]
    members = re.sub(r"(?:\.|->)(?:data|_data)$", "", spelt.removeprefix(root))
    if not _TEMPORARY.fullmatch(root):
        # GCC keeps the variables that contained procedures use in a record of its own.
        return _FRAME.sub("", root.partition(".")[0] + members)
    name = _name(values.get(f"{root}.data") or values.get(root, ""), values, depth - 1)
    return name and name + members
