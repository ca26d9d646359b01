// The program ends inside its time loop, and a handler then reads the arrays.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#define N 20000
static double a[N], b[N];

static void report(void)
{
  for (int i = 0; i < N; i++)
    b[i] = 2 * a[i];
  printf("%g\n", b[5]);
}

__attribute__((destructor)) static void last_word(void) { printf("%g\n", a[7]); }

int main(void)
{
  atexit(report);
  for (int t = 0; t < 20; t++) {
    for (int i = 1; i < N - 1; i++)
      b[i] = sqrt(a[i - 1] + a[i + 1] + i);
    if (t == 12)
      exit(0);
    for (int i = 0; i < N; i++)
      a[i] = 0.5 * a[i] + b[i];
  }
}
