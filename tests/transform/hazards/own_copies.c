// Parallel regions that would do something else without their threads' copies of variables.
#include <math.h>
#include <stdio.h>
enum { N = 4000 };
static double a[N];

static void grow(double *rate) { *rate *= 1.1; }

int main(void)
{
  double total = 1, rate = 2, passed = 2, sum = 0;
  for (int step = 0; step < 5; step++) {
#pragma omp parallel reduction(+ : sum)
#pragma omp for
    for (int i = 0; i < N; i++) {
      a[i] = sqrt(a[i] + i) + exp(-a[i]);
      sum += a[i];
    }
#pragma omp parallel reduction(+ : total)
    {
      double part = 0;
#pragma omp for nowait
      for (int i = 0; i < N; i++) // stays: more with `total`
        part += sqrt(a[i]);
      total = part;
    }
#pragma omp parallel firstprivate(rate)
    {
      rate *= 1.1;
#pragma omp for
      for (int i = 0; i < N; i++) // stays: the value that `rate` has
        a[i] += rate;
    }
#pragma omp parallel firstprivate(passed)
    {
      grow(&passed);
#pragma omp for
      for (int i = 0; i < N; i++) // stays: the value that `passed` has
        a[i] += passed;
    }
    int k = 77;
#pragma omp parallel for
    for (k = 0; k < N; k++) // stays: the value that `k` has
      a[k] += 1;
    total += k;
#pragma omp parallel
    {
      double own = 1;
#pragma omp for
      for (int i = 0; i < N; i++) // stays: `omp task`
        a[i] += 2;
#pragma omp single
      {
#pragma omp task
        own += 1;
#pragma omp taskwait
        total += own;
      }
    }
  }
  printf("%.12g %.12g %.12g\n", total, sum, a[9]);
}
