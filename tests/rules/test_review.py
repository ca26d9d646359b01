from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

from hmppbuild.analysis.execution.machine import Definition
from hmppbuild.analysis.function import Replies, judge_function
from hmppbuild.analysis.queries import AnalysedFunction
from hmppbuild.frontend import c
from hmppbuild.rules import RULES, review


def test_a_faulty_rule_is_named_and_costs_no_other_advice(monkeypatch):
    path = Path(__file__).parent / "directed/threaded.c"
    unit = c.translate(path.read_text(), path, path.parent)
    definition = Definition("unit", unit, unit.functions[0])
    callees = SimpleNamespace(describe=lambda *_: None)
    studied = AnalysedFunction(definition, callees, judge_function(definition, callees, Replies()))
    faulty = replace(RULES[0], name="faulty", subject=AnalysedFunction, check=lambda _: 1 / 0)
    monkeypatch.setattr(review, "RULES", (faulty, *RULES))
    found = review.review_function(studied)
    assert "`faulty` (ZeroDivisionError" in found.function.failure
    assert [each.rule for each in found.advice] == ["not-parallel"]
