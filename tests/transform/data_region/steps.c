/* Each function has one time loop. Its parallel loops are the kernels. */
#include <stdio.h>
#include <stdlib.h>
struct grid { int n; double *u, *v, *now, *next; };
void unseen(double *);
int MPI_Sendrecv(void *, int, int, int, int, void *, int, int, int, int, int, void *);
int MPI_Isend(void *, int, int, int, int, int, int *);

static void smooth(int n, const double *restrict from, double *restrict to) {
  for (int i = 1; i < n - 1; i++) to[i] = from[i - 1] + from[i + 1];
}

static void dump(int n, const double *a) {
  for (int i = 0; i < n; i++) printf("%f\n", a[i]);
}

void swaps(int n, int steps) {
  double *a = calloc(n, sizeof *a), *b = calloc(n, sizeof *b), *t;
  for (int step = 0; step < steps; step++) {
    smooth(n, a, b);
    t = a, a = b, b = t;
    if (step % 10 == 0)
      dump(n, a);
  }
}

static void advance(int m, double *restrict p, double *restrict q) {
  smooth(m, p, q);
  q[0] = q[m - 2];
  smooth(m, q, p);
}

void boundary_in_a_callee(int n, int steps) {
  double *a = calloc(n, sizeof *a), *b = calloc(n, sizeof *b);
  for (int step = 0; step < steps; step++) advance(n, a, b);
}

void members(struct grid *g, int steps) {
  for (int step = 0; step < steps; step++) smooth(g->n, g->u, g->v);
}

void members_swapped(struct grid *g, int steps) {
  for (int step = 0; step < steps; step++) {
    smooth(g->n, g->now, g->next);
    double *t = g->now;
    g->now = g->next;
    g->next = t;
  }
}

void another_name(int n, int steps) {
  double *a = calloc(n, sizeof *a), *b = calloc(n, sizeof *b), *shown = b + 1;
  for (int step = 0; step < steps; step++) {
    smooth(n, a, b);
    printf("%f\n", *shown);
  }
}

void tested_in_the_header(int n) {
  double *a = calloc(n, sizeof *a), *b = calloc(n, sizeof *b);
  while (b[1] < 1) smooth(n, a, b);
}

void exchanges(int n, int steps) {
  double *a = calloc(n, sizeof *a), *b = calloc(n, sizeof *b);
  for (int step = 0; step < steps; step++) {
    smooth(n, a, b);
    MPI_Sendrecv(b + 1, 1, 0, 0, 0, a, 1, 0, 0, 0, 0, 0);
  }
}

void does_not_wait(int n, int steps, int *request) {
  double *a = calloc(n, sizeof *a), *b = calloc(n, sizeof *b);
  for (int step = 0; step < steps; step++) {
    smooth(n, a, b);
    MPI_Isend(b, 1, 0, 0, 0, 0, request);
  }
}

void calls_unseen(int n, int steps, double *a, double *b) {
  for (int step = 0; step < steps; step++) {
    smooth(n, a, b);
    unseen(b);
  }
}

void returns(int n, int steps, double *a, double *b) {
  for (int step = 0; step < steps; step++) {
    smooth(n, a, b);
    if (step == n) return;
  }
}
