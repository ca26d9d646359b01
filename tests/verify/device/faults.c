/* Planted data faults, in both models. With a first argument of 1, each is mended.
 * A second argument chooses one of those that end the program. */
#include <stdio.h>
#include <stdlib.h>

enum { N = 512 };
struct grid { int n; double *cells; };
static int sound;
static double sink;

double table[N], scale = 2;
#pragma omp declare target(table, scale)
#pragma acc declare copyin(table, scale)

static double *ones(void) {
  double *made = malloc(N * sizeof *made);
  for (int i = 0; i < N; i++) made[i] = 1;
  return made;
}

static void stale_reads(double *a, double *b, FILE *file) {
#pragma omp target data map(to: a[0:N], b[0:N])
#pragma acc data copyin(a[0:N], b[0:N])
  {
    b[7] = 5;
#pragma omp target update to(b[7:1]) if(sound)
#pragma acc update device(b[7:1]) if(sound)
#pragma omp target teams distribute parallel for
#pragma acc parallel loop present(a[0:N], b[0:N])
    for (int i = 0; i < N; i++)
      a[i] += b[i]; // stale-on-device b
#pragma omp target update from(a[0:N - !sound])
#pragma acc update self(a[0:N - !sound])
    sink += a[0];
    sink += a[N - 1]; // stale-on-host a
    fwrite(a, sizeof *a, N, file); // stale-on-host a
  }
}

static void never_copied_back(double *a) {
#pragma omp target enter data map(to: a[0:N])
#pragma acc enter data copyin(a[0:N])
#pragma omp target teams distribute parallel for
#pragma acc parallel loop present(a[0:N])
  for (int i = 0; i < N; i++) a[i] = i + 2;
#pragma omp target update from(a[0:N]) if(sound)
#pragma acc update self(a[0:N]) if(sound)
#pragma omp target exit data map(delete: a[0:N])
#pragma acc exit data delete(a[0:N])
  sink += a[3]; // stale-on-host a
}

static void host_write_overwritten(double *a) {
#pragma omp target data map(tofrom: a[0:N])
#pragma acc data copy(a[0:N])
  {
    a[3] = 9;
#pragma omp target update to(a[0:N]) if(sound)
#pragma acc update device(a[0:N]) if(sound)
  }
  sink += a[3]; // stale-on-host a
}

static void written_by_a_library(double *a) {
  double total = 0;
#pragma omp target data map(to: a[0:N])
#pragma acc data copyin(a[0:N])
  {
    sscanf("4", "%lf", &a[2]);
#pragma omp target update to(a[0:N]) if(sound)
#pragma acc update device(a[0:N]) if(sound)
#pragma omp target teams distribute parallel for reduction(+: total) map(total)
#pragma acc parallel loop reduction(+: total) present(a[0:N])
    for (int i = 0; i < N; i++)
      total += a[i]; // stale-on-device a
  }
  sink += total;
}

static void never_set(double *a, double *b, double *c) {
#pragma omp target data map(alloc: b[0:N])
#pragma acc data create(b[0:N])
  {
#pragma omp target update to(b[0:N]) if(sound)
#pragma acc update device(b[0:N]) if(sound)
    int first = !sound;
#pragma omp target teams distribute parallel for map(from: a[0:N], c[0:N])
#pragma acc parallel loop copyout(a[0:N], c[0:N]) present(b[0:N])
    for (int i = first; i < N; i++) {
      a[i] = b[i]; // unset-on-device b
      c[i] = 3;
    }
  }
  sink += c[0]; // unset-on-host c
}

static void short_sections(double *a, double *b) {
  int first = !sound;
#pragma omp target teams distribute parallel for map(a[0:N - first]) map(to: b[first:N - first])
#pragma acc parallel loop copy(a[0:N - first]) copyin(b[first:N - first])
  for (int i = 0; i < N; i++) {
    double value = b[i]; // outside-section b
    a[i] = value; // outside-section a
  }
}

static void shallow_copy(double *a) {
  struct grid g = {N, a};
#pragma omp target enter data map(to: g)
#pragma acc enter data copyin(g)
#pragma omp target enter data map(to: g.cells[0:N]) if(sound)
#pragma acc enter data copyin(g.cells[0:N]) if(sound)
#pragma omp target teams distribute parallel for map(to: g)
#pragma acc parallel loop present(g)
  for (int i = 0; i < N; i++)
    g.cells[i] = 1; // host-pointer
#pragma omp target exit data map(delete: g.cells[0:N]) if(sound)
#pragma acc exit data delete(g.cells[0:N]) if(sound)
#pragma omp target exit data map(delete: g)
#pragma acc exit data delete(g)
}

#pragma omp declare target
#pragma acc routine seq
static void rescale(int i) {
  table[i] = scale; // stale-on-device scale
}
#pragma omp end declare target

static void globals(void) {
  scale = 3;
#pragma omp target update to(scale) if(sound)
#ifdef _OPENACC
  void acc_update_device(void *, size_t);
  if (sound) acc_update_device(&scale, sizeof scale);
#endif
#pragma omp target teams distribute parallel for
#pragma acc parallel loop
  for (int i = 0; i < N; i++) rescale(i);
#pragma omp target update from(table[0:N]) if(sound)
#pragma acc update self(table[0:N]) if(sound)
  sink += table[1]; // stale-on-host table
}

static void no_wait(double *a) {
#pragma omp target teams distribute parallel for map(a[0:N]) nowait
#pragma acc parallel loop copy(a[0:N]) async(1)
  for (int i = 0; i < N; i++) a[i] = 7;
  if (sound) {
#pragma omp taskwait
#pragma acc wait(1)
  }
  sink += a[1]; // missing-wait a
#pragma omp taskwait
#pragma acc wait
}

static void unordered_kernels(double *a, double *b) {
#pragma omp target data map(a[0:N], b[0:N])
#pragma acc data copy(a[0:N], b[0:N])
  {
#pragma omp target teams distribute parallel for nowait
#pragma acc parallel loop present(a[0:N]) async(1)
    for (int i = 0; i < N; i++) a[i] = 7;
    if (sound) {
#pragma omp taskwait
#pragma acc wait(1) async(2)
    }
#pragma omp target teams distribute parallel for nowait
#pragma acc parallel loop present(a[0:N], b[0:N]) async(2)
    for (int i = 0; i < N; i++)
      b[i] = a[i]; // missing-wait a
#pragma omp taskwait
#pragma acc wait
  }
  sink += b[1];
}

static void overwritten_on_the_stack(void) {
  double local[N] = {1};
#pragma omp target data map(alloc: local)
#pragma acc data create(local)
  {
#pragma omp target update to(local) nowait
#pragma acc update device(local) async(1)
    if (sound) {
#pragma omp taskwait
#pragma acc wait
    }
    *(volatile double *)local = 2; // missing-wait local
#pragma omp taskwait
#pragma acc wait
  }
}

static void partly_present(double *a) {
#pragma omp target enter data map(to: a[0:N - !sound])
#pragma acc enter data copyin(a[0:N - !sound])
#ifdef _OPENMP
#pragma omp target update from(a[0:N]) // 1: partly-present a
#else
#pragma acc update self(a[0:N]) // 1: partly-present a
#endif
}

static void not_present(double *a) {
#pragma omp target enter data map(to: a[0:N]) if(sound)
#pragma acc enter data copyin(a[0:N]) if(sound)
#ifdef _OPENMP
#pragma omp target teams distribute parallel for num_threads(1)
  for (int i = 0; i < N; i++) a[i] = 0; // 2: null-pointer a
#else
#pragma acc parallel loop present(a[0:N]) // 2: not-present a
  for (int i = 0; i < N; i++) a[i] = 0;
#endif
}

int main(int count, char **words) {
  int fatal = count > 2 ? atoi(words[2]) : 0;
  sound = atoi(words[1]);
  if (!fatal) {
    stale_reads(ones(), ones(), tmpfile());
    never_copied_back(ones());
    host_write_overwritten(ones());
    written_by_a_library(ones());
    never_set(ones(), ones(), ones());
    short_sections(ones(), ones());
    shallow_copy(ones());
    globals();
    no_wait(ones());
    unordered_kernels(ones(), ones());
    overwritten_on_the_stack();
  }
  if (sound || fatal == 1) partly_present(ones());
  if (sound || fatal == 2) not_present(ones());
  printf("%g\n", sink);
}
