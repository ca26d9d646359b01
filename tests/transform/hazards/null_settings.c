// Nulls that come from `memset`, and from a function that is given no file to load.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
enum { N = 4000 };
struct source { double *restrict rate; };
struct settings { int heats; struct source *heat; };
static double a[N];

static struct source *load(const char *name)
{
  if (!name)
    return NULL;
  struct source *made = malloc(sizeof *made);
  made->rate = calloc(N, sizeof *made->rate);
  return made;
}

static void heat(const struct source *restrict source, int on)
{
  for (int i = 0; i < N; i++)
    a[i] = sqrt(a[i] + i) + (on ? source->rate[i] : exp(-a[i]));
}

static void cool(const struct source *restrict source, int on)
{
  for (int i = 0; i < N; i++)
    a[i] = sqrt(a[i] + 1) - (on ? source->rate[i] : exp(-a[i]));
}

int main(int argc, char **argv)
{
  struct settings settings;
  memset(&settings, 0, sizeof settings);
  if (argc > 1) {
    settings.heats = 1;
    settings.heat = malloc(sizeof *settings.heat);
    settings.heat->rate = calloc(N, sizeof(double));
  }
  struct source *sink = load(argv[1]);
  for (int step = 0; step < 6; step++) {
    heat(settings.heat, settings.heats);
    cool(sink, argc > 1);
  }
  printf("%.12g\n", a[9]);
}
