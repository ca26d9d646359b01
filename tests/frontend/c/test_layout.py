"""The spans of whole statements."""

import pytest

from tests.frontend.layouts import described, text_at

pytestmark = pytest.mark.needs("gcc", "clang")
SOURCE = """#define TWO(x) x = 0; x++
#define A(i) a[i]
#define API
API __attribute__((noinline))
void f(int n, int *a)
{
    int i = 0; /* a comment */
    for (; i < n; i++)
        if (n) A(i) = 1;
again:
    TWO(i);
    A(0) = ({
        n;
    });
}
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_statements_are_found_as_written(lower, compiler):
    (function,) = lower(SOURCE, compiler=compiler).functions
    assert described(SOURCE, function) == [
        "int i = 0; | declaration",
        "for (; i < n; i++) if (n) A(i) = 1; | construct | None | 'i < n' | 'i++'",
        "if (n) A(i) = 1; | construct | unbraced",
        "A(i) = 1; | unbraced | shares_first_line",
        "<macro> | labelled | shares_last_line",
        "<macro>",
        "A(0) = ({ n; });",
        "n; | in an expression",
    ]
    definition = function.layout.definition
    assert (definition.line, definition.column, definition.end_line) == (4, 1, 15)
    assert text_at(SOURCE, function.layout.preamble) == "{"
