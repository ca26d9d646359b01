program chain
  implicit none
  real(8) :: a(9999) = 1
  integer :: queue, step
  !$omp target data map(a)
  do step = 1, 9
    call scale(size(a), a)
  end do
  !$omp taskwait
  !$omp end target data
  print *, sum(a)
contains
  subroutine scale(n, x)
    integer :: n, i
    real(8) :: x(n)
    !$omp target teams distribute parallel do simd depend(inout: queue) nowait
    do i = 1, n
      x(i) = 2 * x(i)
    end do
  end subroutine
end program
