import re
from pathlib import Path

import pytest

from hmppbuild.analysis.findings import UnitFindings
from hmppbuild.driver.compile_db.from_paths import loose_project
from hmppbuild.driver.report import make_report
from hmppbuild.report.gpu.assemble import Measurements
from hmppbuild.report.terminal import print_summary
from hmppbuild.store.folder import ReportFolder
from tests.report.samples import (
    MARKUP,
    SHOWN_MARKUP,
    document,
    full_document,
    gpu_run,
    kernel,
    loop,
)

PAGE = Path("/out/index.html")


def test_piped_it_is_plain_and_answers_each_question(tmp_path, capsys):
    print_summary(full_document(tmp_path), PAGE)
    out, err = capsys.readouterr()
    assert [line.partition(".")[0] for line in err.splitlines()] == [
        "hmppbuild: Mind dot",
        "hmppbuild: Later launches of dot were not profiled",
        "hmppbuild: Copies cost more than kernels: 600 µs against 400 µs",
    ]
    assert out == (Path(__file__).with_name("summary.txt")).read_text()


def test_with_no_run_it_says_how_to_get_one(capsys):
    print_summary(document(UnitFindings(loops=(loop(3),))), PAGE)
    out = capsys.readouterr().out
    assert "static estimate" in out
    assert "hmppbuild report -- PROGRAM" in out


def test_markup_and_escapes_stay_text(tmp_path, capsys):
    print_summary(full_document(tmp_path, f"{MARKUP}.c", words=MARKUP), Path(MARKUP))
    out, err = capsys.readouterr()
    assert "\x1b" not in out + err
    assert (out + err).count("<img") == (out + err).count(SHOWN_MARKUP) > 8


def test_a_terminal_gets_colour_and_wrapped_paragraphs(tmp_path, capsys, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    for name, value in {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": "44"}.items():
        monkeypatch.setenv(name, value)
    print_summary(full_document(tmp_path), PAGE)
    out = capsys.readouterr().out
    assert "\x1b[36mx[i - 1]\x1b[0m" in out
    assert "was written before\n               by dot." in re.sub(r"\x1b\[[\d;]*m", "", out)


def test_profiles_alone_give_the_gpu_part_alone(capsys):
    kernels = [
        kernel("k" * 500, None),
        kernel(f"lib::deep::run<{'int, ' * 99}int>(int)", None),
        *(kernel(f"small{n}", None) for n in range(5)),
    ]
    print_summary(document(gpu=Measurements((gpu_run(*kernels),))), PAGE)
    out = capsys.readouterr().out
    assert out.startswith("No sources, and 1 GPU run\n\nOn the GPU (run gpu1: no times recorded)")
    assert "  run<...>(...)\n" in out
    assert "and 2 more" in out
    assert max(map(len, out.splitlines())) <= 100


@pytest.mark.needs("gcc")
def test_assumptions_and_clauses_of_a_real_loop_are_told_once(tmp_path, capsys):
    (tmp_path / "a.c").write_text(
        "double f(int n, int inc, double *x) {\n  double s = 0;\n"
        "  for (int i = 0; i < n; i++) { s += i; x[i * inc] += 1; }\n  return s;\n}\n"
    )
    folder = ReportFolder(tmp_path / "report")
    made = make_report(loose_project(folder, [tmp_path / "a.c"], []), folder)
    print_summary(made, PAGE)
    (found,) = made.report.loops
    out = capsys.readouterr().out
    assert [out.count(text) for text in (*found.assumes, "reduction(+:s)")] == [1, 1]
