/* Our copy of libgomp's table of mappings, learnt from its copies and by asking it.
 *
 * A mapping that libgomp has ended stays here until its block is freed or its host bytes are
 * mapped again. That is harmless, since no kernel reaches it.
 */
#include "device.h"

enum { CACHED = 64, HISTORIES = 1 << 16 };

static Ranges by_host, by_device;
static unsigned long generation = 1;
static PER_THREAD struct {
  unsigned long generation;
  uintptr_t start, end;
  Mapping *mapping;
} cache[CACHED];
static History histories[HISTORIES];

Mapping *mapping_at(uintptr_t key) {
  __typeof__(*cache) *line = &cache[(key >> 12) * 0x9E3779B97F4A7C15u >> 58];
  if (line->generation == generation && line->start <= key && key < line->end)
    return line->mapping;
  uintptr_t side = key & ON_DEVICE;
  lock_tables();
  Range *range = ranges_overlapping(side ? &by_device : &by_host, key - side, key - side + 1);
  Mapping *mapping = range ? range->value : NULL;
  if (range)
    *line = (__typeof__(*line)){generation, range->start + side, range->end + side, mapping};
  unlock_tables();
  return mapping;
}

Mapping *mapping_overlapping(uintptr_t host, size_t size) {
  Range *range = ranges_overlapping(&by_host, host, host + size);
  return range ? range->value : NULL;
}

Mapping *mapping_nearest(uintptr_t device) {
  Range *range = ranges_nearest(&by_device, device);
  return range ? range->value : NULL;
}

static void forget(Mapping *mapping) {
  ranges_remove(&by_host, ranges_overlapping(&by_host, mapping->host, mapping->host + 1));
  ranges_remove(&by_device, ranges_overlapping(&by_device, mapping->device, mapping->device + 1));
  generation++;
  free(mapping);
}

static void end(Mapping *mapping) {
  if (checking)
    note_unmapping(mapping);
  forget(mapping);
}

void mappings_end(uintptr_t device, size_t size) {
  for (Range *range; (range = ranges_overlapping(&by_device, device, device + size));)
    end(range->value);
}

Mapping *mapping_add(uintptr_t host, uintptr_t device, size_t size, Origin origin) {
  for (Mapping *old; (old = mapping_overlapping(host, size));) {
    if (old->device - old->host != device - host) {
      end(old);
      continue;
    }
    /* Memory from a runtime routine becomes known one section at a time. */
    uintptr_t first = MIN(host, old->host);
    size = MAX(host + size, old->host + old->size) - first;
    device -= host - first;
    host = first;
    origin = old->origin;
    forget(old);
  }
  mappings_end(device, size);
  Mapping *mapping = allocated(malloc(sizeof *mapping));
  *mapping = (Mapping){host, device, size, origin, 0, false};
  ranges_add(&by_host, host, host + size, mapping);
  ranges_add(&by_device, device, device + size, mapping);
  block_use(device, size);
  history_of(host, size)->origin = origin;
  return mapping;
}

/* The mapping that holds an item of the current construct, which libgomp has put at `device`. */
Mapping *mapping_of_item(size_t item, uintptr_t device) {
  uintptr_t host = (uintptr_t)directive->hosts[item];
  size_t size = directive->sizes[item];
  Mapping *known = mapping_overlapping(host, size);
  if (known && known->device - known->host != device - host)
    known = NULL;
  Block *block = block_at(device);
  if (block && block->is_raw && device < block->start + block->size) {
    size = MIN(size, block->start + block->size - device);
    if (known && known->host <= host && host + size <= known->host + known->size)
      return known;
  } else if (known || !block || block->maker != directive) {
    return known;
  }
  return mapping_add(host, device, size, (Origin){directive->site, item});
}

void mappings_host_freed(uintptr_t host, size_t size) {
  Range *range = ranges_overlapping(&by_host, host, host + size);
  for (; range && range < by_host.items + by_host.count && range->start < host + size; range++) {
    Mapping *mapping = range->value;
    mapping->host_is_freed = true;
    shadow_change(mapping->device | ON_DEVICE, mapping->size, STALE, OWN);
  }
}

/* What is remembered of these host bytes after their mapping. Another range may displace it. */
History *history_of(uintptr_t host, size_t size) {
  static uint64_t order;
  History *history = &histories[(host + 31 * size) * 0x9E3779B97F4A7C15u >> 48];
  if (history->host != host || history->size != size)
    *history = (History){host, size, {0, NO_ITEM}, 0, 0};
  history->order = ++order;
  return history;
}

static History newest_at(uintptr_t host) {
  History newest = {.origin = {0, NO_ITEM}};
  for (History *history = histories; history < histories + HISTORIES; history++)
    if (host - history->host < history->size && history->origin.site &&
        history->order > newest.order)
      newest = *history;
  return newest;
}

/* The item that maps this byte, or last did. */
Origin origin_of(uintptr_t key) {
  Mapping *mapping = mapping_at(key);
  return mapping ? mapping->origin : newest_at(key).origin;
}

bool was_scalar(uintptr_t host) { return newest_at(host).size <= sizeof(double); }
