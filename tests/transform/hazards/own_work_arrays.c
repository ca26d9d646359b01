// Loops that only their authors know to be parallel, as each thread has its own work array.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
enum { ROWS = 400, M = 50 };
static double a[ROWS * M], b[ROWS * M], kept[M];
#pragma omp threadprivate(kept)
static int order[M];

#define ROW(w) \
  for (int i = 0; i < M; i++) \
    w[order[i]] = exp(-a[j * M + i]); \
  for (int i = 0; i < M; i++) \
    b[j * M + i] += w[i]

static void with_local(void)
{
  double local[M];
#pragma omp for
  for (int j = 0; j < ROWS; j++) {
    ROW(local);
  }
}

static void with_argument(double *passed)
{
#pragma omp for
  for (int j = 0; j < ROWS; j++) {
    ROW(passed);
  }
}

int main(void)
{
  double callers[M], sum = 0;
  for (int i = 0; i < M; i++)
    order[i] = M - 1 - i;
  for (int t = 0; t < 3; t++) {
    for (int i = 0; i < ROWS * M; i++)
      a[i] = sqrt(b[i] + i % 7);
#pragma omp parallel
    {
      double declared[M];
#pragma omp for
      for (int j = 0; j < ROWS; j++) {
        ROW(declared);
      }
    }
#pragma omp parallel
    with_local();
#pragma omp parallel private(callers)
    with_argument(callers);
#pragma omp parallel
    {
      double *allocated = malloc(M * sizeof *allocated);
#pragma omp for
      for (int j = 0; j < ROWS; j++) {
        ROW(allocated);
      }
      free(allocated);
    }
#pragma omp parallel for
    for (int j = 0; j < ROWS; j++) {
      ROW(kept);
    }
#pragma omp parallel
    {
      double prepared[M];
      for (int i = 0; i < M; i++)
        prepared[i] = t;
#pragma omp for
      for (int j = 0; j < ROWS; j++) {
        prepared[order[j % M]] = t;
        b[j] += prepared[j % M];
      }
    }
  }
  for (int i = 0; i < ROWS * M; i++)
    sum = 0.5 * sum + b[i];
  printf("%.12g %.12g\n", sum, b[9]);
}
