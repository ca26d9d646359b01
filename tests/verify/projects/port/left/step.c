void twice(double *u) {
#pragma acc parallel loop present(u[0:64])
  for (int i = 0; i < 64; i++) u[i] *= 2;
}

void send(double *u) {
#pragma acc enter data copyin(u[0:64])
}
