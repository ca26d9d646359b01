! Loops over blocks, around callees that count by their summaries because they jump backwards.
module blocked
  implicit none
  type tile
    real, allocatable :: u(:, :), v(:, :)
    real :: lowest
    real, pointer :: halo(:)
  end type
  type(tile), allocatable :: tiles(:)
  integer :: levels
contains
  subroutine relax(n, m, t)
    integer, intent(in) :: n, m
    real :: t(n, m)
10  t = 0.5 * t
    if (maxval(t) > 1) goto 10
  end subroutine

  subroutine relax_levels(t)
    real :: t(levels)
10  t = 0.5 * t
    if (maxval(t) > 1) goto 10
  end subroutine

  subroutine relax_any(n, t)
    integer, intent(in) :: n
    real :: t(1)
10  t(1:n) = 0.5 * t(1:n)
    if (t(n) > 1) goto 10
  end subroutine

  subroutine by_sections(points, width, m, t)
    integer, intent(in) :: points, width, m
    real :: t(:, :, :)
    integer :: first, b
    do first = 1, points, width ! expect: parallel private=b
      b = (first - 1) / width + 1
      call relax(width, m, t(:, :, b))
    end do
    do first = 1, points, width ! expect: dependent
      b = (first - 1) / (2 * width) + 1
      call relax(width, m, t(:, :, b))
    end do
  end subroutine

  subroutine by_elements(n, m, blocks, t)
    integer, intent(in) :: n, m, blocks
    real :: t(n, m, blocks)
    integer :: b
    do b = 1, blocks ! expect: parallel
      call relax(n, m, t(1, 1, b))
    end do
    do b = 1, blocks - 1 ! expect: dependent
      call relax(n, m + 1, t(1, 1, b))
    end do
    do b = 1, blocks - 1 ! expect: dependent
      call relax(n, m, t(1, 1, b))
      t(1, 1, b + 1) = 0
    end do
    do b = 1, blocks - 1 ! expect: dependent
      call relax_any(2 * n * m, t(1, 1, b))
    end do
  end subroutine

  subroutine by_a_global_extent(blocks, t)
    integer, intent(in) :: blocks
    real :: t(levels, blocks)
    integer :: b
    do b = 1, blocks ! expect: parallel
      call relax_levels(t(1, b))
    end do
    levels = levels + 1
    do b = 1, blocks - 1 ! expect: unsafe
      call relax_levels(t(1, b))
    end do
  end subroutine

  subroutine copy_member(one)
    type(tile) :: one
10  one%v = one%u
    if (one%v(1, 1) > 1) goto 10
  end subroutine

  subroutine fill_halo(one)
    type(tile) :: one
10  one%halo(1) = one%lowest
    if (one%lowest > 1) goto 10
  end subroutine

  subroutine by_members(n, out)
    integer, intent(in) :: n
    real :: out(n)
    integer :: k
    do k = 2, n ! expect: parallel
      call copy_member(tiles(k))
      out(k) = tiles(k - 1)%u(1, 1)
    end do
    do k = 2, n ! expect: dependent
      call copy_member(tiles(k))
      out(k) = tiles(k - 1)%v(1, 1)
    end do
    do k = 1, n ! expect: conditional
      call fill_halo(tiles(k))
    end do
    do k = 1, n ! expect: dependent
      call fill_halo(tiles(1))
    end do
  end subroutine
end module
