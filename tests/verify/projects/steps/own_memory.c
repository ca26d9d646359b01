#include <omp.h>
#include <stdio.h>

double a[64] = {1};

int main(void) {
  int device = 3 % omp_get_num_devices();
  double *own = omp_target_alloc(sizeof a, device);
  omp_target_associate_ptr(a, own, sizeof a, 0, device);
#pragma omp target update to(a)
#pragma omp target
  a[0] += 4;
  omp_target_memcpy(a, own, sizeof a, 0, 0, omp_get_initial_device(), device);
  printf("%g\n", a[0]);
}
