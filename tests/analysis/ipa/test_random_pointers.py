"""Points-to, mod/ref and the order of statements agree with an interpreter, on random programs.

RANDOM_POINTER_SEEDS=FIRST:END tries those seeds in place of the fixed ones.
"""

import os
import subprocess
from collections import Counter, defaultdict
from itertools import combinations

import pytest

from hmppbuild.analysis.ipa.memory_objects import ProgramPoint
from hmppbuild.analysis.ipa.object_accesses import AccessKind
from tests.analysis.ipa.pointer_programs import Interpreter, draw, listing
from tests.studies import linked

SEEDS = range(*map(int, os.environ.get("RANDOM_POINTER_SEEDS", "0:30").split(":")))
KINDS = {"read": AccessKind.READ, "write": AccessKind.WRITE}


def compare(accesses, run):
    """Count the pairs of accesses that really are apart, and those reported so."""
    order, points_to = accesses.order, accesses.order.points_to
    points = defaultdict(list)
    for function in points_to.flows:
        for position, statement in enumerate(order.body(function).statements):
            points[statement.span.line].append(ProgramPoint(function, position))
    for line, callee in run.calls:
        called = (points_to.callees(point) for point in points[line])
        assert any(key.endswith(callee) for found in called for _, key in found), line

    blocks, reported = defaultdict(set), {}
    for line, kind, block, stack in run.events:
        blocks[line, kind].add(block)
        found = (a for point in points[line] for a in accesses.at(point) if a.kind is KINDS[kind])
        reported[line, kind] = frozenset(location for a in found for location in a.locations)
        reach = order.reach(points[line])
        for call in stack:
            assert any(n in reach.get(function, ()) for function, n in points[call]), (line, call)

    tally = Counter()
    for one, other in combinations(blocks, 2):
        if blocks[one] & blocks[other]:
            assert points_to.may_alias(reported[one], reported[other]), (one, other)
            users = {(a.point, a.kind) for at in reported[one] for a in accesses.of(at)}
            assert users & {(point, KINDS[other[1]]) for point in points[other[0]]}, (one, other)
        else:
            tally["apart"] += 1
            tally["seen apart"] += not points_to.may_alias(reported[one], reported[other])
        tally["pairs"] += 1

    lines = [line for line, *_ in run.events]
    for line in set(lines):
        later, following = order.after(points[line]), set(lines[lines.index(line) + 1 :]) - {line}
        assert all(any(point in later for point in points[n]) for n in following), line
    return tally


@pytest.mark.parametrize("suffix", ["c", "f90"])
def test_whatever_really_aliases_or_is_written_is_reported_so(suffix, tmp_path):
    tally = Counter()
    for seed in SEEDS:
        text, bodies = listing(draw(seed), in_c=suffix == "c")
        (source := tmp_path / f"seed{seed}.{suffix}").write_text(text)
        tally += compare(linked(source), Interpreter(bodies))
    # An analysis that said "may" to everything would make no false claim.
    assert tally["pairs"] - tally["apart"] >= len(SEEDS)
    assert tally["seen apart"] >= tally["apart"] // 4


@pytest.mark.needs("gcc", "gfortran")
@pytest.mark.parametrize(("compiler", "suffix"), [("gcc", "c"), ("gfortran", "f90")])
def test_the_compiler_accepts_the_programs(compiler, suffix, tmp_path):
    for seed in SEEDS[:5]:
        (tmp_path / f"a.{suffix}").write_text(listing(draw(seed), in_c=suffix == "c")[0])
        subprocess.run([compiler, "-fsyntax-only", f"a.{suffix}"], cwd=tmp_path, check=True)
