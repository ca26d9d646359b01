! Two ranks swap a column. With an argument, the one that is sent is left on the device.
program halo
  use mpi
  implicit none
  real(8) :: u(64, 0:3)
  integer :: i, rank, error, requests(2)
  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  u = 0
  !$acc data copy(u)
  !$acc parallel loop
  do i = 1, 64
    u(i, :) = rank
  end do
  !$acc update self(u(:, 1)) if(command_argument_count() == 0)
  call mpi_irecv(u(1, 0), 64, mpi_real8, 1 - rank, 0, mpi_comm_world, requests(1), error)
  call mpi_isend(u(1, 1), 64, mpi_real8, 1 - rank, 0, mpi_comm_world, requests(2), error)
  call mpi_waitall(2, requests, mpi_statuses_ignore, error)
  !$acc update device(u(:, 0))
  !$acc parallel loop
  do i = 1, 64
    u(i, 2) = u(i, 0) + 10
  end do
  !$acc end data
  if (rank == 0) print '(f0.1)', u(5, 2)
  call mpi_finalize(error)
end program
