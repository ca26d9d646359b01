"""The header of a C `for`, which may set and advance more than its index."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from hmppbuild.backend.text.code import Control, Extras, Setting, not_canonical
from hmppbuild.backend.text.source import Stretch
from hmppbuild.frontend.c.tokens import closer

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "!=": "!="}
_STEP = re.compile(
    r"(?:\+\+|--) ([\w$]+)|([\w$]+) (?:\+\+|--|[-+]= .+|= \2 [-+] .+|= .+ \+ \2)", re.DOTALL
)


def outside_brackets(words: Sequence[str], first: int, end: int, wanted: set[str]) -> list[int]:
    found = []
    while first < end:
        if words[first] in wanted:
            found.append(first)
        first = (closer(words, first) if words[first] in "([{" else first) + 1
    return found


def control_at(
    words: Sequence[str],
    first: int,
    text: Callable[[int, int], str],
    stretch: Callable[[int, int], Stretch],
) -> Control:
    """`text` spells the tokens up to an end, and `stretch` locates those up to a last one."""
    last = closer(words, first + 1)
    ends = outside_brackets(words, first + 2, last, {";"})
    if words[first] != "for" or len(ends) != 2:
        raise not_canonical()
    breaks = {*_MIRRORED, "==", "&&", "||", "?", ","}
    tests = outside_brackets(words, ends[0] + 1, ends[1], breaks)
    if len(tests) != 1 or words[tests[0]] not in _MIRRORED:
        raise not_canonical()
    left, right = text(ends[0] + 1, tests[0]), text(tests[0] + 1, ends[1])
    starts, steps = _items(words, first + 1, ends[0]), _items(words, ends[1], last)
    named = [_name_at(words, *each) for each in starts]
    names, advanced = [words[at] for at in named], [_advanced(words[a:b]) for a, b in steps]
    indices = {left, right}.intersection(names).intersection(advanced)
    index = min(indices, default="")
    if len(indices) != 1 or names.count(index) != 1 or advanced.count(index) != 1:
        raise not_canonical()
    own = names.index(index)
    if not (start := text(named[own] + 2, starts[own][1])):
        raise not_canonical()
    test, bound = (words[tests[0]], right) if left == index else (_MIRRORED[words[tests[0]]], left)
    if len(starts) == len(steps) == 1:
        return Control(index, start, test, bound, stretch(first, last))
    leads = (word for (a, _), at in zip(starts, named, strict=True) for word in words[a:at])
    if any(word[0] in "#\"'" or word[-1] in "\"'" for word in words[first:last]) or not all(
        word == "*" or word.isidentifier() for word in leads
    ):
        raise not_canonical()
    declarator = next(at for at in range(first + 2, last) if at == named[0] or words[at] == "*")
    starts[0] = declarator, starts[0][1]
    settings = (
        Setting(words[at], text(a, end), text(at + 2, end), frozenset(words[at + 2 : end]))
        for (a, end), at in zip(starts, named, strict=True)
    )
    extras = Extras(
        text(first + 2, declarator),
        tuple(settings),
        tuple(advanced),
        text(*steps[advanced.index(index)]),
        stretch(first + 2, ends[0] - 1),
        stretch(ends[1] + 1, last - 1),
    )
    return Control(index, start, test, bound, stretch(first, last), extras)


def _items(words: Sequence[str], before: int, end: int) -> list[tuple[int, int]]:
    """The first token and the end of each part between commas."""
    cuts = before, *outside_brackets(words, before + 1, end, {","}), end
    return [(cut + 1, following) for cut, following in pairwise(cuts)]


def _name_at(words: Sequence[str], first: int, end: int) -> int:
    """The name that one part of a start sets or declares."""
    sets = outside_brackets(words, first, end, {"="})
    at = (sets[0] if sets else end) - 1
    if len(sets) > 1 or at < first or not re.fullmatch(r"[\w$]+", words[at]):
        raise not_canonical()
    return at


def _advanced(words: Sequence[str]) -> str:
    if not (found := _STEP.fullmatch(" ".join(words))):
        raise not_canonical()
    return found[1] or found[2]
