module constants
  implicit none
  real(8) :: gravity = 1, weights(2) = 0
end module
