/* What a device has to be given. Every array is as small as it may be. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "callees.h"

struct grid { int n; double weight[2]; double *u, *v; };

static double scale = 2, pointed_at = 1;
static const double table[3] = {1, 2, 4};

static double *made(int n)
{
    double *array = malloc(n * sizeof *array);
    for (int i = 0; i < n; i++)
        array[i] = i % 17;
    return array;
}

static void show(const char *name, int n, const double *array)
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += array[i] * (i + 1);
    printf("%s %.17g\n", name, sum);
}

static double scaled(double x) { return x * scale; }
static double looked_up(int i) { return table[i % 3] + scaled(1); }
static double exposed(double x) { return x * pointed_at; }

static void sections(int n, double *restrict to, const double *restrict from)
{
    for (int i = 1; i < n - 1; i++) /* openmp-target: patched "map(from: to[1:"; openacc: patched "copyout(to[1:"; all: patched */
        to[i] = from[i - 1] + from[i + 1];
    show("stencil", n, to);
    for (int i = 0; i < n; i++) /* openmp-target: patched "map(tofrom: to["; all: patched */
        if (from[i] > 8) to[i] = 0;
    show("masked", n, to);
    for (int i = 0; i < n; i += 2) /* openmp-target: patched "map(tofrom: to["; all: any */
        to[i] = 3;
    show("strided", n, to);
    for (int i = 0; i < n; i++) /* all: any */
        if (i + 1 < n) to[i] += from[i + 1];
    show("guarded", n, to);
    for (int i = 0; i < n; i++) /* openmp: patched; all: any */
        to[i] += from[(int)from[i] % n];
    show("gathered", n, to);
}

static void flat(int n, int m, double *restrict to)
{
    for (int i = 0; i < n; i++) /* all: patched */
        for (int j = 0; j < m; j++)
            to[i * m + j] += i - j;
    show("flat", n * m, to);
}

static void members(struct grid *g, struct grid h)
{
    for (int i = 0; i < g->n; i++) /* hmpp: refused ""; all: patched */
        g->u[i] = g->weight[0] * g->v[i] + g->weight[1] * g->n;
    show("pointer", g->n, g->u);
    for (int i = 0; i < h.n; i++) /* hmpp: refused ""; all: patched */
        h.v[i] += h.weight[1] * h.u[i];
    show("value", h.n, h.v);
}

static void rows(int n, double **table)
{
    for (int i = 0; i < n; i++) /* openmp: any; all: refused "" */
        for (int j = 0; j < n; j++)
            table[i][j] += 1;
    for (int j = 0; j < n; j++) /* openmp: patched; all: refused "`table[0]`" */
        table[0][j] += 1;
}

static void addresses(int n, double *restrict block, double **restrict starts, const void *flag)
{
    for (int i = 0; i < n; i++) /* openmp: patched; all: refused "an address" */
        starts[i] = &block[i];
    for (int i = 0; i < n; i++) /* openmp: patched; all: refused "an address" */
        block[i] += flag ? 1 : 2;
    show("addresses", n, n ? starts[0] : block);
}

static void calls(int n, double *restrict to)
{
    for (int i = 0; i < n; i++) /* openmp: patched; hmpp: refused "another file"; all: patched */
        to[i] = smooth(to[i]) + fabs(to[i]) + twice(i);
    show("other file", n, to);
    scale += 1;
    for (int i = 0; i < n; i++) /* hmpp: refused "the global"; all: patched */
        to[i] += looked_up(i);
    scale += 1;
    for (int i = 0; i < n; i++) /* all: patched */
        to[i] += scale;
    show("globals", n, to);
    double *pointer = &pointed_at;
    *pointer += 1;
    for (int i = 0; i < n; i++) /* hmpp: refused "the global `pointed_at`"; all: patched */
        to[i] += exposed(i);
    for (int i = 0; i < n; i++) /* openmp: patched; all: refused "`memset`" */
        memset(&to[i], 0, sizeof *to);
}

static void fill(int n, double row[n])
{
    for (int j = 0; j < n; j++) /* all: left "inside the patched loop" */
        row[j] += j;
}

static void upper(int n, double square[n][n])
{
    for (int k = n - 1; k >= 0; k--)
        for (int j = k + 1; j < n; j++) /* all: patched */
            square[k][j] = j;
    show("upper", n * n, square[0]);
}

static void nested(int n, double square[n][n])
{
    for (int i = 0; i < n; i++) /* hmpp: patched "size={n, n}"; all: patched */
        fill(n, square[i]);
    show("nested", n * n, square[0]);
}

int main(int argc, char **argv)
{
    for (int n = 40 * argc; n >= 0; n -= 20) {
        double *u = made(n), *v = made(n), *square = made(n * n);
        struct grid g = {n, {2, 3}, u, v};
        sections(n, u, v);
        flat(n, n, square);
        members(&g, g);
        rows(n > 0, &square);
        addresses(n, u, (double *[40]){0}, argv);
        calls(n, u);
        if (n) {
            nested(n, (double (*)[n])square);
            upper(n, (double (*)[n])square);
        }
        free(u), free(v), free(square);
    }
}
