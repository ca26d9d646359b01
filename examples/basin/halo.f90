! The basin is periodic. Columns wrap around within a rank, and rows go to the neighbouring ranks.
module halo
  use mpi
  use grid
  implicit none
  integer :: below, above

contains

  subroutine exchange(nx, ny, field)
    integer, intent(in) :: nx, ny
    real(dp), intent(inout) :: field(0:nx + 1, 0:ny + 1)
    integer :: j, error

    do j = 1, ny
      field(0, j) = field(nx, j)
      field(nx + 1, j) = field(1, j)
    end do
    call mpi_sendrecv(field(1, ny), nx, mpi_double_precision, above, 0, &
                      field(1, 0), nx, mpi_double_precision, below, 0, &
                      mpi_comm_world, mpi_status_ignore, error)
    call mpi_sendrecv(field(1, 1), nx, mpi_double_precision, below, 1, &
                      field(1, ny + 1), nx, mpi_double_precision, above, 1, &
                      mpi_comm_world, mpi_status_ignore, error)
  end subroutine exchange
end module halo
