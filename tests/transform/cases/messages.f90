! MPI by its header, which is not at hand.
subroutine steps(n, a, b)
  include "mpif.h"
  real :: a(n), b(n)
  do k = 1, 9
    do i = 1, n
      a(i) = 2*a(i) + b(i)
    end do
    call mpi_bcast(a, n, mpi_real, 0, mpi_comm_world, ierror)
    call mpi_irecv(b, n, mpi_real, 0, 0, mpi_comm_world, irequest, ierror)
    call mpi_wait(irequest, mpi_status_ignore, ierror)
  end do
end subroutine
