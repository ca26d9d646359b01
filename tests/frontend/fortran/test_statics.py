"""Static variables, derived types, and what an allocation says of its storage."""

from hmppbuild import ir
from tests.frontend.fortran.reading import lower, statements

SHAPES = """
module shapes
  type :: base
    real, pointer :: p(:)
    integer :: n
  contains
    procedure :: move, turn
  end type
  type, extends(base) :: disc
    real, allocatable :: r(:)
  contains
    procedure :: move => roll
  end type
  real, target :: grid(4) = 0
  real, pointer, private :: view(:) => grid
  real, allocatable :: u(:, :), v(:, :)
contains
  subroutine move(s)
    class(base) :: s
    integer :: kept, shared, plain
    common /c/ shared
    data kept /1/
    allocate(u(0:s%n, 3))
    call move_alloc(u, v)
    deallocate(v)
    call s%move()
  end
  subroutine turn(s)
    class(base) :: s
    type(base) :: t
    t = base(n=1, p=grid)
  end
  subroutine roll(s)
    class(disc) :: s
  end
end
"""


def test_statics_have_their_module_and_initialisers():
    found = {
        each.variable.name: (each.module, each.public, [type(s) for s in each.initial])
        for each in lower(SHAPES).statics
    }
    assert found == {
        "grid": ("shapes", True, [ir.Assign]),
        "view": ("shapes", False, [ir.Associate]),
        "u": ("shapes", True, []),
        "v": ("shapes", True, []),
        "kept": ("", False, [ir.Assign]),
        "shared": ("", False, []),
    }


def test_an_extension_has_its_parents_members_and_bindings():
    unit = lower(SHAPES)
    disc = next(each for each in unit.records if each.type.declared == "disc")
    members = [(each.name, each.allocatable) for each in disc.members]
    assert members == [("p", False), ("n", False), ("r", True)]
    assert dict(disc.bindings) == {"move": "__shapes_MOD_roll", "turn": "__shapes_MOD_turn"}
    assert [call.binding for call in statements(unit, ir.Call)] == ["move"]


def test_a_reshape_says_why_and_to_what():
    allocate, to, from_, free = statements(lower(SHAPES), ir.Reshape)
    kinds = [each.kind.value for each in (allocate, to, from_, free)]
    assert kinds == ["allocate", "move_alloc to", "move_alloc from", "deallocate"]
    slow, fast = allocate.bounds
    assert (slow.first.value, slow.last.value, fast.first.value, fast.last.name) == (1, 3, 0, "n")
    assert (to.other, from_.other) == (allocate.target, free.target)
    assert allocate.target.variable.allocatable


def test_a_constructor_gives_a_pointer_component_its_target():
    part, _ = statements(lower(SHAPES), ir.Assign)[-1].value.parts
    assert (part.path, part.value.place.variable.name) == (("p",), "grid")


def test_a_librarys_name_excuses_no_call_beside_it():
    unit = lower("use netcdf\nx = nf90_unseen\nx = nf90_unseen + f(x)\nend")
    kinds = [each.kind for each in statements(unit, ir.Opaque)]
    assert kinds == [ir.OpaqueKind.LIBRARY_NAME, ir.OpaqueKind.OTHER]
