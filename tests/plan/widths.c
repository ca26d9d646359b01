double out[4], rows[4][100000];

void four_long_recurrences(long n) {
  for (int k = 0; k < 4; k++) {
    double x = 0.1 * (k + 1);
    for (long t = 0; t < n; t++) x = 3.7 * x * (1 - x);
    out[k] = x;
  }
}

void four_long_rows(void) {
  for (int k = 0; k < 4; k++) {
    out[k] = 0;
    for (int i = 0; i < 100000; i++) rows[k][i] *= 2;
  }
}
