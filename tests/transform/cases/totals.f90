! Reductions into components.
module totals
  implicit none
  type tally
    real(8) :: total = 1
    integer :: most = -1
    real(8), allocatable :: w(:)
  end type
contains
  subroutine add(this, v)
    type(tally), intent(inout) :: this
    real(8), intent(in) :: v
    this%total = this%total + v
  end subroutine

  subroutine gather(this, n, a, absent)
    class(tally), intent(inout) :: this
    integer, intent(in) :: n
    real(8), intent(in) :: a(n)
    type(tally), intent(inout), optional :: absent
    type(tally), allocatable :: unmade
    real(8) :: this_total
    integer :: i
    this_total = 2
    do i = 1, n ! all: patched "real(kind(this%total)) :: this_tota"
      this%total = this%total + a(i) * this_total
      this%most = max(this%most, i)
    end do
    do i = 1, n ! hmpp: refused ""; all: patched
      if (a(i) > 3) THIS % total = this%total + this%w(i)
    end do
    do i = 1, n ! all: refused ""
      if (a(i) < 0) absent%total = absent%total + 1
    end do
    do i = 1, n ! all: refused "need not exist"
      if (a(i) < 0) unmade%total = unmade%total + 1
    end do
    do i = 1, n ! all: refused ""
      this%total = this%total + 1
      call add(this, a(i))
    end do
  end subroutine
end module

program main
  use totals
  implicit none
  type(tally) :: t
  real(8) :: a(90)
  integer :: i, n
  a = [(i, i = 1, 90)]
  t%w = a + 1
  do n = 90, 0, -90
    call gather(t, n, a)
    print *, t%total, t%most
  end do
end program
