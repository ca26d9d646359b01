program main
  use physics
  implicit none
  real(8) :: a(999) = 1
  integer :: i, step
  do step = 1, 3
    call configure(step)
    do i = 1, 999
      a(i) = force(a(i))
    end do
  end do
  print *, a(9)
end program
