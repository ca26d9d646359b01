! The marks are as in footprints.c.
module cases
  implicit none
  type :: grid
    integer :: n
    real(8), allocatable :: u(:, :), v(:, :)
  end type
  real(8) :: table(10)
contains
  subroutine explicit(n, a, b)
    integer :: n, i, j
    real(8) :: a(0:n + 1, 0:n + 1), b(n, n)
    do j = 1, n ! maps: in a; out b // work: 1/16
      do i = 1, n
        b(i, j) = a(i - 1, j) + a(i, j + 1)
      end do
    end do
  end subroutine

  subroutine shaped(a, b, c)
    real :: a(:), b(:), c(:)
    integer :: i
    do i = 1, size(b) ! maps: in a; out b; inout c
      b(i) = a(i)
      if (i > 1) c(i) = 0
    end do
  end subroutine

  subroutine sized(m, n, lda, a, x, old)
    integer :: m, n, lda, i, j
    real(8) :: a(lda, *), x(*), old(1)
    do j = 1, n ! maps: inout! a(:, 1:merge(n, 0, m > 0)); in x(1:merge(m, 0, n > 0)); out old(1:n)
      old(j) = 0
      do i = 1, m
        a(i, j) = x(i)
      end do
    end do
  end subroutine

  subroutine kinds(n, wanted, x)
    integer(8) :: n, i
    logical :: wanted
    real :: x(*)
    do i = 1, n ! maps: out x(1:merge(n, 0_8, wanted))
      if (wanted) x(i) = 0
    end do
  end subroutine

  subroutine components(g)
    type(grid) :: g
    integer :: i, j
    do j = 1, g%n ! maps: in g; in g%u; inout g%v; in table
      do i = 1, g%n
        g%v(i, j) = g%u(i, j) * looked_up(i)
      end do
    end do
  end subroutine

  real(8) function looked_up(i)
    integer, intent(in) :: i
    looked_up = table(min(i, 10))
  end function

  subroutine statement(a, b)
    real(8), allocatable :: a(:), b(:)
    a(:) = 2 * b ! maps: in b; out a
  end subroutine

  subroutine spmv(n, start, col, val, x, y)
    integer :: n, start(n + 1), col(*), i, k
    real(8) :: val(*), x(n), y(n)
    do i = 1, n ! maps: out y; in start; in val(start(1):start(n + 1) - 1); in col(start(1):start(n + 1) - 1); in x // work: 2/12
      y(i) = 0
      do k = start(i), start(i + 1) - 1
        y(i) = y(i) + val(k) * x(col(k))
      end do
    end do
  end subroutine
end module
