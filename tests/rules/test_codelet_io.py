"""Functions with what the rule should say of their data clauses (model-labelled)."""

import re
from pathlib import Path

import pytest

from tests.reports import Analysis

FOLDER = Path(__file__).parent / "transfers"
PROGRAMS = {"alone": sorted(FOLDER.glob("clauses.*")), "held": sorted(FOLDER.glob("held/*"))}
MARK = re.compile(r"^(?:void|subroutine) (\w+)\(.* (?://|!) (quiet|blocker|warning):? ?(.*)$", re.M)


@pytest.fixture(scope="module")
def analyses(tmp_path_factory):
    return {name: Analysis(tmp_path_factory.mktemp(name), *each) for name, each in PROGRAMS.items()}


@pytest.mark.needs("gcc")
@pytest.mark.parametrize(
    ("program", "function", "severity", "words"),
    [
        pytest.param(name, *mark, id=mark[0])
        for name, paths in PROGRAMS.items()
        for path in paths
        for mark in MARK.findall(path.read_text())
    ],
)
def test_marks(analyses, program, function, severity, words):
    advice = analyses[program].advice(function, "codelet-io")
    assert [each["severity"] for each in advice] == [severity] * (severity != "quiet"), advice
    assert all(words in each["message"] for each in advice), advice
