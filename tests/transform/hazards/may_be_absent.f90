! Arguments that are absent and storage that is not allocated, which only guarded code would touch.
module forcing
  implicit none
  type :: source
    real(8), allocatable :: rate(:)
    real(8) :: gain = 1
  end type source
contains
  subroutine relax(n, a)
    integer, intent(in) :: n
    real(8), intent(inout) :: a(n)
    integer :: i
    do i = 1, n
      a(i) = sqrt(a(i) + i) + exp(-a(i))
    end do
  end subroutine relax

  subroutine force(n, a, shift, heat)
    integer, intent(in) :: n
    real(8), intent(inout) :: a(n)
    real(8), intent(in), optional :: shift
    type(source), intent(in), optional :: heat
    logical :: shifts, heats
    integer :: i
    shifts = present(shift)
    heats = present(heat)
    do i = 1, n
      if (shifts) a(i) = sqrt(a(i) + shift)
    end do
    do i = 1, n
      if (heats) a(i) = sqrt(a(i) + heat%gain * heat%rate(i))
    end do
    if (present(shift)) then
      do i = 1, n
        a(i) = sqrt(a(i) * shift)
      end do
    end if
  end subroutine force

  subroutine nudge(a, first)
    real(8), intent(inout) :: a(:)
    integer, intent(in), optional :: first
    logical :: nudges
    integer :: k
    nudges = present(first)
    do k = 1, 3
      if (nudges) a(first + k) = a(first + k - 1) + 1
    end do
  end subroutine nudge
end module forcing

program may_be_absent
  use forcing
  implicit none
  integer, parameter :: n = 4000
  real(8) :: a(n)
  type(source) :: heat
  type(source), allocatable :: tracer
  type(source), pointer :: linked => null()
  integer, allocatable :: probes(:)
  integer :: step, i, extras
  a = 1
  extras = command_argument_count()
  allocate (heat%rate(n), source=2d0)
  if (extras > 0) then
    allocate (tracer, linked, source=heat)
    probes = [5, 9]
  end if
  do step = 1, 6
    call relax(n, a)
    call force(n, a)
    call force(n, a, 0.5d0, heat)
    call nudge(a)
    call nudge(a, 7)
    do i = 1, extras * n
      tracer%rate(i) = sqrt(tracer%rate(i) + a(i))
    end do
    do i = 1, n
      if (extras > 0) a(i) = sqrt(a(i) + linked%rate(i))
    end do
    do i = 1, 3
      if (extras > 0) a(probes(1) + i) = a(probes(1) + i - 1) + 1
    end do
  end do
  print '(2es20.10)', sum(a), a(9)
end program may_be_absent
