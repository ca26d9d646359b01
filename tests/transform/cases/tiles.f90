module tiled
  type :: tile
    real, allocatable :: u(:, :)
  end type tile
contains
  subroutine all_tiles(tiles, n)
    type(tile), intent(inout) :: tiles(:)
    integer, intent(in) :: n
    integer :: t
    do t = 1, size(tiles)
      call one_tile(tiles(t)%u, n)
    end do
  end subroutine all_tiles

  subroutine one_tile(u, n)
    integer, intent(in) :: n
    real, intent(inout) :: u(n, n)
    integer :: i, j
    do j = 1, n
      do i = 1, n
        u(i, j) = 2 * u(i, j)
      end do
    end do
  end subroutine one_tile
end module tiled
