/* What threads have their own copies of, and what is left after the loop. */
#include <stdio.h>
#include <stdlib.h>

#define N 300

struct total { int n; double sum; };

static double x[N], y[2 * N + 9];

static void show(const char *name, double value)
{
    double sum = 0;
    for (int i = 0; i < N; i++)
        sum += x[i] * (i + 1) + y[i] * (i + 2) + y[N + i] * (i + 5);
    printf("%s %.17g %.17g\n", name, value, sum);
}

static void last_values(int n)
{
    int i = -7, k = 4;
    double t = -1;
    for (i = 2; i < n; i++) /* openmp: patched "lastprivate(i)"; all: patched "i = n > 2 ? n : 2;" */
        x[i] += i;
    show("index", i);
    if (n >= 0)
        for (i = n - 1; i >= 3; i--) /* all: patched */
            x[i] += 1;
    show("falling", i);
    for (i = 0; i < n; i += 7) /* all: patched */
        x[i] += 1;
    show("stepping", i);
    for (i = n - 1; i > 2; i -= 3) /* all: patched */
        y[k++] += i;
    show("both", 1000 * i + k);
    k = 4;
    for (i = 0; i < n; i++) { /* openmp openmp-target: patched "lastprivate(t)"; all: refused "no `lastprivate`" */
        t = x[i] + 1;
        y[i] = t * 2;
    }
    show("last", t);
    for (i = 1; i < n; i++) { /* openmp: patched "linear(k: 2)"; all: patched " + (i - 1)*2;" */
        y[k] = x[i];
        k += 2;
    }
    show("counter", k);
    k = 1;
    for (i = n; i > 0; i--) y[k++] += i; /* all: patched */
    show("unbraced counter", k);
}

static void work_arrays(int n, double *restrict scratch)
{
    static double kept;
    double work[4], varying[n + 1];
    for (int i = 0; i < n; i++) { /* all: patched "work" */
        for (int k = 0; k < 4; k++) work[k] = x[i] + k;
        y[i] = work[0] * work[3];
    }
    for (int i = 0; i < n; i++) { /* openmp: patched; all: refused "no constant" */
        varying[0] = x[i];
        y[i] += varying[0];
    }
    for (int i = 0; i < n; i++) { /* all: refused "" */
        scratch[0] = x[i];
        y[i] += scratch[0];
    }
    for (int i = 0; i < n; i++) { /* all: refused "declared inside it" */
        static double inside;
        inside = x[i];
        y[i] += inside;
    }
    for (int i = 0; i < n; i++) { /* openmp openmp-target: patched "lastprivate(kept)"; all: refused "" */
        kept = x[i];
        y[i] += kept;
    }
    show("work", kept);
}

static void reductions(int n, double *restrict out, int *restrict bins, struct total *restrict total)
{
    double sum = 1, most = -1, parts[3] = {1, 2, 3};
    int any = 0, counts[5] = {0};
    for (int i = 0; i < n; i++) { /* hmpp: patched "reduce(max:most)"; all: patched "reduction(max: most)" */
        sum += x[i];
        if (x[i] > most) most = x[i];
        any |= i & 6;
    }
    show("scalars", sum + most + any);
    for (int i = 0; i < n; i++) /* openmp openmp-target: patched "reduction(+: out[0:1])"; all: refused "only scalars" */
        *out += x[i];
    for (int i = 0; i < n; i++) /* openmp openmp-target: patched "reduction(+: out[2:1])"; all: refused "only scalars" */
        out[2] += x[i];
    for (int i = 0; i < n; i++) /* all: refused "" */
        out[1] += x[i] * out[0];
    for (int i = 0; i < n; i++) /* openmp: patched "reduction(+: y[3:1])"; all: refused "`y[3]`" */
        y[3] += x[i];
    show("elements", out[0] + 2 * out[1] + 3 * out[2]);
    for (int i = 0; i < n; i++) /* openmp openmp-target: patched "reduction(+: parts)"; all: refused "only scalars" */
        for (int k = 0; k < 3; k++)
            parts[k] += x[i] * k;
    show("array", parts[0] + 2 * parts[1] + 3 * parts[2]);
    for (int i = 0; i < n; i++) /* openacc: patched "acc atomic update"; hmpp: refused ""; all: patched "counts" */
        counts[(int)x[i] % 5]++;
    show("counts", counts[0] + 7 * counts[4]);
    for (int i = 0; i < n; i++) /* openmp: patched "reduction(+: bins[0:5])"; all: any */
        bins[(int)x[i] % 5] += 2;
    show("bins", bins[0] + 7 * bins[4]);
    for (int i = 0; i < n; i++) /* all: patched "__typeof__(total->sum)" */
        total->sum += x[i];
    show("member", total->sum);
}

static void assumed(int n, double *to, const double *from)
{
    for (int i = 0; i < n; i++) /* all: patched "Assumes that" */
        to[i] = from[i] + 1;
    for (int i = 0; i < n; i++) { /* openmp: patched "the program does not end"; all: refused "a device cannot run" */
        if (x[i] < 0) exit(3);
        x[i] += 1;
    }
    show("assumed", 0);
}

static void scattered(int n, int *restrict bins)
{
    for (int i = 0; i < n; i++) /* openmp: patched "omp atomic update"; all: any */
        bins[(int)x[i] % 5] += 3;
    show("scattered", bins[0] + 7 * bins[4]);
}

void (*const scatters)(int, int *) = scattered;
void (*const escapes)(int, double *, const double *) = assumed;

int main(int argc, char **argv)
{
    for (int n = N * argc; n >= 0; n -= N) {
        double out[3] = {1, 2, 3}, scratch[1];
        int bins[5] = {0};
        struct total total = {0};
        last_values(n);
        work_arrays(n, scratch);
        reductions(n, out, bins, &total);
        escapes(n, y, x);
        scatters(n, bins);
        scatters(n, (int[7]){0} + 1);
    }
}
