module shapes
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: wp => real64
  implicit none
  private
  public :: swap, point, named, operator(+), area, wp, to_c, twice
  integer, parameter :: sizes(3) = [2, 4, 8], big = selected_int_kind(12)
  type :: point
    real(wp) :: x = 0
    real(wp), pointer :: next(:) => null()
    procedure(area), pointer, nopass :: measure => null()
  contains
    procedure :: move
  end type
  type, extends(point) :: named
    character(len=8) :: name
  end type
  interface swap
    module procedure swap_real, swap_integers
  end interface
  interface operator(+)
    module procedure plus
  end interface
  interface
    subroutine to_c(n, x) bind(c, name="Native")
      import
      integer(c_int), value :: n
      real(c_double) :: x(*)
    end subroutine
  end interface
contains
  subroutine move(self, by)
    class(point) :: self
    real(wp), optional :: by
    if (present(by)) self%x = by
    !> if (&by != null) {self%x = by}
    call hidden(sizes(2) * 1_big)
    !> $argument = 4; procedures.f90::__shapes_MOD::hidden(&$argument)
  end subroutine
  subroutine hidden(n)
    integer(big) :: n
  end subroutine
  pure subroutine swap_real(a, b)
    real(wp), intent(inout) :: a, b
  end subroutine
  subroutine swap_integers(a, b)
    integer :: a(:), b(:)
  end subroutine
  pure type(point) function plus(a, b)
    type(point), intent(in) :: a, b
    plus%x = a%x + b%x
    !> plus%x = (a%x + b%x)
  end function
  real(wp) function area()
    area = 1
    !> area = r8(1)
  end function
  elemental real(wp) function twice(x)
    real(wp), intent(in) :: x
    twice = 2 * x
  end function
end module

subroutine user(p, q, object, anything, i, f)
  use shapes, only: point, named, exchange => swap, operator(+), area, wp, to_c, twice
  type(point) :: p(4)
  type(named) :: q
  class(point) :: object
  class(*) :: anything
  real(wp), target :: v(4)
  real(wp), pointer :: r(:)
  integer :: m(2), n(2)
  character(len=8) :: word
  complex :: z
  external f
  call exchange(v(1), v(2))
  !> __shapes_MOD_swap_real(&v(1), &v(2)) pure[0, 1]
  call exchange(b=m, a=n)
  !> __shapes_MOD_swap_integers(&n, &m)
  p(1) = p(2) + p(3)
  !> $plus = __shapes_MOD_plus(&p(2), &p(3)) pure[]; p(1) = $plus
  call q%move()
  !> __shapes_MOD_move(&q, null)
  call p(i)%move(by=1.0_wp)
  !> $argument = 1.0; __shapes_MOD_move(&p(i), &$argument)
  call object%move()
  !> [any()](&object, null)
  q%point%x = q%x
  !> q%x = q%x
  p%x = twice(v)
  !> array $i1 = 1, 4 {$twice = __shapes_MOD_twice(&v($i1)) pure[]; p($i1)%x = $twice}
  p(1)%measure => area
  !> p(1)%measure = &__shapes_MOD_area
  v(1) = p(1)%measure()
  !> $measure = [p(1)%measure](); v(1) = $measure
  call to_c(i + 1, v)
  !> Native((i + 1), &v)
  call f(area, word(2:i))
  !> read part(word, 2, i); [&f](&__shapes_MOD_area, &word)
  r => v(2:)
  !> r => v(2:)
  r(i) = p(i)%next(i)
  !> r^(i) = p(i)%next^(i)
  allocate (r(i), stat=m(1))
  !> read bounds(i); r => new; m(1) = $stat
  deallocate (r)
  !> reshape r^; r = null
  word(i:i) = 'a'
  !> word ~= part('a', i, i)
  z%im = real(z)
  !> z ~= part(r4(z), 1)
  associate (row => v(i:), first => p(i)%x, sum => i + 1)
  !> $i = i; $i = i; $sum = (i + 1)
    i = 3
    row(sum) = first
    !> v(($sum + ($i - 1))) = p($i)%x
  end associate
  select type (anything)
  type is (integer)
    anything = 1
    !> *i4(&anything)^ = 1
  end select
  block
    integer :: i
    i = 2
    call random_number(v(i))
    !> random_number(&v(i))
  end block
  write (word, '(i4)', iostat=m(2)) i
  !> write <i> sets <word, m(2)>
  read (*, *) i, (v(k), k = 1, i)
  !> read <1, i, 1> sets <i, k, v(:)>
end subroutine
