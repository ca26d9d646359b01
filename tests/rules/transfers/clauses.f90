! The marks are as in clauses.c.
subroutine f_result_lost(n, x, y) ! blocker: Write `map(from: y)`
  integer :: n, i
  real :: x(n), y(n)
  !$omp target teams distribute parallel do map(to: x, y)
  do i = 1, n
    y(i) = x(i)
  end do
end subroutine

subroutine f_too_short(n, a) ! blocker: beyond what
  integer :: n, i, j
  real :: a(n, n)
  !$acc parallel loop copy(a(:, 1:n-1))
  do j = 1, n
    do i = 1, n
      a(i, j) = 2 * a(i, j)
    end do
  end do
end subroutine

subroutine f_input_lost(a) ! blocker: Write `copy(a)`
  real :: a(:)
  !$acc kernels copyout(a)
  a = a + 1
  !$acc end kernels
end subroutine

subroutine f_right(n, x, y) ! quiet
  integer :: n, i
  real :: x(0:n), y(n)
  !$acc parallel loop copyin(x(0:n)) copyout(y(1:n))
  do i = 1, n
    y(i) = x(i) - x(i - 1)
  end do
end subroutine

subroutine dummy_sum_lost(n, x, s) ! blocker: read by the caller
  integer :: n, i
  real :: x(n), s
  !$omp target map(to: x)
  !$omp parallel do reduction(+: s)
  do i = 1, n
    s = s + x(i)
  end do
  !$omp end target
end subroutine

subroutine f_filled_by_first_kernel(n, a, b) ! quiet
  integer :: n, i
  real :: a(n), b(n)
  !$acc data copyout(a, b)
  !$acc parallel loop
  do i = 1, n
    a(i) = i
  end do
  !$acc parallel loop
  do i = 1, n
    b(i) = 2 * a(i)
  end do
  !$acc end data
end subroutine

subroutine f_too_short_by_parameter(a) ! blocker: beyond what
  integer, parameter :: m = 64
  integer :: i
  real :: a(m)
  !$acc parallel loop copy(a(1:m / 2))
  do i = 1, m
    a(i) = 2 * a(i)
  end do
end subroutine
