#include <stdio.h>
#include <stdlib.h>

double *make(int n);
void tick(int *count);

int main(int argc, char **argv)
{
    int n = 500 * argc, ticks = 0;
    double *from = make(n), *to = make(n);
    int *order = malloc(n * sizeof *order);
    for (int i = 0; i < n; i++)
        order[i] = 7 * i % n;
    /* TIME LOOP */
    for (int step = 0; step < 9; step++) {
        for (int i = 0; i < n; i++)
            to[i] += from[order[i]] * step;
        tick(&ticks); /* CALL */
    }
    printf("%g %d\n", to[9], ticks);
}
