! Records of which only some have their components allocated, and subscripts that a test guards.
program records
  implicit none
  integer, parameter :: n = 4000
  type :: field
    real(8), allocatable :: values(:)
  end type field
  type :: holder
    type(field), allocatable :: inner
  end type holder
  type(field) :: fields(2)
  type(holder) :: holders(2), lone
  real(8) :: a(n), total
  logical :: above(n), below(n)
  integer :: neighbours(2), step, i, k
  a = 1
  total = 0
  neighbours = [-100000, 1]
  allocate (fields(1)%values(n), source=1d0)
  allocate (holders(1)%inner)
  allocate (holders(1)%inner%values(n), source=1d0)
  allocate (lone%inner)
  allocate (lone%inner%values(n), source=1d0)
  do step = 1, 5
    do i = 1, n
      a(i) = sqrt(a(i) + i) + exp(-a(i))
    end do
    fields(2)%values = sqrt(a + 1)
    do k = 1, 2
      do i = 1, n
        if (neighbours(k) > 0) a(i) = sqrt(a(i) + fields(neighbours(k))%values(i))
      end do
      do i = 1, n
        if (k == 1) a(i) = sqrt(a(i) + holders(k)%inner%values(i))
      end do
    end do
    do i = 1, n
      if (step <= 2) a(i) = sqrt(a(i) + lone%inner%values(i))
    end do
    if (step == 2) call clear(lone)
    above = a > 5
    below = a < 7
    if (dot_product(above, below)) total = total + fields(2)%values(9)
    call scale(a)
  end do
  print '(2es20.10)', total, a(9)
contains
  subroutine clear(x)
    type(holder), intent(out) :: x
  end subroutine clear

  subroutine scale(x)
    real(8), intent(inout) :: x(:)
    real(8) :: ubound, size
    ubound = 2
    size = 0.5d0
    x = x * size + ubound
  end subroutine scale
end program records
