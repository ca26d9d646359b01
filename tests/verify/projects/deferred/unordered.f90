program unordered
  implicit none
  real(8) :: a(99), b(99), c(99)
  integer :: i
  !$omp target data map(from: a, b, c)
  !$omp target teams distribute parallel do depend(out: c) nowait
  do i = 1, 99
    c(i) = 1
  end do
  !$omp target teams distribute parallel do depend(inout: c)
  do i = 1, 99
    c(i) = c(i) + 1
  end do
  !$omp target teams distribute parallel do nowait
  do i = 1, 99
    a(i) = c(i)
  end do
  !$omp target teams distribute parallel do nowait
  do i = 1, 99
    b(i) = a(i)
  end do
  !$omp taskwait
  !$omp end target data
  print *, sum(b)
end program
