"""The user's names for constants and variables, in code and in clauses."""

from hmppbuild import ir
from hmppbuild.ir.unparse import unparse
from tests.frontend.fortran.reading import lower, statements

SOURCE = """
module grid
  integer, parameter :: n = 8, halo = 1
  real :: u(1 - halo:n, n), v(n)
  private :: v
end module
subroutine renames(k)
  use grid, m => n
  k = m + halo
  associate (u => k)
    k = 8
  end associate
  !$acc update self(u(0:k, 2), u(:, 1:m:2), u) if(k > m) async(nothing)
end
subroutine hides(k)
  use grid, only: halo
  real :: u(3)
  u(1) = k
end
"""


def test_a_constant_has_the_name_that_the_source_wrote():
    unit = lower(SOURCE)
    named, plain, _ = statements(unit, ir.Assign)
    assert [unparse(each.value, unit.language) for each in (named, plain)] == ["m + halo", "8"]


def test_a_name_holds_only_in_its_scope():
    unit = lower(SOURCE)
    renames, hides = unit.functions
    first, inner, other = statements(unit, ir.Assign)
    u, v = (each.variable for each in unit.statics)

    def names(named):
        places = (renames, first), (renames, inner), (hides, other)
        return [unit.name_of(named, function, at.span) for function, at in places]

    assert names(u) == ["u", None, None]
    assert names(v) == [None, None, None]
    assert names(u.type.extent.written) == ["m", "m", None]
    assert names(first.value.written.right.written) == ["halo"] * 3


def test_clauses_are_read_in_the_directives_scope():
    unit = lower(SOURCE)
    moved, condition, queue = (each.arguments for each in unit.functions[0].directives[0].clauses)
    sections = [each.section and unparse(each.section, unit.language) for each in moved]
    assert sections == ["u(0:k, 2:2)", None, "u"]
    assert (unparse(condition[0].value, unit.language), queue[0].value) == ("k > m", None)
