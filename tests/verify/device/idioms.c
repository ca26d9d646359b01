/* Sound ways to keep data on the device, in both models. Each must give the host's results. */
#include <stdio.h>
#include <stdlib.h>
#ifdef _OPENACC
#include <openacc.h>
#endif

enum { ROWS = 20, N = 300, LARGE = 1 << 18 };
struct cell { char kind; double mass; };

double large[LARGE];
const double weights[3] = {1, 2, 3};
#pragma omp declare target(large, weights)
#pragma acc declare copyin(large, weights)

/* Each row is mapped, and a small kernel puts its device address in the device's table. */
static void row_pointers(void) {
  double **rows = malloc(ROWS * sizeof *rows), total = 0;
#pragma omp target enter data map(alloc: rows[0:ROWS])
#pragma acc enter data create(rows[0:ROWS])
  for (int r = 0; r < ROWS; r++) {
    double *row = rows[r] = calloc(N, sizeof *row);
#pragma omp target enter data map(to: row[0:N])
#pragma acc enter data copyin(row[0:N])
#pragma omp target
#pragma acc serial present(rows[0:ROWS], row[0:N])
    rows[r] = row;
  }
#pragma omp target teams distribute parallel for collapse(2)
#pragma acc parallel loop collapse(2) present(rows[0:ROWS])
  for (int r = 0; r < ROWS; r++)
    for (int i = 0; i < N; i++) rows[r][i] += r + i;
  for (int r = 0; r < ROWS; r++) {
    double *row = rows[r];
#pragma omp target exit data map(from: row[0:N])
#pragma acc exit data copyout(row[0:N])
  }
#pragma omp target exit data map(delete: rows[0:ROWS])
#pragma acc exit data delete(rows[0:ROWS])
  for (int r = 0; r < ROWS; r++) total += rows[r][N - 1];
  printf("rows %g\n", total);
}

static void probe(double *at) {
#pragma omp target update from(at[0:1])
#pragma acc update self(at[0:1]) if_present
  printf("probe %g\n", *at);
}

static void swaps(void) {
  double *old = calloc(N, sizeof *old), *new = calloc(N, sizeof *new), absent = 4;
#pragma omp target data map(old[0:N], new[0:N])
#pragma acc data copy(old[0:N], new[0:N])
  for (int step = 0; step < 4; step++) {
#pragma omp target teams distribute parallel for map(to: old[0:N]) map(new[0:N])
#pragma acc parallel loop copyin(old[0:N]) copy(new[0:N])
    for (int i = 0; i < N; i++) new[i] = old[i] + weights[i % 3];
    double *held = old;
    old = new, new = held;
    probe(old + 5);
    probe(&absent);
  }
}

#pragma omp declare target
#pragma acc routine seq
static double bumped(double *through, int i) {
  double scratch[4 << 20];
  scratch[i] = through[i] += 1;
  return large[i] + scratch[i];
}
#pragma omp end declare target

/* A global is one array on the device, by its name and through a pointer. */
static void large_global(void) {
  double total = 0, *alias = large;
  for (int step = 0; step < 2; step++) {
#pragma omp target teams distribute parallel for reduction(+: total) map(total, alias[0:LARGE])
#pragma acc parallel loop reduction(+: total) present(alias[0:LARGE])
    for (int i = 0; i < LARGE; i += 1000) total += bumped(alias, i);
  }
  probe(large + 100000);
  printf("large %g\n", total);
}

static void padding(void) {
  struct cell cells[N], first;
#pragma omp target teams distribute parallel for map(from: cells)
#pragma acc parallel loop copyout(cells)
  for (int i = 0; i < N; i++) cells[i].kind = 1, cells[i].mass = i;
  first = cells[7];
  printf("cell %g\n", first.mass);
}

static void routines(void) {
  double *a = calloc(N, sizeof *a), *b = calloc(N, sizeof *b);
#pragma omp target enter data map(to: a[0:N]) map(alloc: b[0:N])
#ifdef _OPENACC
  acc_copyin(a, N * sizeof *a);
  acc_create(b, N * sizeof *b);
#endif
  a[1] = 6;
#pragma omp target update to(a[1:1])
#ifdef _OPENACC
  acc_update_device(a + 1, sizeof *a);
#endif
#pragma omp target teams distribute parallel for
#pragma acc parallel loop present(a[0:N], b[0:N])
  for (int i = 0; i < N; i++) b[i] = a[i] + 1;
  probe(b + 1);
}

/* Input gives the host's copy the values that it had, and those are no stale ones. */
static void read_again(void) {
  double pair[2] = {1, 2};
  short count[1] = {3};
#pragma omp target map(to: pair, count)
#pragma acc serial copyin(pair, count)
  pair[1] = count[0] = 9;
  sscanf("1 x% 7 2 3", "%lf %*[^]%]%% %*d %20lg %hd", pair, pair + 1, count);
  printf("input %g %d\n", pair[1], count[0]);
}

/* A rank chooses its GPU, of any maker. */
static void choose(void) {
#ifdef _OPENACC
  acc_set_device_num(3, acc_device_radeon);
  acc_init(acc_device_nvidia);
#endif
}

int main(void) {
  choose();
  read_again();
  row_pointers();
  swaps();
  large_global();
  padding();
  routines();
}
