! A mark `=> NAME` says that a kernel of that name is tied to its line.
module heat
  private
  public relax
contains
  subroutine relax(x)
    real x(9)
    !$omp target teams distribute &
    !$omp& parallel do
    do i = 1, 9 ! => __heat_MOD_relax$_omp_fn$0 __omp_offloading_32_6b6b__QMheatPrelax_l8 nvkernel_heat_relax__F1L8_2_
      x(i) = 1
    end do
    !$OMP TARGET
    do i = 1, 9 ! => __heat_MOD_relax$_omp_fn$2 heat_relax_13_gpu relax$heat_$ck_L13_1_cce$noloop$form
      x(i) = 2
    end do
    !$omp end target
    call inner
    call hidden(x)
  contains
    subroutine inner
      !$acc parallel loop
      do i = 1, 9 ! => inner$0$_omp_fn$0 heat_relax_inner_22_gpu __omp_offloading_1_2__QMheatFrelaxPinner_l22
        x(i) = 3
      end do
    end subroutine
  end subroutine

  subroutine hidden(x)
    real x(9)
    !$acc kernels
    x = 4 ! => __heat_MOD_hidden$_omp_fn$0 heat_hidden_32_gpu
    !$acc end kernels
  end subroutine
end module

subroutine axpy(x)
  real x(9)
  !$acc parallel loop
  do i = 1, 9 ! => axpy_$_omp_fn$0 axpy_$ck_L39_1 axpy_39_gpu __omp_offloading_1_2_axpy__l39 __omp_offloading_1_2__QPaxpy_l39
    x(i) = 5
  end do
end

program plate
  real x(9)
  call fill
  !$acc parallel loop
  do i = 1, 9 ! => MAIN__$_omp_fn$0 __omp_offloading_32_6b6b__QQmain_l48 plate_48_gpu nvkernel_MAIN__F1L48_2_ plate_$ck_L48_1
    x(i) = 6
  end do
contains
  subroutine fill
    !$acc parallel loop
    do i = 1, 9 ! => plate_fill_54_gpu __omp_offloading_1_2__QFPfill_l54
      x(i) = 7
    end do
  end subroutine
end
