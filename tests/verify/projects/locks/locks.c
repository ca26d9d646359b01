#include <omp.h>
#include <stdio.h>

static omp_lock_t left, right;

int main(void) {
  int sums[2] = {0, 0};
  omp_init_lock(&left);
  omp_init_lock(&right);
  for (int pass = 0; pass < 2; pass++)
    for (int i = 0; i < 8; i++) {
      omp_set_lock(pass ? &left : &right);
      omp_set_lock(pass ? &right : &left);
      sums[pass] += i;
      omp_unset_lock(&left);
      omp_unset_lock(&right);
    }
  printf("%d %d\n", sums[0], sums[1]);
  return 0;
}
