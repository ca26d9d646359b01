/* A mark `=> NAME` says that a kernel of that name is tied to its line. */
void sweep(int n, float *x) { /* => sweep$_omp_fn$0 sweep$_omp_fn$9 sweep_900_gpu */
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    x[i] = 0;
#pragma omp target teams distribute parallel for \
    map(x[:n])
  /* A comment does not part
     a directive from its loop. */
  for (int i = 0; i < n; i++) /* => sweep$_omp_fn$1 sweep._omp_fn.1 sweep_6_gpu sweep_10_gpu__red */
    x[i] = 1;
#pragma omp target data map(x[:n])
#pragma omp target
#pragma omp teams
#pragma omp distribute parallel for
  for (int i = 0; i < n; i++) /* => sweep$_omp_fn$3 nvkernel_sweep_F1L13_2 sweep$ck_L13_2 */
    x[i] = 2;
#pragma omp target /* => sweep$_omp_fn$5 __omp_offloading_34_5c4ed40b_sweep_l18 */
  x[0] = 3;
  for (int i = 0; i < n; i++)
    x[i] = 4;
}

static void either(int n, float *x) { /* => either$_omp_fn$0 */
#ifdef _OPENACC
#pragma acc parallel loop
#endif
  for (int i = 0; i < n; i++) /* => _9regions_c_either_26_gpu */
    x[i] = 0;
#ifndef _OPENACC
#pragma omp target
#endif
  for (int i = 0; i < n; i++)
    x[i] = 1;
}

void codelet(int steps, int n, float *restrict x, float *restrict y) { /* => hmpp_codelet__codelet_loop2_ */
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++) /* => hmpp_codelet__codelet_loop0_ */
      x[i] += y[i];
    for (int i = 1; i < n; i++) /* => __hmpp_codelet__codelet_loop1_ */
      y[i] = x[i - 1];
  }
  either(n, x);
}

static void twice(void) {}
