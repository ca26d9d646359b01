import re
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmppbuild import ir
from hmppbuild.frontend import c, fortran
from hmppbuild.frontend.directives.branches import Branches
from hmppbuild.frontend.directives.scanning import scan
from hmppbuild.ir.codec import Codec
from hmppbuild.ir.walk import statements_in

FOLDER = Path(__file__).parent
MARK = re.compile(r"(?://|/\*|!) (nothing|\w+ \d+-\d+)")
C, FORTRAN = ir.Language.C, ir.Language.FORTRAN


def read(path, compiler, *flags):
    text = path.read_text()
    if path.suffix != ".f":
        text = subprocess.check_output([compiler, "-E", *flags, path], text=True)
    if path.suffix == ".c":
        return c.translate(text, path, FOLDER)
    options = fortran.FortranOptions(fixed_form=path.suffix == ".f")
    return fortran.lower(fortran.parse(text, path, FOLDER, options), {})


def loops_of(function):
    return [each for each in statements_in(function.body) if isinstance(each, ir.Loop)]


def one(text, language=C):
    (directive,) = scan(text.split("\n"), "file", language)
    return directive


@pytest.mark.needs("gcc", "clang", "gfortran")
@pytest.mark.parametrize(
    "case", ["c gcc", "c gcc -fopenmp", "c clang", "F90 gfortran", "f gfortran"]
)
def test_each_directive_governs_what_its_mark_says(case):
    suffix, *command = case.split()
    path = FOLDER / f"marked.{suffix}"
    unit = read(path, *command)
    directives = [*unit.directives, *(d for each in unit.functions for d in each.directives)]
    found = [
        (d.span.line, d.subject.value + (f" {g.line}-{g.end_line}" if (g := d.governs) else ""))
        for d in directives
    ]
    marks = enumerate(map(MARK.search, path.read_text().splitlines()), 1)
    assert sorted(found) == [(line, mark[1]) for line, mark in marks if mark]
    assert Codec(ir).decode(Codec(ir).encode(unit), ir.Unit) == unit


@pytest.mark.needs("gcc")
def test_a_macro_gives_its_directive_to_the_right_loop():
    *_, shared, outer, inner = loops_of(read(FOLDER / "marked.c", "gcc").functions[1])
    assert [(d.text, d.span.macro) for d in shared.directives] == [("omp parallel for", True)]
    assert (outer.directives, inner.directives[0].words) == ((), ("simd",))


@pytest.mark.needs("gfortran")
def test_an_end_directive_closes_its_construct_and_adds_its_clauses():
    loop = loops_of(read(FOLDER / "marked.F90", "gfortran").functions[0])[0]
    assert [d.construct for d in loop.within] == ["codelet", "parallel"]
    assert (loop.within[1].span.end_line, loop.within[1].end.line) == (6, 14)
    assert [clause.name for clause in loop.directives[0].clauses] == ["nowait"]


def test_fixed_form_has_a_continuation_column_and_a_last_one():
    (directive,) = read(FOLDER / "marked.f", "").functions[0].directives
    assert directive.words == ("parallel", "do")
    assert [clause.text for clause in directive.clauses] == ["private(i)"]


def test_clauses_have_modifiers_variables_and_sections():
    directive = one(
        "#pragma omp target teams map(always, to: g->u[1:n][:m], s) linear(k:2) if(a?b:c)"
    )
    mapped, linear, condition = directive.clauses
    assert (directive.construct, directive.offloads) == ("target teams", True)
    assert (mapped.modifiers, mapped.variables) == (("always", "to"), ("g", "s"))
    assert mapped.arguments[0].path == "g->u"
    assert mapped.arguments[0].sections == (ir.ClauseBounds("1", "n"), ir.ClauseBounds("", "m"))
    assert (linear.variables, linear.value, condition.modifiers) == (("k",), "2", ())
    (copy,) = one("!$ACC DATA COPY(A(1:N,:), /WORK/)", FORTRAN).clauses
    assert copy.variables == ("a", "/work/")
    assert copy.arguments[0].sections == (ir.ClauseBounds("1", upper="n"), ir.ClauseBounds())


def test_hmpp_has_labels_lists_and_properties():
    directive = one(
        "#pragma hmpp <g> f callsite, args[a;f::b, 2-3].size={n,m} &\n"
        "#pragma hmpp <g> f args[*].noupdate, asynchronous"
    )
    size, noupdate, asynchronous = directive.clauses
    assert (directive.group, directive.label, directive.words) == ("g", "f", ("callsite",))
    assert (size.name, size.value, size.variables) == ("size", "n,m", ("a", "b"))
    assert (size.arguments[1].scope, size.arguments[2].positions) == ("f", (2, 3))
    assert noupdate.arguments[0].selects("anything")
    assert (noupdate.name, asynchronous.name) == ("noupdate", "asynchronous")
    assert one("#pragma hmpp <g> mapbyname, u, v").clause("mapbyname").variables == ("u", "v")


@pytest.mark.parametrize(
    ("text", "construct", "clauses"),
    [
        ("noParallel", "noparallel", []),
        ("permute z, x,y", "permute", ["permute z x y"]),
        ("permute(z,x)", "permute", ["permute z x"]),
        ("grid_blocksize 256x1", "grid_blocksize", ["grid_blocksize 256x1"]),
        ("parallel, reduce(+:a, b, max:c)", "parallel", ["reduce + a b", "reduce max c"]),
        ('gridify(j,i), blocksize "64x2"', "gridify", ["gridify j i", "blocksize 64x2"]),
    ],
)
def test_hmppcg_lists_need_no_brackets(text, construct, clauses):
    directive = one(f"#pragma hmppcg {text}")
    assert directive.construct == construct
    assert [
        " ".join([each.name, *each.modifiers, *(argument.text for argument in each.arguments)])
        for each in directive.clauses
    ] == clauses


PIECES = (
    "\n#pragma omp |\n#pragma hmpp |\n#pragma hmppcg |\n!$acc |\nC$OMP+|\n#if |\n#else"
    '|\n#endif|_OPENMP|defined|end|do|args|reduce|x|1|²|(|)|[|]|{|:|::|,|=|.|&|&&|!|\\|"|/*|\n|\r| '
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES.split("|")), max_size=25).map("".join))
def test_any_text_gives_directives_inside_it(text):
    lines = text.split("\n")
    for language, width in ((C, None), (FORTRAN, None), (FORTRAN, 72)):
        for directive in scan(lines, "file", language, width):
            assert 1 <= directive.span.line <= directive.span.end_line <= len(lines)
    branches = Branches.read(((n, n, line) for n, line in enumerate(lines, 1)), ())
    assert all(1 <= line <= len(lines) for line, _ in branches.left_out())


def test_a_choice_in_brackets_does_not_hide_a_section():
    (clause,) = one("#pragma omp target map(to: a[0:(n > 0 ? n : 0)])").clauses
    assert clause.arguments[0].sections == (ir.ClauseBounds("0", "(n > 0 ? n : 0)"),)


@pytest.mark.needs("gcc", "gfortran")
@pytest.mark.parametrize(
    ("name", "compiler"), [("left_out.c", "gcc"), ("left_out.F90", "gfortran")]
)
def test_code_for_openmp_alone_is_noted_with_no_directive_near(name, compiler):
    (function,) = read(FOLDER / name, compiler).functions
    assert [(span.line, span.text.rstrip(";")) for span in function.left_out] == [(3, "k = 1")]
