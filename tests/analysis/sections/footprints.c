/* A mark lists the loop's arrays: the direction, then the clause, or `?` and the name if there is
   none. A `!` after the direction says that the clause rests on an assumption. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define N 100
#define M 60
struct csr { int n; int *rowptr, *col; double *val; };
struct body { double x, v; };
double field[N], weights[8];
static double at(const double *a, int n, int i, int j) { return a[i * n + j]; }
static double weight(int i) { return weights[i % 8]; }
void unseen(double *);

void triad(int n, double s, double *a, const double *b, const double *c) {
  for (int i = 0; i < n; i++) // maps: in b[0:n]; in c[0:n]; out a[0:n] // work: 2/24
    a[i] = b[i] + s * c[i];
}

float dot(size_t n, const float *x, const float *y) {
  float s = 0;
  for (size_t i = 0; i < n; i++) // maps: in x[0:n]; in y[0:n] // work: 2/8
    s += x[i] * y[i];
  return s;
}

void stencil(int n, double a[n][n], double b[n][n]) {
  for (int i = 1; i < n - 1; i++) // maps: in a[0:(n > 2 ? n : 0)][0:n]; inout b[1:(n > 2 ? n - 2 : 0)][0:n] // work: 5/16
    for (int j = 1; j < n - 1; j++)
      b[i][j] = 0.2 * (a[i][j] + a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1]);
}

void product(int n, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++) // maps: in a[0:n*n]; in b[0:n*n]; out c[0:n*n] // work: 2/16
    for (int j = 0; j < n; j++) {
      c[i * n + j] = 0;
      for (int k = 0; k < n; k++)
        c[i * n + j] += at(a, n, i, k) * b[k * n + j];
    }
}

void padded(int m, int n, int lda, double *a) {
  for (int i = 0; i < m; i++) // maps: inout a[0:(n > 0 && m > 0 ? m*lda + n - lda : 0)]
    for (int j = 0; j < n; j++)
      a[i * lda + j] = 0;
}

void spmv(const struct csr *m, const double *x, double *y) {
  for (int i = 0; i < m->n; i++) { // maps: in m[0:1]; in m->rowptr[0:(m->n > 0 ? m->n + 1 : 0)]; in m->val[m->rowptr[0]:m->rowptr[m->n] - m->rowptr[0]]; in m->col[m->rowptr[0]:m->rowptr[m->n] - m->rowptr[0]]; in ? x; out y[0:m->n] // work: 2/12
    double s = 0;
    for (int k = m->rowptr[i]; k < m->rowptr[i + 1]; k++)
      s += m->val[k] * x[m->col[k]];
    y[i] = s;
  }
}

void gather(int n, int m, const int *from, double *y) {
  double *x = calloc(m, sizeof *x);
  for (int i = 0; i < n; i++) // maps: in from[0:n]; in x[0:m]; out y[0:n] // work: 0/20
    y[i] = x[from[i]];
  free(x);
}

void gather_after_a_change(int n, int m, const int *from, double *y) {
  double *x = calloc(m, sizeof *x);
  m *= 2;
  for (int i = 0; i < n; i++) // maps: in from[0:n]; in ? x; out y[0:n]
    y[i] = x[from[i]];
}

void gather_declared(int n, int m, const int from[n], const double x[m], double y[n]) {
  for (int i = 0; i < n; i++) // maps: in from[0:n]; in x[0:m]; out y[0:n]
    y[i] = x[from[i]];
}

static void scatter(int n, int size, const int *to, double *y) {
  for (int i = 0; i < n; i++) // maps: in to[0:n]; inout y[0:2*size]
    y[to[i]] = 1;
}

void scatters(int m, const int *to) {
  double *y = malloc(2 * m * sizeof(double));
  scatter(10, m, to, y);
}

static void permute(const struct csr *m, const double *x, double *y) {
  for (int i = 0; i < m->n; i++) // maps: in m[0:1]; in m->col[0:m->n]; in x[0:m->n]; out y[0:m->n]
    y[i] = x[m->col[i]];
}

void permutes(int n, int *col, double *y) {
  struct csr m;
  double *x = NULL;
  m.n = n;
  m.col = col;
  x = calloc(n, sizeof(double));
  permute(&m, x, y);
}

void inner_constant(int n, double *a) {
  for (int i = 0; i < n; i++) { // maps: out a[0:16*n]
    const int width = 16;
    for (int j = 0; j < width; j++)
      a[i * width + j] = 0;
  }
}

#define THRICE(s) s; s; s
void squares(int n, unsigned long m, double *a, double *b) {
  for (int i = 0; i < n; i++) { // maps: inout ? a; inout ? b
    unsigned long x = i + m, y = m;
    THRICE(THRICE(THRICE(x = x * x + n; y = y * y + n)));
    a[x] = b[y + i] = i;
  }
}

void guarded(int n, const double *a, double *b) {
  for (int i = 0; i < n; i++) // maps: in a[0:n]; out b[0:n]
    b[i] = a[i] + (i > 0 ? a[i - 1] : 0) + (i + 1 < n ? a[i + 1] : 0);
}

void periodic(int n, const double *a, double *b) {
  for (int i = 0; i < n; i++) // maps: in a[0:n]; out b[0:n] // work: 1/16
    b[i] = a[(i + 1) % n] + a[i];
}

void masked(int n, const double *a, double *b, double *c) {
  for (int i = 0; i < n; i++) // maps: in a[0:n]; inout! b[0:n]; out c[0:n]
    if (a[i] > 0)
      b[i] = c[i] = 1;
    else
      c[i] = 2;
}

void optional(int n, int wanted, double *b) {
  for (int i = 0; i < n; i++) // maps: out b[0:(wanted != 0 ? n : 0)]
    if (wanted)
      b[i] = 0;
}

void triangle(int n, const double *x, double (*a)[M]) {
  for (int i = 0; i < n; i++) // maps: in x[0:(n > 1 ? n - 1 : 0)]; inout a[1:(n > 1 ? n - 1 : 0)][:]
    for (int j = 0; j < i; j++)
      a[i][j] = x[j];
}

void through_a_pointer(double (*a)[N][M]) {
  for (int i = 0; i < N; i++) // maps: out a[0:1][:][:]
    for (int j = 0; j < M; j++)
      (*a)[i][j] = 0;
}

void by_macros(const double *a, double *b) {
  for (int i = 1; i < N - 1; i++) // maps: in a[0:N*M]; out b[M:N*M - 2*M]
    for (int j = 0; j < M; j++)
      b[i * M + j] = a[(i - 1) * M + j] + a[(i + 1) * M + j];
}

void divides(int n, int m, double *a) {
  for (int i = 0; i < n; i++) // maps: inout a[0:(n > 0 && m/n > 0 ? m/n : 0)]
    for (int j = 0; j < m / n; j++)
      a[j] += 1;
}

void every_other(int n, double *a, double *b) {
  for (int i = 0; i < n; i++) { // maps: inout a[0:(n > 0 ? 2*n - 1 : 0)]; out b[0:2*n] // work: 0/24
    a[2 * i] = 0;
    b[2 * i] = b[2 * i + 1] = 0;
  }
}

void globals(void) {
  for (int i = 0; i < N; i++) // maps: in weights; out field[0:N]
    field[i] = exp(weight(i));
}

void records(int n, struct body *p) {
  for (int i = 0; i < n; i++) // maps: inout p[0:n] // work: 0/8
    p[i].x = 0;
}

void rows(int n, int m, double **a) {
  for (int i = 0; i < n; i++) // maps: in a[0:(m > 0 ? n : 0)]; inout ? a[]
    for (int j = 0; j < m; j++)
      a[i][j] = 0;
}

void two_names(int n, double *a) {
  double *p = a;
  for (int i = 0; i < n; i++) // maps: inout! a[0:n]; inout! p[0:n]
    p[i] = 2 * a[i];
}

void moved_on(int n, double *a) {
  a += 5;
  n -= 5;
  for (int i = n - 1; i >= 0; i--) // maps: out a[0:(n > 0 ? n : 0)]
    a[i] = 0;
}

void copies(int n, int m, double *a, const double *b) {
  for (int i = 0; i < n; i++) // maps: in b[0:(n > 0 ? m : 0)]; out a[0:(long)n*m]
    memcpy(a + i * m, b, m * sizeof *b);
}

void escapes(int n, double *a, double *b) {
  for (int i = 0; i < n; i++) { // maps: inout a[0:n]; inout ? b; gap
    a[i] = 0;
    unseen(b);
  }
}

int printf(const char *, ...);
void dump(int n, const char *format, const double *a) {
  for (int i = 0; i < n; i++)
    printf(format, a[i]);
}
