"""The user's names for constants and variables, in code and in clauses."""

import pytest

from hmppbuild import ir
from hmppbuild.ir.unparse import unparse
from hmppbuild.ir.walk import statements_in

pytestmark = pytest.mark.needs("gcc", "clang")
CONSTANTS = """
#define N 100
#define LOOSE N + 2
#define ROWS (N * 2)
#define TWICE(x) (2 * (x))
enum { RED, GREEN };
static const int halo = 3;
"""


def values(function):
    return [each for each in statements_in(function.body) if isinstance(each, ir.Assign)]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_constant_has_a_name_only_where_the_source_wrote_it(lower, compiler):
    expected = {
        "N": "N",
        "100": "100",
        "ROWS - 1": "ROWS - 1",
        "LOOSE": "(LOOSE)",
        "2 * LOOSE": "202",
        "TWICE(50)": "100",
        "GREEN + halo": "GREEN + halo",
        "GIVEN": "GIVEN",
    }
    body = "".join(f"x = {text};\n" for text in expected)
    unit = lower(f"{CONSTANTS} int x; void f(void) {{\n{body}}}", "-DGIVEN=100", compiler=compiler)
    found = [unparse(each.value, unit.language) for each in values(unit.functions[0])]
    assert found == list(expected.values())


def test_a_name_holds_only_in_its_scope(lower):
    unit = lower("""#define N 4
        int x;
        void f(void) {
            x = N;
            { int x; x = 1; }
            x = 2;
        }
        int late;
        #undef N
        #define N 5
        void g(void) { late = N; }
    """)
    f, g = unit.functions
    first, inner, last = values(f)
    (other,) = values(g)

    def names(named):
        places = (f, first), (f, inner), (f, last), (g, other)
        return [unit.name_of(named, function, at.span) for function, at in places]

    assert names(first.target.variable) == ["x", None, "x", "x"]
    assert names(inner.target.variable) == [None, "x", None, None]
    assert names(other.target.variable) == [None, None, None, "late"]
    assert names(first.value.written) == ["N", "N", "N", None]


def test_a_headers_variable_can_be_named_though_unused(lower, tmp_path):
    (tmp_path / "grid.h").write_text("extern double *u;\n")
    unit = lower('#include "grid.h"\nvoid f(void) {}')
    (f,) = unit.functions
    assert unit.name_of(unit.statics[0].variable, f, f.span) == "u"


@pytest.mark.parametrize("flags", [(), ("-fopenmp",)])
def test_clauses_are_read_in_the_directives_scope(lower, flags):
    unit = lower(
        """#define N 8
        struct grid { double *u, **rows; } *g;
        int next(void);
        void f(int n, double a[][4]) {
            int k = 1;
            #pragma omp target data if(n > k) map(a[:n + 1][:], g->u[k:n], g->rows[k][0:n], k) \\
                map(g->rows[0:n][0:n], g->u[0:next()], unknown)
            { }
        }""",
        *flags,
    )
    condition, known, doubtful = unit.functions[0].directives[0].clauses
    assert unparse(condition.arguments[0].value, unit.language) == "n > k"
    assert [unparse(each.section, unit.language) for each in known.arguments] == [
        "a[0:n + 1][:]",
        "g->u[k:n]",
        "g->rows[k][0:n]",
        "k",
    ]
    assert [(each.value, each.section) for each in doubtful.arguments] == [(None, None)] * 3


def test_a_macro_in_a_clause_keeps_its_name(lower):
    unit = lower("#define N 8\nvoid f(int *a) {\n#pragma acc update self(a[0:N])\n}")
    (range_,) = unit.functions[0].directives[0].clauses[0].arguments[0].section.ranges
    assert (range_.count.value, range_.count.written.name) == (8, "N")
