"""Loops with their footprint, and their flops and bytes, written beside them (model-labelled)."""

import re
from pathlib import Path

import pytest

from hmppbuild.analysis.cost.operation_counts import estimated_work
from hmppbuild.analysis.cost.work import work_of
from hmppbuild.analysis.sections.footprint import footprint_of, footprint_of_block
from hmppbuild.analysis.sections.model import Amount, Precision
from hmppbuild.ir.unparse import data_item
from tests.studies import loop_at, study_of

pytestmark = pytest.mark.needs("gcc")
SOURCES = [
    Path(__file__).with_name(f"{name}.{suffix}")
    for name in ("footprints", "parts")
    for suffix in ("c", "f90")
]


def marks(kind):
    return [
        pytest.param(path, number, found[1].strip(), id=f"{path.name}:{number}")
        for path in SOURCES
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if (found := re.search(rf" {kind}: (.*?)(//|$)", line))
    ]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    with study_of(tmp_path_factory.mktemp("footprints"), *SOURCES) as study:
        yield study


def first_loop(study, name):
    studied = study.function(*next(f for f in study.program.functions if f[1].endswith(name)))
    return studied, studied.judged.loops[0]


@pytest.mark.parametrize(("path", "line", "mark"), marks("maps"))
def test_clauses(study, path, line, mark):
    studied, loop = loop_at(study, path, line)
    footprint, language = footprint_of(studied, loop, study), studied.definition.unit.language
    found = {
        f"{each.direction.value}{'!' * bool(each.assumes)} "
        + (data_item(each.section, language) if each.section else f"? {each.name}")
        for each in footprint.arrays
    }
    assert found | {"gap" for _ in footprint.gaps} == set(mark.split("; "))
    assert all(bool(each.section) != bool(each.cause) for each in footprint.arrays)


@pytest.mark.parametrize(("path", "line", "mark"), marks("parts"))
def test_parts_of_a_whole_body(study, path, line, mark):
    """`=` is written in full, `<` may be written, `>` is read. With `!` it may not all exist."""
    (studied,) = study.at(str(path), line)
    function, language = studied.definition.function, studied.definition.unit.language
    found = set()
    for array in footprint_of_block(studied, function.body, study, parts=True).arrays:
        for sign, parts in ((">", array.reads), ("<", array.writes)):
            found |= {f"{sign}? {array.name}"} if parts is None else set()
            found |= {
                f"{'=' if p.exact else sign}{'!' * (not p.inside)} {data_item(p.section, language)}"
                for p in parts or ()
            }
    assert found == set(mark.split("; "))


@pytest.mark.parametrize(("path", "line", "mark"), marks("work"))
def test_flops_and_bytes(study, path, line, mark):
    work = work_of(*loop_at(study, path, line), study)
    assert f"{work.flops}/{work.bytes}" == mark


def test_a_matrix_product_gains_intensity_with_size(study):
    work = work_of(*first_loop(study, "product"))
    assert (work.total_flops.formula, work.compulsory_bytes.formula) == ("2*n*n*n", "24*n*n")
    assert (work.intensity, work.best_intensity) == (1 / 8, None)


def test_totals(study):
    assert work_of(*first_loop(study, "triangle")).iterations == Amount("n*n/2")
    assert work_of(*first_loop(study, "through_a_pointer")).streamed_bytes.number == 48000
    assert work_of(*first_loop(study, "rows")).compulsory_bytes.formula == "8*n*m"
    assert work_of(*first_loop(study, "dot")).precision is Precision.SINGLE
    assert work_of(*first_loop(study, ":scatter"), study).trips == Amount("n", 10)


def test_members_come_after_their_parents(study):
    record, *others = footprint_of(*first_loop(study, "spmv")).arrays
    assert record.name == "m"
    assert {each.parents for each in others if each.name.startswith("m->")} == {(record.place,)}


def test_a_callees_global_is_marked(study):
    arrays = footprint_of(*first_loop(study, "globals")).arrays
    assert {(each.name, each.hidden, each.bytes) for each in arrays} == {
        ("weights", True, 64),
        ("field", False, 800),
    }


def test_scalars(study):
    scalars = footprint_of(*first_loop(study, "dot")).scalars
    assert {(s.name, s.read, s.written) for s in scalars} == {("n", True, False), ("s", True, True)}


def test_deeper_nests_rank_higher(study):
    ranks = [estimated_work(first_loop(study, name)[1]) for name in ("triad", "stencil", "product")]
    assert ranks == sorted(set(ranks))


def test_printing_is_little_work(study):
    dump, triad = (estimated_work(first_loop(study, name)[1]) for name in ("dump", "triad"))
    assert dump < triad


def test_a_long_chain_of_branches_gives_up_safely(tmp_path):
    chain = " else ".join(f"if (k[i] == {n} || i == {n}) a[i] = {n};" for n in range(100))
    source = tmp_path / "chain.c"
    source.write_text(f"void f(int n, int *k, double *a) {{ for (int i = 0; i < n; i++) {chain} }}")
    with study_of(tmp_path, source) as study:
        _, written = footprint_of(*loop_at(study, source, 1)).arrays
    assert written.direction.value == "inout"
    assert written.assumes or written.cause
