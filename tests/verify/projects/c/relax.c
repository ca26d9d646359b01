double weight(double x);

double relax(int n, const double *old, double *new) {
  double total = 0, t;
  for (int i = 0; i < n; i++) {
    t = 0.5 * old[i];
    new[i] = t + 1;
  }
  for (int i = 0; i < n; i++)
    total += weight(new[i]);
  return total;
}

void unused(int n, double *a) {
  for (int i = 0; i < n; i++)
    a[i] = 0;
}
