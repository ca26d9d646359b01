module physics
  use constants, only: g => gravity, weights
  implicit none
  private
  public :: force, configure
contains
  real(8) function force(x)
    real(8), intent(in) :: x
    force = g * x + weights(2)
  end function
  subroutine configure(step)
    integer, intent(in) :: step
    g = step
    weights(2) = 10 * step
  end subroutine
end module
