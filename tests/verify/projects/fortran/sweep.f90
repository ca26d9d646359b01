program sweep
  implicit none
  integer, parameter :: n = 2000
  double precision :: a(n), t, total
  integer :: i
  total = 0
  do i = 1, n
    t = 1d0 / i
    a(i) = t * t
    total = total + a(i)
  end do
  print '(a, d24.16)', 'total', total
end program
