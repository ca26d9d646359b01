#include <stdio.h>
#include <stdlib.h>

double relax(int n, const double *old, double *new);

int main(void) {
  int n = 0;
  if (scanf("%d", &n) != 1)
    n = 2000;
  double *old = malloc(n * sizeof *old), *new = calloc(n, sizeof *new);
  for (int i = 0; i < n; i++)
    old[i] = 1.0 / (i + 1);
  printf("total %.15e of %d\n", relax(n, old, new), n);
  FILE *field = fopen("field.txt", "w");
  fprintf(field, "%.9f %.9f\n", new[1], new[n - 1]);
  return fclose(field);
}
