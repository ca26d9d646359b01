double smooth(double x);

static inline double twice(double x) { return 2 * x; }
