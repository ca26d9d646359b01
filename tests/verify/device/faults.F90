! Planted data faults, in both models. With a first argument of 1, each is mended.
! A second argument chooses one of those that end the program.
module faults
  implicit none
  integer, parameter :: n = 512
  logical :: sound
  integer :: short
  real(8) :: sink = 0, table(n), scale = 2
  real(8), allocatable :: field(:, :)
  !$omp declare target(table, scale)
  !$acc declare copyin(table, scale)
  type grid
    real(8), pointer :: cells(:)
  end type
contains
  subroutine stale_reads(a, b)
    real(8) :: a(n), b(n)
    character(20 * n) :: text
    integer :: i
    !$omp target data map(to: a, b)
    !$acc data copyin(a, b)
    b(7) = 5
    !$omp target update to(b(7:7)) if(sound)
    !$acc update device(b(7:7)) if(sound)
    !$omp target teams distribute parallel do
    !$acc parallel loop present(a, b)
    do i = 1, n
      a(i) = a(i) + b(i) ! stale-on-device b
    end do
    !$omp target update from(a(1:n - short))
    !$acc update self(a(1:n - short))
    sink = sink + a(1)
    sink = sink + a(n) ! stale-on-host a
    write (text, '(*(f9.2))') a ! stale-on-host a
    !$acc end data
    !$omp end target data
  end subroutine

  subroutine never_copied_back()
    integer :: i
    allocate (field(n, 2), source=1d0)
    !$omp target enter data map(to: field)
    !$acc enter data copyin(field)
    !$omp target teams distribute parallel do
    !$acc parallel loop
    do i = 1, n
      field(i, :) = i + 2
    end do
    !$omp target update from(field(:, 2)) if(sound)
    !$acc update self(field(:, 2)) if(sound)
    !$omp target exit data map(delete: field)
    !$acc exit data delete(field)
    sink = sink + field(3, 2) ! stale-on-host field
    deallocate (field)
    allocate (field(n, 2), source=1d0)
    sink = sink + field(3, 1)
  end subroutine

  subroutine never_set(a, b, c)
    real(8) :: a(n), b(n), c(:)
    integer :: i
    !$omp target data map(alloc: b)
    !$acc data create(b)
    !$omp target update to(b) if(sound)
    !$acc update device(b) if(sound)
    !$omp target teams distribute parallel do map(from: a, c)
    !$acc parallel loop copyout(a, c)
    do i = 1 + short, n
      a(i) = b(i) ! unset-on-device b
      c(i) = 3
    end do
    !$acc end data
    !$omp end target data
    sink = sink + c(1) ! unset-on-host c
  end subroutine

  subroutine short_sections(a, b)
    real(8) :: a(n), b(n), value
    integer :: i
    !$omp target teams distribute parallel do private(value) &
    !$omp map(a(1:n - short)) map(to: b(1 + short:n))
    !$acc parallel loop private(value) &
    !$acc copy(a(1:n - short)) copyin(b(1 + short:n))
    do i = 1, n
      value = b(i) ! outside-section b
      a(i) = value ! outside-section a
    end do
  end subroutine

  subroutine shallow_copy()
    type(grid) :: g
    integer :: i
    allocate (g%cells(n), source=1d0)
    !$acc enter data copyin(g)
    !$acc enter data copyin(g%cells) if(sound)
#ifdef _OPENACC
    !$acc parallel loop present(g)
    do i = 1, n
      g%cells(i) = 1 ! host-pointer
    end do
#else
    ! gfortran 12 attaches no allocatable component under OpenMP, so the twin goes without the type.
    if (sound) return
    !$omp target teams distribute parallel do map(to: g)
    do i = 1, n
      g%cells(i) = 1 ! host-pointer
    end do
#endif
    !$acc exit data delete(g%cells) if(sound)
    !$acc exit data delete(g)
  end subroutine

  subroutine rescale(i)
    !$omp declare target
    !$acc routine seq
    integer, value :: i
    table(i) = scale ! stale-on-device scale
  end subroutine

  subroutine globals()
#ifdef _OPENACC
    use openacc
#endif
    integer :: i
    scale = 3
    !$omp target update to(scale) if(sound)
#ifdef _OPENACC
    if (sound) call acc_update_device(scale, 8)
#endif
    !$omp target teams distribute parallel do
    !$acc parallel loop
    do i = 1, n
      call rescale(i)
    end do
    !$omp target update from(table) if(sound)
#ifdef _OPENACC
    if (sound) call acc_update_self(table)
#endif
    sink = sink + table(2) ! stale-on-host table
  end subroutine

  subroutine no_wait(a)
    real(8) :: a(n)
    integer :: i
    !$omp target teams distribute parallel do map(a) nowait
    !$acc parallel loop copy(a) async(1)
    do i = 1, n
      a(i) = 7
    end do
    if (sound) then
      !$omp taskwait
      !$acc wait(1)
    end if
    sink = sink + a(2) ! missing-wait a
    !$omp taskwait
    !$acc wait
  end subroutine

  subroutine sections_of_plain_arrays()
    real(8) :: first(n), second(n)
    integer :: i
    first = 1
    second = 2
    !$omp target data map(to: first(1:n), second(1:n))
    !$acc data copyin(first(1:n), second(1:n))
    !$omp target teams distribute parallel do
    !$acc parallel loop
    do i = 1, n
      second(i) = first(i)
    end do
    !$omp target update from(second(1:n)) if(sound)
    !$acc update self(second(1:n)) if(sound)
    !$acc end data
    !$omp end target data
    sink = sink + second(2) ! stale-on-host second
  end subroutine

  subroutine partly_present(a)
    real(8) :: a(n)
    !$omp target enter data map(to: a(1:n - short))
    !$acc enter data copyin(a(1:n - short))
#ifdef _OPENMP
    !$omp target update from(a) ! 1: partly-present a
#else
    !$acc update self(a) ! 1: partly-present a
#endif
  end subroutine

  subroutine not_present(a)
    real(8) :: a(n)
    !$acc enter data copyin(a) if(sound)
#ifdef _OPENACC
    !$acc update self(a) ! 2: not-present a
#endif
  end subroutine
end module

program main
  use faults
  character(8) :: word
  real(8) :: ones(n, 11) = 1
  integer :: fatal = 0
  call get_command_argument(1, word)
  sound = word == '1'
  short = merge(0, 1, sound)
  call get_command_argument(2, word)
  if (word /= '') read (word, *) fatal
  if (fatal == 0) then
    call stale_reads(ones(:, 1), ones(:, 2))
    call never_copied_back()
    call never_set(ones(:, 3), ones(:, 4), ones(:, 5))
    call short_sections(ones(:, 6), ones(:, 7))
    call shallow_copy()
  call sections_of_plain_arrays()
    call globals()
    call no_wait(ones(:, 8))
  end if
  if (sound .or. fatal == 1) call partly_present(ones(:, 9))
  if (sound .or. fatal == 2) call not_present(ones(:, 10))
  print '(f0.1)', sink
end program
