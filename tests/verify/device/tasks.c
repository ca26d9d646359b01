/* Planted faults of OpenMP's deferred kernels, mended by an argument of 1, and sound idioms. */
#include <stdio.h>
#include <stdlib.h>

enum { N = 256, THREADS = 4 };
static int sound;
static double sink, a[N], b[N], rows[THREADS][N], weights[N] = {2};

double factor = 2;
#pragma omp declare target(factor)

static void in_a_team(void) {
#pragma omp parallel
#pragma omp single
  {
#pragma omp target map(from: a) nowait
    for (int i = 0; i < N; i++) a[i] = 1;
    if (sound) {
#pragma omp taskwait
    }
    sink += a[1]; // missing-wait a
  }
}

static void by_dependences(void) {
  double *named = sound ? a : rows[0];
#pragma omp target data map(a, b)
  {
#pragma omp target depend(out: a[0]) nowait
    for (int i = 0; i < N; i++) a[i] = 2;
#pragma omp target depend(in: named[0]) depend(out: b[0]) nowait
    for (int i = 0; i < N; i++)
      b[i] = a[i]; // missing-wait a
#pragma omp target depend(mutexinoutset: b[0]) nowait
    for (int i = 0; i < N; i++) b[i] += 1;
#pragma omp target update from(b) depend(in: b[0]) nowait
#pragma omp task depend(in: b[0])
    sink += b[1];
#pragma omp taskwait
  }
}

static void fill(double *row) {
#pragma omp target map(row[0:N]) map(to: weights) nowait
  for (int i = 0; i < N; i++) row[i] += weights[0];
}

/* Each of these constructs ends with a wait that no line spells. */
static void implied_waits(void) {
#pragma omp parallel for num_threads(THREADS)
  for (int t = 0; t < THREADS; t++) fill(rows[t]);
#pragma omp parallel for num_threads(THREADS) schedule(dynamic)
  for (int t = 0; t < THREADS; t++) rows[t][0]++, fill(rows[t]);
#pragma omp parallel num_threads(THREADS)
  {
#pragma omp for schedule(guided)
    for (int t = 0; t < THREADS; t++) rows[t][0]++, fill(rows[t]);
#pragma omp sections
    {
      rows[1][0]++, fill(rows[1]);
    }
#pragma omp single
    {
#pragma omp taskloop
      for (int t = 0; t < THREADS; t++) rows[t][0]++, fill(rows[t]);
      sink += rows[1][0];
    }
  }
}

/* The host's threads keep their value of a global while another's kernel has the device's. */
static void global_on_threads(void) {
  double total = 0;
  factor = 3;
#pragma omp parallel for num_threads(THREADS) reduction(+: total)
  for (int t = 0; t < THREADS; t++)
    for (int step = 0; step < 100; step++) {
      double *row = rows[t];
#pragma omp target map(row[0:N])
      for (int i = 0; i < 20 * N; i++) row[i % N] += 1;
      for (int i = 0; i < 20000; i++) total += *(volatile double *)&factor;
    }
  printf("%.0f\n", total);
}

int main(int count, char **words) {
  sound = atoi(words[1]);
  in_a_team();
  by_dependences();
  implied_waits();
  global_on_threads();
  printf("%g\n", sink);
}
