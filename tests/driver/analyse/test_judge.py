"""Cached findings follow every change that could alter them."""

import os
from dataclasses import replace

import pytest

from hmppbuild.analysis.findings import Verdict
from hmppbuild.driver.analyse.handle import UnitHandle
from hmppbuild.driver.analyse.judge import judge
from hmppbuild.frontend.c import translate
from tests.reports import Analysis

pytestmark = pytest.mark.needs("gcc")
LOOP = "double u[9], f(double); void sweep(void) { for (int i = 0; i < 9; i++) u[i] = f(u[i]); }\n"
COPY = "void copy(double *x, double *y) { for (int i = 1; i < 9; i++) x[i] = y[i - 1]; }\n"


def first_loop(folder, function, **sources):
    for name, text in sources.items():
        (folder / f"{name}.c").write_text(text)
    return Analysis(folder / "report", *sorted(folder.glob("*.c"))).loops(function)[0]


def test_a_change_two_calls_away_reaches_the_verdict(tmp_path):
    middle = "double g(double); double f(double x) { return g(x); }\n"
    pure, stateful = (
        f"double s; double g(double x) {{ return {e}; }}\n" for e in ("x", "s = s * x + 1")
    )
    assert first_loop(tmp_path, "sweep", loop=LOOP, middle=middle)["verdict"] == "unknown"
    assert first_loop(tmp_path, "sweep", leaf=pure)["verdict"] == "parallel"
    assert first_loop(tmp_path, "sweep", leaf=stateful)["verdict"] == "serial"


def test_two_definitions_of_a_name_both_count(tmp_path):
    pure = "double f(double x) { return x; }\n"
    stateful = "double s; double f(double x) { return s = s * x + 1; }\n"
    assert first_loop(tmp_path, "sweep", loop=LOOP, one=pure, two=stateful)["verdict"] == "unknown"


def test_a_change_of_caller_reaches_the_verdict(tmp_path):
    caller = "double u[9], v[9]; void copy(double *, double *); void run(void) { copy(u, %s); }\n"
    assert (
        "callers seen meet" in first_loop(tmp_path, "copy", copy=COPY, run=caller % "v")["reason"]
    )
    assert first_loop(tmp_path, "copy", run=caller % "u")["verdict"] == "serial"


def test_a_damaged_cache_is_rebuilt(tmp_path):
    before = first_loop(tmp_path, "copy", copy=COPY)
    cached = list((tmp_path / "report").rglob("findings/*.json"))
    for path in cached:
        path.write_text('["torn')
    assert cached
    assert first_loop(tmp_path, "copy") == before


def handles(folder, **sources):
    found = []
    for name, text in sources.items():
        path = folder / f"{name}.c"
        path.write_text(text)
        unit = translate(f'# 1 "{path}"\n{text}', path, folder)
        found.append(UnitHandle(name, text, lambda unit=unit: unit))
    return found


def test_a_dead_worker_costs_its_unit_alone_and_is_not_remembered(tmp_path):
    loop, copy = handles(tmp_path, loop=LOOP, copy=COPY)
    fatal = replace(loop, load=lambda: os._exit(1))
    first = judge([fatal, copy], tmp_path / "cache", lambda: None)
    assert "died" in first.findings["loop"].failure
    assert first.findings["copy"].loops[0].verdict is Verdict.CONDITIONAL
    second = judge([loop, copy], tmp_path / "cache", lambda: None)
    assert (second.findings["loop"].failure, len(second.findings["loop"].loops)) == (None, 1)
    assert second.digest != first.digest


def test_nothing_is_loaded_when_nothing_changed(tmp_path):
    units = handles(tmp_path, loop=LOOP, copy=COPY)
    foreign = tmp_path / "cache" / "notes.json"
    foreign.parent.mkdir()
    foreign.write_text("{}")
    first = judge(units, foreign.parent, lambda: None)
    second = judge([replace(unit, load=None) for unit in units], foreign.parent, lambda: None)
    assert (second.findings, second.digest) == (first.findings, first.digest)
    assert foreign.exists()


def test_what_a_study_read_outlasts_an_edit_elsewhere(tmp_path):
    def digest(**changed):
        leaf = "double f(double x) { return x; }\n"
        units = handles(tmp_path, **{"loop": LOOP, "copy": COPY, "leaf": leaf} | changed)
        study = judge(units, tmp_path / "cache", lambda: None).study
        with study.reading() as read:
            study.function("loop", "sweep")
        return study.digest_of(read)

    assert digest() == digest(copy=f"\n\n{COPY}")
    assert digest() != digest(leaf="double f(double x) { return 2 * x; }\n")
