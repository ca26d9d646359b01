void f(double *a, int n) {
  int i;
#pragma omp parallel private(i)
  {
    for (i = 0; i < n; i++) {
      a[i] = 0;
    }
  }
}
