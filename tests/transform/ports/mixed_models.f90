! The second loop keeps its OpenMP, and gets updates that take several lines.
program mixed
  real(8), dimension(999) :: temperature_of_the_air = 1, temperature_of_the_ground = 2
  real(8), dimension(999) :: moisture_of_the_upper_soil = 3, moisture_of_the_lower_soil = 4
  do k = 1, 5
    call random_seed()
    do i = 1, 999
      temperature_of_the_air(i) = temperature_of_the_air(i) + k
      temperature_of_the_ground(i) = temperature_of_the_ground(i) + k
      moisture_of_the_upper_soil(i) = moisture_of_the_upper_soil(i) + k
      moisture_of_the_lower_soil(i) = moisture_of_the_lower_soil(i) + k
    end do
    !$omp parallel do &
    !$omp& schedule(static)
    do i = 1, 999
      temperature_of_the_air(i) = temperature_of_the_air(i) + temperature_of_the_ground(i)
      temperature_of_the_ground(i) = 0.5d0 * temperature_of_the_ground(i)
      moisture_of_the_upper_soil(i) = moisture_of_the_upper_soil(i) + 1
      moisture_of_the_lower_soil(i) = moisture_of_the_lower_soil(i) + 1
    end do
    !$omp end parallel do
  end do
  print *, temperature_of_the_air(9), moisture_of_the_lower_soil(9)
end program
