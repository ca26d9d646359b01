/* A benchmark's untimed first step, and a loop on other data that stays with OpenMP. */
#include <stdio.h>
#define N 5000
static double u[N], v[N], spare[4];

static void solve(void) {
    for (int k = 0; k < 20; k++) {
        for (int i = 1; i < N - 1; i++) v[i] = 0.5 * (u[i - 1] + u[i + 1]) + 1;
        for (int i = 1; i < N - 1; i++) u[i] = v[i];
    }
}

int main(void) {
    solve();
    for (int s = 0; s < 10; s++) {
        solve();
#pragma omp parallel for
        for (int i = 0; i < 4; i++) spare[i] += s;
    }
    printf("%g %g\n", u[N / 2], spare[1]);
}
