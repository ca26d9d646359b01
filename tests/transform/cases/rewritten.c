/* Headers with more than an index, and reductions into members. */
#include <stddef.h>
#include <stdio.h>

#define N 120
#define BOX 8
#define ADD(v) s->energy += v
#define MORE(to, v) to += v
#define TWO i++, k++

struct part { long hits; };
struct sim { int n; double energy; float most; unsigned bits : 5; union { int a, b; } u; struct part *part; };

static double x[N], y[4 * N];
static int offsets[4];

static void show(const char *name, double value)
{
    double sum = 0;
    for (int i = 0; i < 4 * N; i++)
        sum += x[i % N] * (i + 1) + y[i] * (i + 2);
    printf("%s %.17g %.17g\n", name, value, sum);
}

static void counters(int n, int box, int stride)
{
    int i = -1, k = -2, m = 7, off = 99;
    double *p = y, t = 5;
    for (int off = BOX * box, ii = 0; ii < n; ii++, off++) { /* all: patched "for (int ii = 0; ii < n; ii++)" */
        if (ii % 3 == 0) continue;
        x[ii] += ii;
        y[off] += ii;
    }
    show("scope", off);
    for (i = 0, p = y + 3; i < n; i++, p += 2) *p += i; /* all: patched "p += (long)i * 2;" */
    show("pointer", 1000 * i + (p - y));
    if (box)
        for (k = 1, i = n - 1; i >= 2; k += 3, i -= 2) y[k] += i; /* all: patched */
    else
        k = 0;
    show("falling", 1000 * i + k);
    for (i = 0; i < n; ++i, ++k) { y[k] += i; k++; } /* openmp: patched; all: any */
    show("twice", k);
    for (int j = 2, at = j + 1; j < n; j++, at++) y[at] += j; /* all: patched "for (j = 2;" */
    for (size_t j = 0, at = 3 * N; j < (size_t)n; j++, at--) y[at] += j; /* openmp: patched; all: any */
    for (int j = 0, end = n / 2; j < end; j++) x[j] += 1; /* all: patched */
    for (i = 0, k = 0; i < n; i++, k += stride) x[i] += k; /* all: patched */
    show("stride", k);
    unsigned back = stride;
    for (long j = 0, at = 4 * N - 1; j < n; j++, at -= back) x[j] += at; /* all: any */
    for (i = 0, t = 1; i < n; i++) t += x[i]; /* all: patched "t = 1;" */
    show("sum", t);
    for (i = 0, k = 5; i < n; i++) /* all: patched "k = 5;" */
        for (int j = 0; j < 3; j++) y[3 * i + j] += k;
    for (i = 0; i < n; i++) /* all: patched not "collapse" */
        for (int j = 0, at = 3 * i; j < 3; j++, at++) y[at] += j;
    for (i = 0, m = m + 1; i < n; i++) y[m + i] += i; /* openmp: patched; all: any */
    for (i = m, m = 0; i < n; i++) x[i] += m + 1; /* all: refused "not in the form" */
    for (i = 0, k = n; i < k; i++, k--) x[i] += k; /* all: refused "" */
    for (i = 0, k = 0; i < n; i++, k += i) x[i] += k; /* all: refused "" */
    for (i = 0, k = m++; i < n; i++, k++) x[i] += k; /* all: refused "side effects" */
    for (i = 0, k = 0; i < n; TWO) x[i] += k; /* all: refused "" */
    for (i = 0, t = 0; i < n; t += x[i], i++) y[i] += 1; /* all: refused "no counter" */
    for (i = 0, x[0] = 1; i < n; i++) y[i] += 1; /* all: refused "" */
    show("refused", t + k + m);
}

static void add(struct sim *s, double v) { s->energy += v; }

static void members(int n, size_t size, struct sim *restrict s, struct sim *restrict unused)
{
    double energy_local = 2;
    struct sim own = {.energy = 3};
    for (int i = 0; i < n; i++) /* all: patched "__typeof__(s->energy) s_energy" */
        s->energy += x[i] * energy_local;
    for (int i = 0, k = 4; i < n; i++, k++) { /* all: patched */
        if (y[k] > s->most) s->most = y[k];
        own.energy -= x[i] * s->n;
        s->energy = s->energy + 1;
    }
    for (int i = size - 1; i >= 0; i--) /* all: patched "if ((int)(size - 1) >= 0)" */
        s->energy += i;
    for (int i = 0; i < n; i++) /* openmp: patched "if (s && s->part)"; all: any */
        if (i % 2) s->part->hits++;
    for (int i = 0; i < n; i++) /* openmp: patched "if (unused)" */
        if (x[i] < 0) unused->energy += 1;
    for (int i = 0; i < n; i++) /* all: refused "" */
        if (x[i] < 0) unused[n].energy += 1;
    for (int i = 0; i < n; i++) add(s, x[i]); /* all: refused "" */
    for (int i = 0; i < n; i++) { own.energy += 1; add(&own, x[i]); } /* all: refused "" */
    for (int i = 0; i < n; i++) { s->energy += 1; ADD(x[i]); } /* all: refused "" */
    for (int i = 0; i < n; i++) MORE(s->energy, x[i]); /* all: refused "" */
    for (int i = 0; i < n; i++) { s->energy += 1; y[i] = s->energy; } /* all: refused "" */
    for (int i = 0; i < n; i++) s->bits += i; /* all: refused "" */
    for (int i = 0; i < n; i++) { s->u.a += 1; s->u.b += i; } /* all: refused "" */
    show("members", own.energy + (s ? s->energy + s->most + s->bits + s->u.a + s->part->hits : 0));
}

void (*volatile escapes)(int, size_t, struct sim *, struct sim *) = members;

static void steps(int n)
{
    struct sim s = {0};
    for (int step = 0; step < 3; step++) {
        for (int i = 0; i < 4; i++) offsets[i] += i; /* all: patched */
        for (int i = 0, k = offsets[2]; i < n; i++, k++) x[i] += k; /* all: patched */
        show("offsets", 0);
    }
    for (int step = 0; step < 3; step++) {
        for (int i = 0; i < n; i++) { x[i] += 1; s.energy += x[i]; } /* all: patched */
        show("energy", s.energy);
    }
}

int main(int argc, char **argv)
{
    for (int n = N * argc; n >= 0; n -= N) {
        struct part part = {4};
        struct sim s = {.n = 2, .energy = 1, .part = &part};
        counters(n, argc + 1, argc + 2);
        escapes(n, n, n ? &s : NULL, NULL);
        steps(n);
    }
}
