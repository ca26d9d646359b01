#include "callees.h"

static double
square(double x)
{
    static const double weights[2] = {1, 2};
    return x * x * weights[x > 9];
}

double smooth(double x) { return square(x) + twice(x); }
