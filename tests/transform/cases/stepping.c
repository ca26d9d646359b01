/* A time loop whose host code reads and writes what the kernels do. */
#include <stdio.h>
#include <stdlib.h>

static void relax(int n, const double *restrict from, double *restrict to)
{
    for (int i = 1; i < n - 1; i++) /* all: patched */
        to[i] = (from[i - 1] + from[i + 1]) / 2;
}

static void sweep(int n, double *u)
{
    for (int i = 1; i < n; i++) /* all: refused "`serial`" */
        u[i] += u[i - 1] > 4;
}

int main(int argc, char **argv)
{
    const int n = 64 * argc;
    double *u = calloc(n, sizeof *u), *v = calloc(n, sizeof *v);
    for (int step = 0; step < 6; step++) { /* openmp-target: gets "omp target data"; openacc: gets "acc data" */
        u[0] = 64 * step;
        relax(n, u, v);
        relax(n, v, u);
        if (step % 2)
            sweep(n, u);
        for (int i = 0; i < n; i++) /* all: patched */
            v[i] += u[i];
        if (step > 1) printf("%.17g\n", v[2]);
    }
    printf("%.17g %.17g\n", u[3], v[5]);
    free(u), free(v);
}
