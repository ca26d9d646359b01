! One rank's strip of the basin. Rows 0 and ny + 1 are halos, and so are columns 0 and nx + 1.
module grid
  implicit none
  integer, parameter :: dp = kind(1d0)
  real(dp), parameter :: gravity = 9.81_dp, depth = 100, spacing = 1000

  type :: strip
    integer :: nx, ny, first_row
    real(dp), allocatable :: height(:, :), u(:, :), v(:, :)
  end type strip

contains

  ! A hump of water at rest, in the middle of a square basin.
  subroutine fill(s, cells, rank, ranks)
    type(strip), intent(out) :: s
    integer, intent(in) :: cells, rank, ranks
    integer :: i, j

    s%nx = cells
    s%first_row = rank*cells/ranks
    s%ny = (rank + 1)*cells/ranks - s%first_row
    allocate (s%height(0:s%nx + 1, 0:s%ny + 1), source=0.0_dp)
    allocate (s%u, s%v, source=s%height)
    do j = 1, s%ny
      do i = 1, s%nx
        s%height(i, j) = exp(-100*((i - cells/2)**2 + (s%first_row + j - cells/2)**2)/real(cells, dp)**2)
      end do
    end do
  end subroutine fill
end module grid
