namespace grid {
void clear(int n, float *x) {
#pragma omp target teams distribute parallel for // => __omp_offloading_1_2__ZN4grid5clearEiPf_l3
  for (int i = 0; i < n; i++)
    x[i] = 0;
}
}
