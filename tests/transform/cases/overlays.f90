! Time loops whose host code has another name for the kernel's array, or a copy of it.
subroutine touch()
  real :: first, rest(29)
  common /field/ first, rest
  rest(1) = rest(2) + first
end subroutine

program overlays
  type view
    real, pointer :: data(:)
  end type
  type(view) :: v
  real :: a(30), b(30), part(5), grid(2, 30)
  real, target :: c(30)
  common /field/ a
  equivalence (b(3), part(1))
  a = 1; b = 1; c = 1
  v = view(c)
  do k = 1, 4
    do i = 1, 30
      a(i) = 2*a(i) + i
      b(i) = 2*b(i) + i
      c(i) = 2*c(i) + i
    end do
    call touch()
    part(2) = part(1)
    v%data(2) = v%data(3)
  end do
  grid = 1
  call drive(grid(1, :), grid(2, :))
  print *, sum(a), sum(b), sum(c), sum(grid)
contains
  subroutine drive(row, next)
    real :: row(:), next(:)
    do m = 1, 4
      call twice(row)
    end do
    do j = 1, 30
      row(j) = row(j) + next(j)
    end do
  end subroutine

  subroutine twice(packed)
    real :: packed(30)
    do j = 1, 30
      packed(j) = 2*packed(j) + j
    end do
  end subroutine
end program
