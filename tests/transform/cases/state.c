/* A time loop over arrays that structs lead to, and over buffers that change places. */
#include <stdio.h>
#include <stdlib.h>

struct mesh { int n; double *x; };
struct state { struct mesh *mesh; struct { double *u; } now; double dt; };

static void advance(struct state *s)
{
    for (int i = 0; i < s->mesh->n; i++) /* hmpp: refused ""; all: patched */
        s->now.u[i] += s->dt * s->mesh->x[i];
}

static void smooth(int n, const double *restrict from, double *restrict to)
{
    for (int i = 1; i < n - 1; i++) /* all: patched */
        to[i] = from[i - 1] + from[i + 1] + i;
}

struct pair { int n; double *u, *v; };

static void evolve(struct pair *p)
{
    for (int step = 0; step < 4; step++) { /* openmp-target openacc: gets "[0:p->n])" */
        for (int i = 0; i < p->n; i++) /* hmpp: refused ""; all: patched */
            p->u[i] += p->v[i] + i;
        p->v[step] = p->u[9];
    }
}

int main(int argc, char **argv)
{
    const int n = 50 * argc;
    struct mesh mesh = {n, calloc(n, sizeof(double))};
    struct state state = {&mesh, {calloc(n, sizeof(double))}, 1};
    mesh.x[7] = 3;
    for (int step = 0; step < 4; step++) {
        advance(&state);
        state.dt *= 2;
        mesh.x[step] += state.now.u[7];
    }
    printf("%.17g %.17g\n", state.now.u[7], state.now.u[1]);

    struct pair pair = {n, calloc(n, sizeof(double)), calloc(n, sizeof(double))};
    evolve(&pair);
    printf("%.17g\n", pair.u[1] + pair.v[3]);

    double *old = calloc(n, sizeof *old), *new = calloc(n, sizeof *new);
    int step = 0;
    while (step++ < 5) {
        smooth(n, old, new);
        double *swap = old;
        old = new, new = swap;
        if (old[9] > 100)
            break;
    }
    printf("%.17g %.17g\n", old[9], new[9]);
}
