"""The spans of whole statements, and of the parts of a procedure."""

from hmppbuild import ir
from tests.frontend.fortran.reading import lower, statements
from tests.frontend.layouts import described, text_at

SOURCE = """module m
contains
  pure subroutine s(a, n)
    use iso_c_binding
    implicit none
    integer, intent(in) :: n
    real, intent(inout) :: a(n, n)
    integer :: i, j
    type t
      integer :: k
    end type
    a(1, 1) = 0; a(2, 2) = 1 ! a comment
    do 10 j = 1, max(n, 2)
5     do 10 i = n, 1, -1
        if (i > j) a(i, j) = &
          2
10  continue
    where (a > 0) a = 1
  end subroutine
end module
"""


def test_statements_are_found_as_written():
    unit = lower(SOURCE)
    (function,) = unit.functions
    action = "if (i > j) a(i, j) = & 2"
    inner = f"do 10 i = n, 1, -1 {action} 10 continue"
    assert described(SOURCE, function) == [
        "a(1, 1) = 0 | shares_last_line",
        "a(2, 2) = 1 | shares_first_line",
        f"do 10 j = 1, max(n, 2) 5 {inner} | construct | 'j' | '1' | 'max(n, 2)' | None",
        f"{inner} | construct | labelled | ends_outer_loop | 'i' | 'n' | '1' | '-1'",
        f"{action} | construct",
        "a(i, j) = & 2 | action | shares_first_line",
        "continue | labelled | ends_outer_loop",
        "where (a > 0) a = 1 | construct",
    ]
    layout = function.layout
    assert layout.around(statements(unit, ir.Assign)[2].span)[-1].standing is ir.Standing.ACTION
    parts = layout.preamble, layout.specification, layout.contains, layout.host_contains
    assert [text_at(SOURCE, x) for x in parts] == ["implicit none", "end type", None, "contains"]
    assert (layout.definition.line, layout.definition.end_line, function.pure) == (3, 19, True)


def test_an_include_line_stands_for_its_declarations(tmp_path):
    (tmp_path / "sizes.h").write_text("implicit none\ninteger :: n\n")
    text = "subroutine s\n  include 'sizes.h' ! all\n  n = 1\nend\n"
    layout = lower(text, tmp_path / "s.f90").functions[0].layout
    assert text_at(text, layout.preamble) == "include 'sizes.h'"
    assert layout.specification == layout.preamble
