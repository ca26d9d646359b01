// Pointers that are null in this run, behind a test or in a loop that has no iteration,
// and a count that is negative.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
enum { N = 4000 };
struct source { int first; double gain, *rate; };

static struct source *source_if(int wanted)
{
  if (!wanted)
    return NULL;
  struct source *made = calloc(1, sizeof *made);
  made->rate = calloc(N, sizeof *made->rate);
  return made;
}

static void relax(int n, double *restrict to, const double *restrict from)
{
  for (int i = 0; i < n; i++)
    to[i] = sqrt(from[i] + i) + exp(-to[i]);
}

static void force(double *restrict a, const struct source *heat, int heats)
{
  for (int i = 0; i < N; i++) {
    a[i] = sqrt(a[i] + 1);
    if (heats)
      a[i] += heat->gain;
  }
}

int main(int argc, char **argv)
{
  int extras = argc - 1, *starts = extras ? calloc(extras + 1, sizeof *starts) : NULL;
  double *a = calloc(N, sizeof *a), *b = calloc(N, sizeof *b), total = 0;
  double *weights = extras ? calloc(N, sizeof *weights) : NULL;
  struct source *heat = source_if(extras);
  for (int step = 0; step < 6; step++) {
    relax(N, a, b);
    relax(N, b, a);
    force(a, heat, extras);
    if (heat) {
      relax(N, heat->rate, a);
      relax(N, heat->rate, b);
    }
    for (int k = 0; k < extras; k++)
      total += a[heat->first + k];
    for (int row = 0; row < extras; row++)
      for (int k = starts[row]; k < starts[row + 1]; k++)
        b[row] += weights[k] * a[row];
    relax(extras - 20, b, a);
    for (int k = 0; k < extras; k++)
      printf("%g\n", b[heat->first + k]);
  }
  printf("%.12g %.12g %.12g\n", total, a[9], b[N - 1]);
}
