! What MPI calls touch, where the module was not seen.
subroutine halos(n, m, u, edge, column)
  use mpi
  implicit none
  integer, parameter :: datatype = mpi_real8
  integer :: n, m, column, t, error, status(mpi_status_size)
  real(8) :: u(0:n + 1, m), edge(2, m)
  do t = 1, 9 ! expect: serial // maps: in u(n - 1:n, 1:1)
    call mpi_send(u(n - 1, 1), 2, mpi_double_precision, 1, 0, mpi_comm_world, error)
  end do
  do t = 1, 9 ! maps: inout u(0:n + 1, m:m)
    call mpi_recv(u(0, m), n + 2, datatype, 1, 0, mpi_comm_world, mpi_status_ignore, error)
  end do
  do t = 1, 9 ! maps: inout edge(1:2, 1:m)
    call mpi_allreduce(mpi_in_place, edge, 2 * m, datatype, mpi_sum, mpi_comm_world, error)
  end do
  do t = 1, 9 ! maps: in u(0:n + 1, 1:m)
    call mpi_send(u(1, 1), 1, column, 1, 0, mpi_comm_world, error)
  end do
  do t = 1, 9 ! maps: in u(1:1, 1:m)
    call mpi_send(u(1, :), m, datatype, 1, 0, mpi_comm_world, error)
  end do
  do t = 1, 9 ! maps: in u(0:n + 1, 2:3)
    call mpi_send(u(0, 2), 2 * (n + 2), datatype, 1, 0, mpi_comm_world, error)
  end do
  do t = 1, 9 ! maps: in u(0:n + 1, 1:m)
    call mpi_send(u(n, 1), 3, datatype, 1, 0, mpi_comm_world, error)
  end do
end subroutine

subroutine modern(u)
  use mpi_f08
  implicit none
  integer :: t, error
  real(8) :: u(100)
  do t = 1, 9 ! maps: inout u(99:100)
    call mpi_bcast(u(99), 2, mpi_real8, 0, mpi_comm_world, ierror=error)
  end do
end subroutine

subroutine common_block(a)
  use mpi
  common /sizes/ first, shift
  integer :: first, shift
  real :: a(100)
  shift = 0
  call mpi_bcast(first, 2, mpi_integer, 0, mpi_comm_world, ierr)
  do i = 1, 50 ! expect: serial
    a(i + shift) = a(i)
  end do
end subroutine

subroutine written(u, file)
  use netcdf
  implicit none
  integer :: t, file, status
  real(8) :: u(100)
  do t = 1, 9 ! expect: serial // maps: in u(1:100)
    status = nf90_put_var(file, 1, u, start=[1, t])
  end do
end subroutine
