/* Time loops whose host code reaches the kernels' arrays in ways that are easy to miss. */
#include <stdio.h>
#include <stdlib.h>

#define N 24

struct view { double *data; int n; };
struct point { double x, y; };

static double fixed[N], *inside = fixed + 1, pool[N], last[N];

static double *data_of(struct view view) { return view.data; }
static double *shared(void) { return pool; }
static double *wrapped(void) { return shared(); }
static void report(void) { printf("%g\n", last[3]); }

static void show(int n, const double *a)
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[i] * (i + 1);
    printf("%.17g\n", sum);
}

static void initialisers(int n)
{
    double *a = calloc(n, sizeof *a);
    struct view view = {a, n};
    for (int step = 0; step < 4; step++) { /* openmp-target: gets "target data map(tofrom: a[0:n])" */
        for (int i = 0; i < n; i++) /* all: patched */
            a[i] = 2 * a[i] + i;
        view.data[1] += view.data[2];
    }
    for (int step = 0; step < 4; step++) {
        for (int i = 0; i < n; i++) /* all: patched */
            fixed[i] = 2 * fixed[i] + i;
        inside[1] += inside[2];
    }
    show(n, a), show(n, fixed);
}

static void results(int n)
{
    double *a = calloc(n, sizeof *a), *c = wrapped(), *d = wrapped();
    struct view view;
    view.data = a;
    double *b = data_of(view);
    for (int step = 0; step < 4; step++) {
        for (int i = 0; i < n; i++) /* all: patched */
            a[i] = 2 * a[i] + i;
        b[1] += b[2];
    }
    for (int step = 0; step < 4; step++) {
        for (int i = 0; i < n; i++) /* all: patched */
            c[i] = 2 * c[i] + i;
        d[1] += d[2];
    }
    show(n, a), show(n, c);
}

static void clear(void *context)
{
    double **rows = context;
    rows[0][1] = 0;
}

static void disguises(int n)
{
    double *a = calloc(n, sizeof *a), *b = calloc(n, sizeof *b);
    void *context = &a;
    union { double *real; void *any; } either;
    either.any = b;
    for (int step = 0; step < 4; step++) {
        for (int i = 0; i < n; i++) /* all: patched */
            a[i] = b[i] = 2 * a[i] + b[i] + i;
        clear(context);
        either.real[2] = 0;
    }
    show(n, a), show(n, b);
}

static void compound(int n)
{
    double *a = calloc(n, sizeof *a);
    struct point *p = calloc(n, sizeof *p);
    int k = 8;
    for (int step = 0; step < 4; step++) { /* openmp-target: gets "target data"; hmpp: gets "advancedload" */
        for (int i = 0; i < n; i++) /* hmpp: patched "args[a; p].noupdate"; all: patched */
            a[i] = p[i].x = 2 * a[i] + p[i].y + i;
        step > 1 && (a[2] = 5);
        step ? (a[3] = 1) : (a[4] = 2);
        a[k] = 3, k++;
        p[2].y = 7;
    }
    show(n, a);
}

static void add(int n, double *restrict to, const double *one, const double *other)
{
    for (int i = 0; i < n; i++) /* openmp-target: patched "passes for `one` and `other`"; all: any */
        to[i] = one[i] + other[i];
}

static void everywhere(int n, double *a)
{
    for (int i = 0; i < n; i++) /* hmpp: patched not "noupdate"; all: patched */
        a[i] = 2 * a[i] + i;
}

static void shifted(int n, double *a)
{
    for (int i = 0; i < n; i++) /* hmpp: patched not "noupdate"; all: patched */
        a[i] = 2 * a[i] + i;
}

void unseen(int n, double *a, double *b)
{
    for (int step = 0; step < n; step++) { /* openmp-target: gets "target data"; hmpp: gets not "mirror" */
        for (int i = 0; i < n; i++) /* all: patched */
            a[i] = 2 * a[i] + i;
        b[1] += b[2];
    }
}

int main(int argc, char **argv)
{
    const int n = N * argc;
    double *a = calloc(n, sizeof *a), *b = calloc(n, sizeof *b);
    initialisers(n), results(n), disguises(n), compound(n);
    everywhere(n, a);
    for (int step = 0; step < 4; step++) {
        everywhere(n, a);
        shifted(n - 4, b + 4);
    }
    add(n / 2, b, a, a + n / 2);
    show(n, b);
    atexit(report);
    for (int step = 0; step < 9; step++) {
        for (int i = 0; i < n; i++) /* all: patched */
            last[i] = 2 * last[i] + i;
        if (step == 3)
            exit(0);
    }
}
