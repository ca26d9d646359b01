! `blend` is passed sections with gaps, one of them backwards and through another procedure.
module blending
contains
  subroutine blend(x, y)
    real(8) :: x(:), y(:)
    do i = 1, size(x)
      y(i) = 0.5d0 * y(i) + sqrt(x(i))
    end do
  end subroutine

  subroutine hand_on(x, y)
    real(8) :: x(:), y(:)
    call blend(x, y)
  end subroutine
end module

program main
  use blending
  integer, parameter :: n = 20000
  real(8), allocatable :: a(:), b(:), u(:, :)
  allocate (a(n), b(n), u(2, n))
  a = 1
  u = 2
  do k = 1, 5
    do i = 1, n
      b(i) = sqrt(a(i) + i)
    end do
    do i = 1, n
      a(i) = 0.5d0 * b(i) + k
    end do
    call hand_on(a(n:1:-1), u(2, :))
  end do
  print *, sum(u), a(5)
end program
