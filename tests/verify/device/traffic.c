/* Each step copies `fixed` in though it never changes, and `work` out though nothing reads it. */
#include <stdio.h>

enum { N = 1000, STEPS = 10 };
static double fixed[N], work[N], state[N];

int main(void) {
  for (int i = 0; i < N; i++) fixed[i] = i;
#pragma omp target data map(state)
#pragma acc data copy(state)
  for (int step = 1; step <= STEPS; step++) {
#pragma omp target teams distribute parallel for map(to: fixed) map(from: work)
#pragma acc parallel loop copyin(fixed) copyout(work)
    for (int i = 0; i < N; i++) state[i] += work[i] = fixed[i] * step;
  }
  printf("%g\n", state[2]);
}
