subroutine f(a, n)
  real :: a(n)
  !$OMP PARALLEL DO
  ! Clears the array.
  do i = 1, n
    a(i) = 0
  end do
  !$OMP END PARALLEL DO
end subroutine
