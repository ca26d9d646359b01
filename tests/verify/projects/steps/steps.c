#include <stdio.h>

enum { N = 400000 };
static double a[N], fixed[N];

int main(void) {
  for (int step = 0; step < 300; step++) {
    for (int i = 0; i < 8; i++)
      a[i] += fixed[i] + step;
  }
  printf("%g\n", a[3]);
}
