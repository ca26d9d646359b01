module fields
  implicit none
  type :: field
    integer :: n
    real(8) :: weights(2)
    real(8), allocatable :: u(:, :), v(:, :)
  end type field
  real(8) :: scale = 2
  real(8), parameter :: table(2) = [1, 2]
contains

  subroutine show(name, value, array)
    character(*), intent(in) :: name
    integer, intent(in) :: value
    real(8), intent(in) :: array(:)
    integer :: i
    print '(a, i8, es25.16)', name, value, sum([(array(i) * i, i = 1, size(array))])
  end subroutine show

  elemental real(8) function twice(x)
    use, intrinsic :: iso_fortran_env, only: real64
    implicit none
    real(real64), intent(in) :: x
    twice = 2 * x
  end function twice

  real(8) function scaled(x)
    real(8), intent(in) :: x
    scaled = twice(x) * scale
  end function scaled

  real(8) function entry_of(i)
    integer, intent(in) :: i
    entry_of = table(mod(i, 2) + 1)
  end function entry_of

  pure subroutine kept_pure(n, a)
    integer, intent(in) :: n
    real(8), intent(inout) :: a(n)
    integer :: i
    do i = 1, n ! all: refused "is pure"
      a(i) = a(i) + 1
    end do
  end subroutine kept_pure

  subroutine statements(n, a, b)
    integer, intent(in) :: n
    real(8), intent(inout) :: a(n), b(*)
    real(8), allocatable :: c(:)
    integer :: i, k
    named: do i = 1, n ! all: patched
      if (mod(i, 2) == 0) cycle named
      a(i) = a(i) + i
    end do named
    k = 2; do i = 1, n; b(i) = a(i) * k; end do; k = 3 ! all: patched
    a = a + b(1:n) ! openmp: patched "workshare"; hmpp: refused "array statement"; all: patched "= 1, ubound(a, 1)"
    c = a + 1 ! all: refused ""
    if (k > 2) a = a + c ! hmpp: any; all: patched "end if"
    do concurrent (i = 1:n) ! all: refused "do concurrent"
      a(i) = a(i) + 1
    end do
    forall (i = 1:n) b(i) = a(i) + i ! openmp: patched "workshare"; all: any
    do i = 1, n ! all: refused "not analysed"
      !$ k = k + 0
      a(i) = a(i) + 1
    end do
    call kept_pure(n, a)
    call show('statements', k, a + b(1:n))
  end subroutine statements

  subroutine clauses(n, a)
    integer, intent(in) :: n
    real(8), intent(inout) :: a(:)
    real(8) :: a_rather_long_name_for_a_first_work_variable, a_rather_long_name_for_a_second_one
    real(8) :: a_rather_long_name_for_a_third_work_variable, parts(3), b(2 * n + 4)
    integer :: i, k, bits
    logical :: found
    found = .false.
    bits = 0
    do i = 1, n ! hmpp: patched; all: patched "reduction(.or.: found)"
      a_rather_long_name_for_a_first_work_variable = a(i)
      a_rather_long_name_for_a_second_one = a_rather_long_name_for_a_first_work_variable + 1
      a_rather_long_name_for_a_third_work_variable = a_rather_long_name_for_a_second_one * 2
      a(i) = a_rather_long_name_for_a_third_work_variable
      found = found .or. i > 7
      bits = ior(bits, i)
    end do
    call show('long', bits + merge(1000, 0, found), a)
    do i = 3, n, 4 ! all: patched
      a(i) = a(i) + 1
    end do
    call show('index', i, a)
    b = 0
    k = 1
    do i = n, 1, -1 ! openmp: patched "linear(k: 2)"; all: patched "integer(kind(k))"
      k = k + 2
      b(k) = a(i)
    end do
    call show('counter', k, b)
    parts = 1
    do i = 1, n ! openmp openmp-target: patched "reduction(+: parts)"; all: refused "only scalars"
      parts(2) = parts(2) + a(i)
    end do
    call show('parts', 0, parts)
    scale = scale + 1
    do i = 1, n ! hmpp: refused "the global"; all: patched
      a(i) = scaled(a(i)) + table(mod(i, 2) + 1)
    end do
    do i = 1, n ! openmp: patched; all: refused "the constant array `table`"
      a(i) = a(i) + entry_of(i)
    end do
    call show('calls', 0, a)
  end subroutine clauses

  subroutine components(f)
    type(field), intent(inout) :: f
    integer :: i, j
    do i = 1, f%n ! openmp: patched "do j = 1, f%n - 1"; hmpp: refused ""; all: patched "=> f%u,"
      do j = 1, f%n - 1
        f%u(i, j) = f%weights(1) * f%v(i, j + 1) + f%n + i
      end do
    end do
    associate (u => f%u)
      do j = 1, f%n ! openmp: patched; all: any
        u(1, j) = u(1, j) + j
      end do
    end associate
    call show('components', 0, reshape(f%u, [f%n**2]))
  end subroutine components
end module fields

program main
  use fields
  implicit none
  real(8), allocatable :: a(:), b(:)
  type(field) :: f
  integer :: n
  do n = 60, command_argument_count(), -30
    allocate (a(n), b(n), source=1d0)
    allocate (f%u(n, n), f%v(n, n), source=2d0)
    f%n = n
    f%weights = 3
    call statements(n, a, b)
    call clauses(n, a)
    call components(f)
    deallocate (a, b, f%u, f%v)
  end do
end program main
