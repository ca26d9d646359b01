#include <stdio.h>
extern double gravity, weights[2];
static double force(double x) { return gravity * x + weights[1]; }
int main(void)
{
    static double a[999];
    for (int step = 1; step <= 3; step++) {
        gravity = step, weights[1] = 10 * step;
        for (int i = 0; i < 999; i++)
            a[i] = force(a[i]);
    }
    printf("%g\n", a[9]);
}
