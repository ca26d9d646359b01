"""Spells part of one row or plane so that compilers work out its size rightly.

They take the size from the outermost range that is not plainly one element, and count whole rows
in it. With `a[k:(c ? 1 : 0)][2:n]` or `a(2:n, k:k)` they would move a whole row from the third or
second element on, and so overwrite the start of the next.
"""

import re

from hmppbuild.transform.refusal import Refusal

_ONE_OR_NONE = re.compile(r"\((.+) \? 1 : 0\)")


def safely_sized(item: str, is_c: bool) -> str:
    return _in_c(item) if is_c else _in_fortran(item)


def _in_c(item: str) -> str:
    name, _, rest = item.partition("[")
    dimensions = [_split(each, ":") for each in _split(rest[:-1], "][")]
    if len(dimensions) < 2 or not (chosen := _ONE_OR_NONE.fullmatch(dimensions[0][-1])):
        return item
    inner = next((each for each in dimensions[1:] if each[-1] != "1"), dimensions[-1])
    if inner[-1]:
        inner[-1] = f"({chosen[1]} ? {inner[-1]} : 0)"
    elif inner is dimensions[1]:
        return item
    else:
        dimensions[dimensions.index(inner) - 1][-1] = chosen[0]
    dimensions[0][-1] = "1"
    return name + "".join(f"[{':'.join(each)}]" for each in dimensions)


def _in_fortran(item: str) -> str:
    opener = len(item) - len(_split(item, "%")[-1].partition("(")[2])
    if opener == len(item):
        return item
    dimensions = [_split(each.strip(), ":") for each in _split(item[opener:-1], ",")]
    first, last = dimensions[-1][0], dimensions[-1][-1]
    if last.startswith(f"merge({first}, "):
        # The condition goes to a range within the column, which may then be empty in its place.
        inner = next((each for each in reversed(dimensions[:-1]) if each[0] != each[-1]), None)
        if inner and last.endswith(")") and len(choice := _split(last[6:-1], ",")) == 3:
            inner[-1] = f"merge({inner[-1]}, {inner[0]} - 1,{choice[2]})"
            dimensions[-1] = [first]
    ranges = len(dimensions)
    while ranges > 1 and dimensions[ranges - 1][0] == dimensions[ranges - 1][-1] != "":
        ranges -= 1
        del dimensions[ranges][1:]
    if any(each != ["", ""] for each in dimensions[: ranges - 1]):
        raise Refusal(f"compilers would move more than `{item}`", "Declare the array's extents.")
    return f"{item[:opener]}{', '.join(':'.join(each) for each in dimensions)})"


def _split(text: str, separator: str) -> list[str]:
    """Split outside brackets."""
    parts, depth, start, at = [], 0, 0, 0
    while at < len(text):
        if not depth and text.startswith(separator, at):
            parts.append(text[start:at])
            start = at = at + len(separator)
        else:
            depth += (text[at] in "([") - (text[at] in ")]")
            at += 1
    return [*parts, text[start:]]
