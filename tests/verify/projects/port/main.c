#include <stdio.h>

void send(double *), fetch(double *), twice(double *), shift(double *);

int main(void) {
  static double field[64] = {1};
  send(field);
  twice(field);
  shift(field);
  fetch(field);
  printf("%g\n", field[0]);
}
