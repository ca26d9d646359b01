"""Draws nests, and holds their clauses against what the compiled nests touch, for many sizes.

`RANDOM_SECTION_SEEDS=100:400` gives it other seeds.
"""

import os
import random
import subprocess
from pathlib import Path

import pytest

from hmppbuild import ir
from hmppbuild.analysis.sections.footprint import footprint_of_block
from hmppbuild.analysis.sections.model import Direction
from hmppbuild.ir.unparse import unparse
from tests.studies import study_of

pytestmark = pytest.mark.needs("gcc")
SEEDS = range(*map(int, os.environ.get("RANDOM_SECTION_SEEDS", "0:60").split(":")))
HARNESS = Path(__file__).with_name("sections.h")


def header(draw, index, outer):
    low = draw.choice(["0", "0", "0", "1", "2", "k", *outer, *(f"{each} + 1" for each in outer)])
    ends = ["n", "n", "m", "m", "n - 1", "m + 1", "3", "n / 2", "(n < m ? n : m)"]
    high = draw.choice([*ends, *outer, *(f"({each} + 2 < n ? {each} + 2 : n)" for each in outer)])
    if draw.random() < 0.15:
        return f"for (int {index} = {high} - 1; {index} >= {low}; {index}--)"
    step = draw.choice([1, 1, 1, 1, 2, 3])
    return f"for (int {index} = {low}; {index} < {high}; {index} += {step})"


def subscript(draw, indices):
    i, j = draw.choice(indices), draw.choice(indices)
    forms = [i, i, i, f"{i} + 1", f"{i} - 1", f"2 * {i}", f"n - {i}", f"{i} + {j}", f"{i} - {j}"]
    forms += [f"{indices[0]} * m + {indices[-1]}"] * 3
    forms += [f"{i} / 2", f"({i} + 1) % (n + 1)", f"({i} > 0 ? {i} - 1 : n)", f"{i} * s", "k"]
    return draw.choice(forms)


def statement(draw, indices):
    i, j = draw.choice(indices), draw.choice(indices)
    tests = [f"{i} > 0", f"{i} != {j}", f"{i} == n - 1", f"{i} < m", "k", f"{i} % 2 == 0", "s < 0"]
    guard = f"if ({draw.choice([*tests, f'z[0] > {i}'])}) " if draw.random() < 0.3 else ""
    read = f"READ({draw.choice('aab')}, {subscript(draw, indices)})"
    return f"{guard}{{ t = {read}; WRITE({draw.choice('bc')}, {subscript(draw, indices)}) = t; }}"


def nest(draw, outer=()):
    indices = (*outer, "ijl"[len(outer)])
    deeper = len(indices) < 3 and draw.random() < 0.7 / len(indices)
    parts = [nest(draw, indices)] if deeper else []
    parts += [
        statement(draw, indices) for _ in range(draw.choice([0, 0, 1] if deeper else [1, 1, 2]))
    ]
    draw.shuffle(parts)
    return f"{header(draw, indices[-1], outer)} {{ {' '.join(parts)} }}"


def ends(section):
    (range_,) = section.ranges
    first, count = (unparse(end, ir.Language.C) for end in (range_.first, range_.count))
    when = unparse(section.when, ir.Language.C) if section.when else "1"
    return f"({when}) ? ({first}) : 0, ({when}) ? ({count}) : 0"


def check(seed, array):
    out, sure = int(array.direction is Direction.OUT), int(not array.assumes)
    read_only = int(array.direction is Direction.IN)
    calls = [f"check({seed}, {array.name}, {ends(array.section)}, {read_only}, {out}, {sure});"]
    for fate, parts in (("READ_FIRST", array.reads), ("WRITTEN", array.writes)):
        calls += [
            f"part({seed}, {array.name}, {ends(p.section)}, {int(p.exact)}, {int(p.inside)});"
            for p in parts or ()
        ]
        calls += [] if parts is None else [f"covered({seed}, {array.name}, {fate});"]
    return " ".join(calls)


def test_no_section_is_too_short_or_too_long(tmp_path):
    kernels = "".join(
        f"void nest{seed}(ARGUMENTS) {{ double t; {nest(random.Random(seed))} }}\n"
        for seed in SEEDS
    )
    source = tmp_path / "nests.c"
    source.write_text(f'#include "{HARNESS}"\n{kernels}')
    runs, known, unknown = [], 0, 0
    with study_of(tmp_path, source) as study:
        for unit, key in study.program.functions:
            studied, seed = study.function(unit, key), key.removeprefix("nest")
            arrays = footprint_of_block(
                studied, studied.definition.function.body, parts=True
            ).arrays
            mapped = [each for each in arrays if each.section and each.name != "z"]
            known += len(mapped)
            unknown += sum(not each.section for each in arrays)
            checks = " ".join(check(seed, each) for each in mapped)
            runs.append(f"EACH_SIZE {{ reset(); {key}(n, m, k, s, z, a, b, c); {checks} }}\n")
    with source.open("a") as text:
        text.write(f"int main(void) {{\n{''.join(runs)}}}\n")
    subprocess.run(["gcc", "-DTRACE", source, "-o", tmp_path / "nests"], check=True)
    faults = subprocess.run([tmp_path / "nests"], capture_output=True, text=True, check=True).stdout
    assert not faults, faults[:2000]
    assert known > 2 * unknown, (known, unknown)
