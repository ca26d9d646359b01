"""Loops of library calls, with their verdicts and footprints beside them (model-labelled)."""

import re
from pathlib import Path

import pytest

from hmppbuild.analysis.sections.footprint import footprint_of
from hmppbuild.ir.unparse import unparse
from tests.studies import loop_at, study_of

pytestmark = pytest.mark.needs("gcc")
SOURCES = [Path(__file__).with_name(f"buffers.{suffix}") for suffix in ("c", "f90")]


def marks(kind):
    return [
        pytest.param(path, number, found[1].strip(), id=f"{path.name}:{number}")
        for path in SOURCES
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if (found := re.search(rf" {kind}: (.*?)(//|$)", line))
    ]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    with study_of(tmp_path_factory.mktemp("buffers"), *SOURCES) as study:
        yield study


@pytest.mark.parametrize(("path", "line", "mark"), marks("expect"))
def test_verdicts(study, path, line, mark):
    _, loop = loop_at(study, path, line)
    assert loop.judgement.verdict.value == mark


@pytest.mark.parametrize(("path", "line", "mark"), marks("maps"))
def test_footprints(study, path, line, mark):
    studied, loop = loop_at(study, path, line)
    footprint, language = footprint_of(studied, loop, study), studied.definition.unit.language
    found = {
        f"{a.direction.value} {unparse(a.touched, language) if a.section else '? ' + a.name}"
        for a in footprint.arrays
    }
    assert found | {"gap" for _ in footprint.gaps} == set(mark.split("; "))
