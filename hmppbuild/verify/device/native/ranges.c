/* Sets of disjoint address ranges, as sorted arrays, and the lock on all the tables. */
#include "device.h"

#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t tables = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void lock_tables(void) { pthread_mutex_lock(&tables); }

void unlock_tables(void) { pthread_mutex_unlock(&tables); }

void *allocated(void *memory) {
  if (!memory || memory == (void *)-1) {
    report("out-of-memory", 0, false, (Origin){0, NO_ITEM});
    fputs("hmppbuild: the emulated device is out of memory\n", stderr);
    _Exit(EXIT_FAILURE);
  }
  return memory;
}

/* The index of the first range that ends above the address. */
static size_t first_above(const Ranges *ranges, uintptr_t address) {
  size_t low = 0, high = ranges->count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (ranges->items[middle].end > address)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

void ranges_add(Ranges *ranges, uintptr_t start, uintptr_t end, void *value) {
  if (ranges->count == ranges->room) {
    /* Not `realloc`: freeing memory looks into the tables, so they must be whole by then. */
    Range *old = ranges->items;
    ranges->room = 2 * ranges->room + 8;
    Range *items = allocated(malloc(ranges->room * sizeof *old));
    ranges->items = old ? memcpy(items, old, ranges->count * sizeof *old) : items;
    free(old);
  }
  size_t at = first_above(ranges, start);
  memmove(ranges->items + at + 1, ranges->items + at, (ranges->count++ - at) * sizeof(Range));
  ranges->items[at] = (Range){start, end, value};
}

void ranges_remove(Ranges *ranges, Range *range) {
  memmove(range, range + 1, (ranges->items + --ranges->count - range) * sizeof *range);
}

/* The first such range, or NULL. */
Range *ranges_overlapping(const Ranges *ranges, uintptr_t start, uintptr_t end) {
  size_t at = first_above(ranges, start);
  return at < ranges->count && ranges->items[at].start < end ? &ranges->items[at] : NULL;
}

Range *ranges_nearest(const Ranges *ranges, uintptr_t address) {
  size_t at = first_above(ranges, address);
  Range *above = at < ranges->count ? &ranges->items[at] : NULL;
  Range *below = at ? &ranges->items[at - 1] : NULL;
  if (!above || !below)
    return above ? above : below;
  return above->start <= address || above->start - address < address - below->end ? above : below;
}
