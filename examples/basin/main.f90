! Usage: mpirun -n RANKS ./basin CELLS_PER_SIDE STEPS
program basin
  use dynamics
  implicit none
  type(strip) :: s
  real(dp) :: own, highest
  integer :: cells, steps, step, rank, ranks, error

  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  call mpi_comm_size(mpi_comm_world, ranks, error)
  cells = argument(1, 600)
  steps = argument(2, 1000)
  below = modulo(rank - 1, ranks)
  above = modulo(rank + 1, ranks)
  call fill(s, cells, rank, ranks)

  do step = 1, steps
    call advance(s, 0.5_dp*spacing/sqrt(gravity*depth))
    if (mod(step, 100) == 0) then
      own = maxval(s%height(1:s%nx, 1:s%ny))
      call mpi_reduce(own, highest, 1, mpi_double_precision, mpi_max, 0, mpi_comm_world, error)
      if (rank == 0) print '(a, i6, a, f10.6, a)', 'step', step, ': highest wave', highest, ' m'
    end if
  end do
  call mpi_finalize(error)

contains

  integer function argument(position, default)
    integer, intent(in) :: position, default
    character(20) :: word

    argument = default
    call get_command_argument(position, word)
    if (word /= '') read (word, *) argument
  end function argument
end program basin
