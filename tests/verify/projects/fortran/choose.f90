program choose
  use openacc
  implicit none
  integer :: i, rank = 3
  real(8) :: a(99)
  character(20) :: name
  call acc_set_device_num(mod(rank, acc_get_num_devices(acc_device_nvidia)), acc_device_nvidia)
  call acc_init(acc_device_nvidia)
  call acc_get_property_string(0, acc_device_nvidia, acc_property_name, name)
  !$acc parallel loop copyout(a)
  do i = 1, 99
    a(i) = i
  end do
  print *, name, acc_get_device_num(acc_device_nvidia), sum(a)
  call acc_shutdown(acc_device_nvidia)
end program
