! Parallel regions that would do something else without their threads' copies of variables.
program own_copies
  implicit none
  integer, parameter :: n = 4000
  real(8) :: a(n), total
  real(8), allocatable :: work(:)
  integer :: step, i, pass
  a = 1
  total = 0
  do step = 1, 5
    do i = 1, n
      a(i) = sqrt(a(i) + i) + exp(-a(i))
    end do
    !$omp parallel private(work)
    allocate (work(3), source=1d0)
    !$omp do
    do i = 1, n ! stays: allocates or frees its own `work`
      a(i) = a(i) + work(2)
    end do
    !$omp end parallel
    pass = 9
    !$omp parallel
    do pass = 1, 2
      !$omp do
      do i = 1, n ! stays: the value that `pass` has
        a(i) = a(i) + pass
      end do
    end do
    !$omp end parallel
    total = total + pass
  end do
  print '(2es20.10)', total, a(9)
end program own_copies
