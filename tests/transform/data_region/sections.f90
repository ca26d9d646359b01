subroutine double(n, x)
  integer :: n, i
  real :: x(n)
  do i = 1, n
    x(i) = 2 * x(i) + 1
  end do
end subroutine

subroutine columns(n, a)
  integer :: n, step
  real :: a(n, n)
  do step = 1, 100
    call double(n, a(:, 1))
  end do
end subroutine

subroutine rows(n, a)
  integer :: n, step
  real :: a(n, n)
  do step = 1, 100
    call double(n, a(1, :))
  end do
end subroutine
