/* Loops that are parallel, and still not all to be patched. */

void copy(int n, double *to, const double *from)
{
    for (int i = 0; i < n; i++)
        to[i] = from[i];
}

void short_ones(int n, double a[3], double b[3][n + 3])
{
    for (int k = 0; k < 3; k++)
        a[k] = 0;
    for (int k = 0; k < 3; k++)
        for (int j = 0; j < n + k; j++)
            b[k][j] = 0;
}

static void each_thread(int n, double *a)
{
    for (int i = 0; i < n; i++)
        a[i] = 0;
}

void directed(int n, double *a)
{
    double own[99];
#pragma omp parallel private(own)
    each_thread(99, own);
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        a[i] = 0;
}

void resident(int n, double *a, const double *b)
{
#pragma acc data copyin(b[0:n])
    {
        for (int i = 0; i < n; i++)
            a[i] = b[i];
    }
}

#ifndef SHIFT
#define SHIFT 0
#endif

void configured(int n, double *a, const double *b)
{
    for (int i = 1; i < n; i++)
        a[i] = a[i - SHIFT] + b[i];
}

void factorise(int n, double a[n][n])
{
    for (int k = 0; k < n; k++) {
        double norm = 0;
        for (int i = 0; i < n; i++)
            norm += a[k][i] * a[k][i];
        for (int j = k + 1; j < n; j++)
            for (int i = 0; i <= j; i++)
                a[j][i] -= a[k][i] / norm;
    }
}
