/* HMPP's directives, some of them wrong. */
#include <stdio.h>

#define N 96

#pragma hmpp <all> group, target=CUDA

#pragma hmpp <all> add codelet, args[to].io=in, &
#pragma hmpp <all> add args[from].io=in
static void add(int n, float to[restrict n][n], float from[restrict n][n])
{
#pragma hmppcg grid_blocksize 32x4
#pragma hmppcg permute j, i
    for (int i = 0; i < n; i++) {
#pragma hmppcg parallel
        for (int j = 0; j < n; j++) {
            to[i][j] += from[i][j] + i;
        }
    }
}

#pragma hmpp scan codelet, target=CUDA, args[row].io=inout
static void scan(int n, float row[n])
{
#pragma hmppcg parallel
    for (int i = 1; i < n; i++)
        row[i] += row[i - 1];
}

int main(void)
{
    static float a[N][N], b[N][N];
    float sum = 0;
#pragma hmpp <all> allocate
#pragma hmpp <all> add advancedload, args[from]
#pragma hmpp <all> add callsite
    add(N, a, b);
#pragma hmpp scan callsite
    scan(N, a[5]);
#pragma hmpp total region
    {
#pragma hmppcg parallel
        for (int i = 0; i < N; i++)
            sum += a[5][i];
    }
#pragma hmpp <all> release
    printf("%.9g\n", sum);
}
