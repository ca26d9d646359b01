subroutine with_library(a, n)
  use mpi
  real :: a(n)
  integer, volatile :: flag
  do i = 1, n
  !> do i = 1, n
    a(i) = i
    !> a(i) = r4(i)
  end do
  call mpi_bcast(a, n, mpi_real, 0, k)
  !> $argument = mpi_real; $argument = 0; mpi_bcast_(&a, &n, &$argument, &$argument, &k)
  t = mpi_wtime() + a(1)
  !> $mpi_wtime = mpi_wtime_(); t = r4(($mpi_wtime + r8(a(1))))
  t = mpi_sizeof_all(a)
  !> opaque <a, t> `mpi_sizeof_all`, from the module `mpi`, whose source was not seen
  if (flag > 0) a(1) = 0
  !> opaque <flag> the volatile variable `flag`; if (flag > 0) {a(1) = r4(0)}
end subroutine

subroutine with_unknown_module(a, n)
  use elsewhere
  real(wp) :: a(n), b
  do i = 1, cells
  !> opaque <$unknown> `cells`, which may come from the module `elsewhere`, whose source was not seen; do i = 1, $unknown
    a(i) = sqrt(b)
    !> a(i) = sqrt(b)
    b = real(i, wp) * 0.5_wp
    !> b = (r4(i) * 0.5)
    t = a(i)
    !> opaque <a, i> `t`, which may come from the module `elsewhere`, whose source was not seen
  end do
  call update(a)
  !> opaque <a> `update`, which may come from the module `elsewhere`, whose source was not seen; update_(&a)
  associate (s => state%values(n))
  !> opaque <n> `state`, which may come from the module `elsewhere`, whose source was not seen
    s = b
    !> opaque <b, n> `s`, another name for `state`, which may come from the module `elsewhere`, whose source was not seen
  end associate
end subroutine

subroutine with_missing_include(a)
  include 'absent.inc'
  real :: a(10), b
  a(1) = b
  !> a(1) = b
  q(k) = b
  !> opaque <b> `q`, which may come from `absent.inc`, which could not be read
end subroutine

subroutine with_unread_text(a, c)
  real :: a(10), b(10), c(10)
  overlay b, c
  a(1) = 0
  !> a(1) = r4(0)
  b(1) = 0
  !> opaque <> `b`, declared by `overlay b, c`, which was not understood
  c(1) = a(2)
  !> opaque <a, c> `c`, declared by `overlay b, c`, which was not understood
  a(2) = 1 +* 2
  !> opaque <a> `a(2) = 1 +* 2`, which was not understood
  if (a(1) >) then
  !> opaque <a, $unknown> `a(1) >`, which was not understood; if $unknown
    a(3) = 1
    !> a(3) = r4(1)
  end if
  sync all
  !> opaque <> `sync all`, which was not understood
end subroutine

subroutine with_missing_body(a)
  real :: a(10)
  include 'mpif.h'
  include 'body.inc'
  !> opaque <> the included file `body.inc`, which could not be read
end subroutine

subroutine with_hidden_host_names
  real :: total, scale(3)
  integer :: i
contains
  subroutine inner
    use elsewhere
    total = 0
    !> opaque <total> `total`, which may come from the module `elsewhere`, whose source was not seen
    do i = 1, 3
    !> do i = 1, 3
      call sibling
      !> opaque <i, scale, total> `sibling`, which may come from the module `elsewhere`, whose source was not seen
    end do
  end subroutine
  subroutine sibling
    total = scale(i)
  end subroutine
end subroutine
