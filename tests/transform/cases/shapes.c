/* Where a loop stands in the text, and the form of its header. */
#include <stddef.h>
#include <stdio.h>

#define N 200
#define EACH(i) for (int i = 0; i < N; i++)
#define UNROLL _Pragma("GCC unroll 2")

static double a[N], b[N][N], c[N][N];

static void show(const char *name)
{
    double sum = 0;
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            sum += a[i] * (i + 1) + b[i][j] * (i + 3 * j + 1) + c[i][j] * (2 * i + j + 1);
    printf("%s %.17g\n", name, sum);
}

static int half(int n) { return n / 2; }

static void placed(int n)
{
    if (n > 0)
        for (int i = 0; i < n; i++) /* all: patched */
            a[i] += i;
    else
        a[0] = -1;
    a[1] += 1; for (int i = 0; i < n; i++) a[i] += 2; a[2] *= 3; /* all: patched */
    if (n < 0) a[0] = 5; else for (int i = n - 1; i >= 0; i -= 3) a[i] += 3; /* all: patched */
    switch (n) {
    case N: for (int i = 0; n > i; ++i) { if (i % 2) continue; a[i] *= 2; } /* all: patched */
    }
    for (int i = 0; i < n; i++) /* all: patched */
        if (i % 3) a[i] += 1;
        else do a[i] -= 1; while (0);
    show("placed");
}

static void headers(int n, size_t size)
{
    int i = 0, k;
    EACH(m) a[m] += 1; /* all: refused "inside a macro" */
    while (i < n) { a[i] += 1; i++; } /* all: refused "counted `for`" */
    for (i = 0, k = 0; i < n; i++, k++) a[k] += i; /* all: patched "k = k_first + i;" */
    for (i = 0; i + 1 < n; i++) a[i] += 1; /* all: refused "not in the form" */
    for (i = 0; i < n && i < 50; i++) a[i] += 1; /* all: refused "not in the form" */
    for (i = 0; i != n; i++) a[i] += 1; /* openmp: patched; all: refused "`!=`" */
    for (i = 0; i < half(n); i++) a[i] += 1; /* openmp: patched; all: refused "calls" */
    for (i = 0; i < size; i++) a[i] += 1; /* all: patched */
    for (unsigned char u = 0; u < n; u++) a[u] += 1; /* all: refused "" */
    for (double *p = a; p < a + n; p++) *p += 1; /* openmp: patched; all: refused "no integer" */
    k = 3;
    for (i = k; i < n; i++) { k = 2 * i; a[i] += k; } /* all: refused "" */
    for (i = a[0] > 0; i < n; i++) a[i] = -a[i]; /* all: refused "may change" */
    UNROLL
    for (i = 0; i < n; i++) a[i] += 1; /* all: refused "stands before it" */
#pragma GCC ivdep
    for (i = 0; i < n; i++) a[i] += 1; /* all: refused "stands before it" */
    for (i = 1; i < n; i++) a[i] += a[i - 1] > 0; /* all: refused "`serial`" */
    for (i = 0; i < n; i++) { /* all: refused "not analysed" */
#ifdef _OPENMP
        a[0] += 0;
#endif
        a[i] += 1;
    }
    show("headers");
}

static void nests(int n, int m)
{
    int i, j;
    double t;
    for (i = 0; i < n; i++) /* openmp: patched "for private(j, t)"; hmpp: patched; all: patched "collapse(2) private(i, j, t)" */
        for (j = 0; j < m; j++) {
            t = i - j;
            b[i][j] += t * t;
        }
    for (i = 0; i < 3; i++) /* hmpp: patched; all: patched "collapse(2)" */
        for (j = 0; j < m; j++)
            b[i][j] += j;
    for (i = 0; i < n; i++) /* all: patched not "collapse" */
        for (j = 0; j <= i; j++)
            c[i][j] += b[i][j];
    for (i = 0; i < n; i++) { /* all: patched not "collapse" */
        double unused;
        for (j = 0; j < m; j++)
            c[i][j] += 1;
    }
    for (i = 0; i < n; i++) /* all: patched not "collapse" */
        for (j = 0; j < m; j++)
            a[i] += b[i][j];
    for (i = 0; i < n; i++) /* all: patched not "collapse" */
        for (j = 0; j < m / n; j++)
            c[i][j] += 1;
    for (j = 1; j < m; j += 2) /* hmpp: patched "permute i, j"; all: patched "for (i = 0; i < n; i++) /*" */
        for (i = 0; i < n; i++)
            c[i][j] += b[i][j - 1] + i;
    show("nests");
}

int main(int argc, char **argv)
{
    for (int n = N * argc; n >= 0; n -= N) {
        placed(n);
        headers(n, n);
        nests(n, N - argc);
    }
}
