! Both the main program and `run` have kernels on variables that their internal procedures use.
module relax
contains
  subroutine run(n, c, w)
    integer :: n, t, i
    real(8) :: c, w(n), s
    real(8), allocatable :: a(:), b(:)
    allocate (a(0:n), b(0:n))
    a = 1
    b = 2
    do t = 1, 5
      do i = 1, n - 1
        b(i) = c * (a(i - 1) + a(i + 1)) + sqrt(w(i)) * t
      end do
      call edges()
      s = 0
      do i = 1, n
        a(i) = 0.5d0 * a(i) + c * b(i)
        s = s + a(i)
      end do
    end do
    print *, sum(b), s
  contains
    subroutine edges()
      b(0) = a(2) * c + w(1) + t
      b(n) = b(n - 1)
    end subroutine
  end subroutine
end module

program main
  use relax
  integer, parameter :: n = 20000
  real(8) :: too_large_for_the_stack(4000000), total
  real(8), allocatable :: w(:), v(:)
  allocate (w(n), v(n))
  too_large_for_the_stack(n) = 3
  w = 4
  do k = 1, 5
    do i = 2, n - 1
      v(i) = sqrt(w(i - 1) + w(i + 1))
    end do
    total = 0
    do i = 2, n - 1
      w(i) = v(i) + k
      total = total + aint(w(i))
    end do
    call show()
  end do
  call run(n, 0.25d0, w)
contains
  subroutine show()
    do i = 1, 2
      print *, w(i), total, too_large_for_the_stack(n)
    end do
  end subroutine
end program
