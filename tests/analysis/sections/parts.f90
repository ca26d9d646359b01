subroutine halo_columns(n, m, a) ! parts: > a(:, 1); > a(:, n); = a(:, 0); = a(:, n + 1)
  integer :: n, m
  real :: a(m, 0:n + 1)
  a(:, 0) = a(:, n)
  a(:, n + 1) = a(:, 1)
end subroutine

subroutine halo_row(n, m, a) ! parts: < a(:, 1:n)
  integer :: n, m
  real :: a(m, n)
  a(1, :) = 0
end subroutine

subroutine prints(k, a) ! parts: > a(2:2, k)
  integer :: k
  real :: a(:, :)
  print *, a(2, k)
end subroutine

subroutine regrows(a) ! parts: >? a; <? a
  real, allocatable :: a(:)
  deallocate(a)
  allocate(a(3))
end subroutine
