/* Planted faults, which a check must find before its silence on the user's program counts. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 4096 };

int main(void) {
  int *cells = calloc(SIZE, sizeof *cells);
#if defined RACE
  /* Only a sanitizer that knows the runtime's barriers is silent on this. */
  for (int step = 0; step < 2; step++) {
#pragma omp parallel for
    for (int i = 0; i < SIZE; i++)
      cells[step ? i : SIZE - 1 - i]++;
  }
  fputs("PLANTED\n", stderr);
#pragma omp parallel for
  for (int i = 0; i < SIZE; i++)
    cells[i % (SIZE / 8)] += i;
#elif defined MAP
#pragma omp target map(tofrom : cells[0 : SIZE - 1])
  for (int i = 0; i < SIZE; i++)
    cells[i] = i;
#elif defined APART
#pragma omp target map(to : cells[0 : 1])
  cells[0] = 1;
  fputs(cells[0] ? "one memory\n" : "apart\n", stderr);
#elif defined DEVICE
#pragma omp target map(tofrom : cells[0 : 1])
  cells[0] = !omp_is_initial_device();
  fputs(cells[0] ? "on the device\n" : "on the host\n", stderr);
#endif
  free(cells);
  return 0;
}
