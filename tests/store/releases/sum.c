#include <stdlib.h>
static double sum(const double *a, int n) {
  double s = 0;
  for (int i = 0; i < n; i++) s += a[i] * a[i];
  return s;
}
int main(void) {
  double *a = calloc(100000, sizeof *a), s = 0;
  for (int t = 0; t < 300; t++) s += sum(a, 100000);
  return s != 0;
}
