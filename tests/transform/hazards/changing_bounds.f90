! The host reads as much of `a` as another array's size says, where that size changes or may not exist.
program changing_bounds
  implicit none
  integer, parameter :: n = 4000
  type :: holder
    real(8), allocatable :: v(:)
  end type holder
  type(holder) :: short, long
  real(8) :: a(n), total
  real(8), allocatable :: copy(:), grown(:), sometimes(:)
  real(8), pointer :: view(:)
  real(8), target :: pool(n)
  integer :: i, step
  a = 1
  total = 0
  allocate (long%v(n), source=1d0)
  view => pool(1:2)
  do step = 1, 6
    allocate (short%v(2))
    call advance(a, step)
    copy = a + 1
    total = total + copy(n)
    deallocate (copy)
    call advance(a, step)
    if (step > 1) then
      if (allocated(grown)) deallocate (grown)
      allocate (grown(500 * step))
      do i = 1, size(grown)
        total = 0.5d0 * total + a(i)
      end do
    end if
    call advance(a, step)
    if (step == 3) allocate (sometimes(n / 2))
    do i = 1, 3
      if (allocated(sometimes)) total = 0.5d0 * total + a(size(sometimes) - i)
    end do
    call advance(a, step)
    do i = 1, 3
      if (i == 2) short = long
      total = 0.5d0 * total + a(size(short%v))
    end do
    deallocate (short%v)
    call advance(a, step)
    do i = 1, 3
      total = 0.5d0 * total + a(size(view))
      view => pool(1:100 * step + i)
    end do
  end do
  print '(2es20.10)', total, a(7)
contains
  subroutine advance(x, step)
    real(8), intent(inout) :: x(n)
    integer, intent(in) :: step
    integer :: j
    do j = 1, n
      x(j) = sqrt(x(j) + j * step) + exp(-x(j))
    end do
  end subroutine advance
end program changing_bounds
