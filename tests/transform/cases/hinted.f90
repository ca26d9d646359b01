subroutine steps(n, order, from, to)
  integer :: order(n)
  real(8) :: from(*), to(n)
  ! TIME LOOP
  do k = 1, 9
    do i = 1, n
      to(i) = to(i) + from(order(i)) * k
    end do
  end do
end subroutine
