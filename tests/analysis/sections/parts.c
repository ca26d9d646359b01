#include <stdio.h>
#include <stdlib.h>

void two_ends(int n, double *a) { // parts: > a[1:1]; > a[n:1]; = a[0:1]; = a[n + 1:1]
  a[0] = a[n];
  a[n + 1] = a[1];
}

void halo_rows(int n, int m, double (*a)[m]) { // parts: > a[1:1][0:m]; > a[n:1][0:m]; = a[0:1][0:m]; = a[n + 1:1][0:m]
  for (int j = 0; j < m; j++) {
    a[0][j] = a[n][j];
    a[n + 1][j] = a[1][j];
  }
}

void flat_rows(int n, int m, double *a) { // parts: = a[0:m]; = a[m*n:m]
  for (int j = 0; j < m; j++) a[j] = a[n * m + j] = 0;
}

void neighbours(int n, double *a, double *b) { // parts: > a[0:(n > 0 ? n + 1 : 0)]; = b[0:n]
  for (int i = 0; i < n; i++) b[i] = a[i] + a[i + 1];
}

void own_values(int n, double *a) { // parts: = a[0:n]
  for (int i = 0; i < n; i++) {
    a[i] = i;
    a[i] *= 2;
  }
}

void every_other(int n, double *a) { // parts: < a[0:(n > 0 ? 2*n - 1 : 0)]
  for (int i = 0; i < n; i++) a[2 * i] = 0;
}

void by_data(int n, int *to, double *a, double *b) { // parts: > to[0:n]; <? a; <! b[0:n]
  for (int i = 0; i < n; i++) {
    a[to[i]] = 0;
    if (to[i] > 3) b[i] = 0;
  }
}

void leaves_early(int n, double *a) { // parts: = a[n:(n == 0 ? 1 : 0)]
  if (n) return;
  a[n] = 1;
}

void last_words(int bad, double *a) { // parts: > a[7:(bad != 0 ? 1 : 0)]
  if (bad) {
    printf("%f\n", a[7]);
    exit(1);
  }
}

void elsewhere(void);
void calls_elsewhere(double *a) { // parts: >? a; <? a
  a[0] = 1;
  elsewhere();
}

static void fill(int n, double *row) {
  for (int i = 0; i < n; i++) row[i] = 0;
}

struct mesh { int n; double *u; };
void through_calls(struct mesh *m, int k) { // parts: > m[0:1]; = m->u[k:m->n]
  fill(m->n, m->u + k);
}
