void shift(double *v) {
#pragma acc parallel loop present(v[0:64])
  for (int i = 0; i < 64; i++) v[i] += 1;
}

void fetch(double *v) {
#pragma acc exit data copyout(v[0:64])
}
