#include <stdio.h>
enum { N = 4000 };
static double from[N], to[N];
static int bin[N];

int main(void)
{
  int k;
  for (int i = 0; i < N; i++) from[i] = bin[i] = i % 50;
  for (int i = 0; i < N; i++) to[bin[i]] += from[i];
  for (k = 0; k < N; k++) to[bin[k]] += 1;
  {
    for (int i = 0; i < N; i++) from[i] = 2 * to[i];
    for (int i = 0; i < N; i++) to[i] = from[N - 1 - i];
  }
  printf("%g\n", to[N - 8]);
}
