"""Recovers the names of macros and parameters, which the front ends fold, from loop headers.

A section that says `N` stays right when a build changes it. One that says 100 does not.
"""

import re
from collections.abc import Mapping
from itertools import combinations_with_replacement
from math import prod

from hmppbuild import ir
from hmppbuild.analysis.reaching_definitions import bare
from hmppbuild.ir.walk import statements_in

_BOUND = r"\s*(?P<name>[A-Za-z_]\w*)\s*(?P<offset>[-+]\s*\d{1,9})?\s*"
_IN_C = re.compile(rf"for\s*\([^;]*;\s*\w+\s*<=?{_BOUND};.*")
_IN_FORTRAN = re.compile(rf"[^,]*=[^,(]*,{_BOUND}(,\s*\d+)?")
_SMALL = 8

Term = tuple[int, tuple[str, ...]]


def named_constants(block: ir.Block) -> dict[str, int]:
    found: dict[str, set[int]] = {}
    for loop in (each for each in statements_in(block) if isinstance(each, ir.Loop)):
        match loop.control:
            case ir.Counted(last=bound) if loop.kind is ir.LoopKind.DO:
                written = _IN_FORTRAN.fullmatch(loop.header.text)
            case ir.Tested(condition=ir.Binary(right=bound)):
                written = _IN_C.fullmatch(loop.header.text)
            case _:
                continue
        if written and not loop.header.macro and isinstance(value := bare(bound), ir.Integer):
            offset = int("".join((written["offset"] or "0").split()))
            found.setdefault(written["name"], set()).add(value.value - offset)
    inner = {each.variable.name for each in statements_in(block) if isinstance(each, ir.Declare)}
    return {name: min(each) for name, each in found.items() if len(each) == 1 and name not in inner}


def in_terms_of(number: int, constants: Mapping[str, int]) -> list[Term]:
    """Write a number as a sum of small multiples of the constants' products, if it is one."""
    names = [name for name, value in constants.items() if value > _SMALL][:_SMALL]
    products = [each for n in (3, 2, 1) for each in combinations_with_replacement(names, n)]
    values = {each: prod(constants[name] for name in each) for each in products}
    # One product and a little is far likelier to be what the user means than a long sum.
    for each in sorted(products, key=lambda each: (abs(abs(number) - values[each]), len(each))):
        by = round(number / values[each])
        if 0 < abs(by) <= _SMALL and abs(rest := number - by * values[each]) <= _SMALL // 2:
            return [(by, each), (rest, ())]
    for each in (each for each in products if len(each) > 1):
        by = round(number / values[each])
        if abs(by) == 1:
            rest_terms = in_terms_of(number - by * values[each], {n: constants[n] for n in each})
            if len(rest_terms) > 1:
                return [(by, each), *rest_terms]
    return [(number, ())]
