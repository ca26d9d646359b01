! The linear shallow-water equations on a staggered grid, stepped forward and backward.
module dynamics
  use grid
  use halo
  implicit none

contains

  subroutine advance(s, dt)
    type(strip), intent(inout) :: s
    real(dp), intent(in) :: dt

    call exchange(s%nx, s%ny, s%height)
    call accelerate(s%nx, s%ny, gravity*dt/spacing, s%height, s%u, s%v)
    call exchange(s%nx, s%ny, s%u)
    call exchange(s%nx, s%ny, s%v)
    call converge(s, depth*dt/spacing)
  end subroutine advance

  subroutine accelerate(nx, ny, rate, height, u, v)
    integer, intent(in) :: nx, ny
    real(dp), intent(in) :: rate, height(0:nx + 1, 0:ny + 1)
    real(dp), intent(inout), dimension(0:nx + 1, 0:ny + 1) :: u, v
    integer :: i, j

    !$omp parallel
    !$omp do
    do j = 1, ny
      do i = 1, nx
        u(i, j) = u(i, j) - rate*(height(i + 1, j) - height(i, j))
      end do
    end do
    !$omp end do nowait
    !$omp do
    do j = 1, ny
      do i = 1, nx
        v(i, j) = v(i, j) - rate*(height(i, j + 1) - height(i, j))
      end do
    end do
    !$omp end parallel
  end subroutine accelerate

  subroutine converge(s, rate)
    type(strip), intent(inout) :: s
    real(dp), intent(in) :: rate
    real(dp) :: outflow
    integer :: i, j

    !$omp parallel do private(outflow)
    do j = 1, s%ny
      do i = 1, s%nx
        outflow = s%u(i, j) - s%u(i - 1, j) + s%v(i, j) - s%v(i, j - 1)
        s%height(i, j) = s%height(i, j) - rate*outflow
      end do
    end do
  end subroutine converge
end module dynamics
