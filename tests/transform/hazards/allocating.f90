! Assignments that allocate their left side, although it was or will be allocated with that shape.
module work
  implicit none
  type :: pair
    real(8), allocatable :: first(:), second(:)
  end type pair
contains
  subroutine make(x, n, both)
    type(pair), intent(inout) :: x
    integer, intent(in) :: n
    logical, intent(in) :: both
    allocate (x%second(n), source=1d0)
    if (both) allocate (x%first(n))
  end subroutine make

  subroutine derive(result, a)
    real(8), allocatable, intent(out) :: result(:)
    real(8), allocatable, intent(in) :: a(:)
    result = sqrt(a + 2)
  end subroutine derive

  subroutine bar(a)
    real(8), intent(in) :: a(*)
    character(len=int(9 * a(3))) :: line
    print *, len(line)
  end subroutine bar
end module work

program allocating
  use work
  implicit none
  integer, parameter :: n = 4000
  real(8), allocatable :: a(:), b(:), moved(:), freed(:), restart(:), derived(:)
  type(pair) :: whole, half
  real(8) :: total
  integer :: step, i
  allocate (a(n), b(n), moved(n), freed(n), derived(n), source=1d0)
  if (command_argument_count() > 0) allocate (restart(n))
  call make(whole, n, .true.)
  call make(half, n, .false.)
  total = 0
  do step = 1, 6
    do i = 1, n
      a(i) = sqrt(a(i) + i * step) + exp(-b(i))
    end do
    call bar(a)
    moved = sqrt(a + b)
    call move_alloc(moved, b)
    freed = sqrt(a + 1)
    restart = a
    call derive(derived, a)
    half%first = half%second + sqrt(a)
    total = total + freed(5) + restart(6) + derived(7) + half%first(8)
    deallocate (freed)
  end do
  print '(2es20.10)', total, b(9)
end program allocating
