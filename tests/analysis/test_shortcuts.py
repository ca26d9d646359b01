"""What only saves time changes no judgement."""

import subprocess
from pathlib import Path

import pytest

from hmppbuild.analysis.dependence import exposed_reads as coverage
from hmppbuild.analysis.dependence.tester import DependenceTester
from hmppbuild.analysis.execution.machine import Definition
from hmppbuild.analysis.function import Replies, judge_function
from hmppbuild.analysis.liveness import Liveness
from hmppbuild.analysis.verdicts import loop
from hmppbuild.analysis.verdicts.pairs import PairJudge
from hmppbuild.frontend.c import translate
from tests.analysis.test_limits import NoCallees

pytestmark = pytest.mark.needs("gcc")


def judgements(unit):
    return [
        (each.line, each.judgement.verdict, each.judgement.reason, each.judgement.clauses)
        for function in unit.functions
        for outermost in judge_function(
            Definition("", unit, function), NoCallees(), Replies()
        ).loops
        for each in outermost.walk()
    ]


@pytest.mark.parametrize("name", ["clauses.c", "control.c", "integers.c", "pointers.c"])
def test_the_long_way_gives_the_same(name, monkeypatch):
    source = Path(__file__).parent / "loops" / name
    text = subprocess.run(["gcc", "-E", source], capture_output=True, text=True, check=True).stdout
    unit = translate(text, source, source.parent)
    quick = judgements(unit)
    monkeypatch.setattr(coverage, "_is_plainly_set", lambda *_: False)
    monkeypatch.setattr(loop, "slab_of", lambda *_: None)
    monkeypatch.setattr(loop, "stands_alone", lambda _: False)
    monkeypatch.setattr(PairJudge, "_are_other_members", lambda *_: False)
    monkeypatch.setattr(DependenceTester, "_plainly_fails", lambda *_: False)
    monkeypatch.setattr(
        Liveness, "_doubtful_reads", lambda self, root, _: self._reads.get(root, ())
    )
    assert any(verdict.claims_parallel for _, verdict, *_ in quick)
    assert judgements(unit) == quick
