/* The device's memory: one vast reservation, so that an address tells which side it is on.
 *
 * Blocks are mostly gaps, which cost nothing until a kernel strays into them.
 */
#include "device.h"

#include <sys/mman.h>

enum { MARGIN = 256, SMALLEST_CLASS = 12, KEPT_BYTES = 32 << 20 };

uintptr_t arena, arena_size;
static uintptr_t unused;
static Ranges blocks;
static struct {
  uintptr_t *starts;
  size_t count, room;
} spare[64];
static PER_THREAD uintptr_t first_unsettled = UINTPTR_MAX, last_unsettled;

static void reserve_arena(void) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  size_t size = (size_t)1 << 44;
  void *start;
  while ((start = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0)) == MAP_FAILED && size)
    size /= 2;
  arena = (uintptr_t)allocated(start);
  arena_size = size;
  madvise(start, size, MADV_DONTDUMP);
  madvise(start, size, MADV_NOHUGEPAGE);
  /* A pointer to a section may lie below its block. */
  unused = arena + size / 16;
}

static int class_of(size_t size) {
  return MAX(SMALLEST_CLASS, 64 - __builtin_clzl(size + 2 * MARGIN));
}

void *block_allocate(size_t size) {
  if (!arena)
    reserve_arena();
  if (size > arena_size / 2)
    return NULL;
  int class = class_of(size);
  uintptr_t start = unused, room = (uintptr_t)1 << class;
  if (spare[class].count)
    start = spare[class].starts[--spare[class].count];
  else if (in_arena(unused + room))
    unused += room;
  else
    return NULL;
  Block *block = allocated(malloc(sizeof *block));
  *block = (Block){start + MARGIN, size, current_site(), directive, !directive, {0}};
  ranges_add(&blocks, start, start + room, block);
  if (block->is_raw) {
    block_use(block->start, size);
  } else {
    first_unsettled = MIN(first_unsettled, start);
    last_unsettled = MAX(last_unsettled, start);
  }
  return (void *)block->start;
}

/* The current construct has mapped all that it will. */
void blocks_settle(void) {
  lock_tables();
  Range *range = ranges_overlapping(&blocks, first_unsettled, last_unsettled + 1);
  for (; range && range < blocks.items + blocks.count && range->start <= last_unsettled; range++)
    if (((Block *)range->value)->maker == directive)
      ((Block *)range->value)->maker = NULL;
  first_unsettled = UINTPTR_MAX;
  last_unsettled = 0;
  unlock_tables();
}

Block *block_at(uintptr_t address) {
  Range *range = ranges_overlapping(&blocks, address, address + 1);
  return range ? range->value : NULL;
}

/* Bring these bytes in bounds. Those that are new to the block are poisoned. */
void block_use(uintptr_t device, size_t size) {
  Block *block = block_at(device);
  for (uintptr_t end = device + size; block && device < end;) {
    Range *next = ranges_overlapping(&block->used, device, end);
    uintptr_t stop = next ? MAX(next->start, device) : end, resume = next ? next->end : end;
    if (stop > device) {
      ranges_add(&block->used, device, stop, NULL);
      memset((void *)device, POISON, stop - device);
      if (checking)
        shadow_fill(device | ON_DEVICE, stop - device, UNSET);
    }
    device = resume;
  }
}

void block_free(uintptr_t start) {
  Range *found = ranges_overlapping(&blocks, start, start + 1);
  if (!found)
    return;
  Range range = *found;
  Block *block = range.value;
  ranges_remove(&blocks, found);
  mappings_end(range.start, range.end - range.start);
  size_t total = 0;
  for (Range *used = block->used.items; block->used.count--; used++) {
    size_t size = used->end - used->start;
    total += size;
    if (checking) {
      copies_discarded(used->start | ON_DEVICE, size);
      shadow_fill(used->start | ON_DEVICE, size, 0);
      shadow_forget_queues(used->start | ON_DEVICE, size);
    }
  }
  if (total > KEPT_BYTES)
    madvise((void *)range.start, range.end - range.start, MADV_DONTNEED);
  __typeof__(*spare) *list = &spare[class_of(block->size)];
  if (list->count == list->room) {
    list->room = 2 * list->room + 8;
    list->starts = allocated(realloc(list->starts, list->room * sizeof *list->starts));
  }
  list->starts[list->count++] = range.start;
  free(block->used.items);
  free(block);
}
