// The host's subscripts come through a pointer that may be null, and a divisor that may be zero.
#include <math.h>
#include <stdio.h>
enum { N = 4000 };
struct probe { int first, count; };
static double a[N];

static void advance(int step)
{
  for (int j = 0; j < N; j++)
    a[j] = sqrt(a[j] + j * step) + exp(-a[j]);
}

static double run(const struct probe *probe, int parts)
{
  double total = 0;
  for (int step = 1; step < 7; step++) {
    advance(step);
    for (int i = 0; i < 3; i++)
      if (probe)
        total = 0.5 * total + a[probe->first + i];
    advance(step);
    for (int i = 0; i < 3; i++)
      if (parts > 0)
        total = 0.5 * total + a[N / 2 / parts + i];
    advance(step);
    for (int i = 0; probe && i < probe->count; i++)
      total = 0.5 * total + a[i];
    advance(step);
    total += probe ? a[probe->first] : 1;
  }
  return total;
}

int main(int argc, char **argv)
{
  struct probe probe = {7, 20};
  printf("%.12g\n", run(argc > 1 ? &probe : NULL, argc - 1));
  printf("%.12g\n", run(&probe, 3));
}
