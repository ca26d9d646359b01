/* The analysis sees plain subscripts. With TRACE, each element remembers what happened to it. */
#define ARGUMENTS int n, int m, int k, int s, double *z, double *a, double *b, double *c

#ifndef TRACE
#define READ(array, at) array[at]
#define WRITE(array, at) array[at]
#else
#include <stdio.h>
#include <string.h>

#define READ(array, at) (*note(&array[at], READ_FIRST))
#define WRITE(array, at) (*note(&array[at], WRITTEN))
#define EACH_SIZE                                                                  \
  for (int n = 0; n < 7; n++) for (int m = 0; m < 6; m++) for (int k = 0; k < 3; k++) \
    for (int s = -2; s < 3; s += 2)

enum { READ_FIRST = 1, WRITTEN = 2, HALF = 100 };
static double memory[3 * 2 * HALF], z[1] = {2};
static double *const a = memory + HALF, *const b = memory + 3 * HALF, *const c = memory + 5 * HALF;
static char fates[3 * 2 * HALF];

static void reset(void) { memset(fates, 0, sizeof fates); }

static double *note(double *element, int what) {
  char *fate = &fates[element - memory];
  if (what == WRITTEN || !*fate) *fate |= what;
  return element;
}

static void tell(int seed, double *array, const char *fault) {
  static int told = -1;
  if (fault && told != seed) printf("seed %d, %c: %s\n", told = seed, "abc"[(array - a) / (2 * HALF)], fault);
}

static void check(int seed, double *array, int first, int count, int in, int out, int sure) {
  const char *fate = &fates[array - memory], *fault = count < 0 ? "negative length" : NULL;
  for (int at = -HALF; at < HALF; at++) {
    int inside = first <= at && at < first + count;
    if (fate[at] && !inside) fault = "too short";
    if (inside && sure && (at == first || at == first + count - 1) && !fate[at]) fault = "too long";
    if (in && fate[at] & WRITTEN) fault = "written";
    if (out && inside && fate[at] != WRITTEN) fault = "not overwritten";
  }
  tell(seed, array, fault);
}

static char listed[2 * HALF];

static void part(int seed, double *array, int first, int count, int exact, int inside) {
  const char *fate = &fates[array - memory];
  if (count < 0) tell(seed, array, "a part of negative length");
  for (int at = first; at < first + count; at++) {
    listed[HALF + at] = 1;
    if (exact && !(fate[at] & WRITTEN)) tell(seed, array, "a part is not all written");
    if (inside && (at == first || at == first + count - 1) && !fate[at]) tell(seed, array, "a part is too long");
  }
}

static void covered(int seed, double *array, int what) {
  for (int at = -HALF; at < HALF; at++)
    if (fates[array - memory + at] & what && !listed[HALF + at]) tell(seed, array, "the parts leave some out");
  memset(listed, 0, sizeof listed);
}
#endif
