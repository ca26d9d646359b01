// A kernel that works only inside its data region. The test fills in both.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#define N 20000
static double a[N], b[N];

int main(void)
{
  double sum = 0;
  int flag = 0;
  for (int t = 0; t < 3; t++) {
    for (int i = 0; i < N; i++)
      b[i] = sqrt(a[i] + i);
    double *c = calloc(N, sizeof *c);
#pragma REGION
    {
#pragma KERNEL
      for (int i = 0; i < N; i++) {
        c[i] = sqrt(b[i]);
        if (i == 7)
          flag = t + 1;
      }
    }
    sum += c[5] + flag;
    free(c);
    for (int i = 0; i < N; i++)
      a[i] = 0.5 * a[i] + b[i];
  }
  printf("%.12g\n", sum);
}
