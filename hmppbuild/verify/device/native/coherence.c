/* Which side of a mapping holds the newest value, and which reads are therefore faults.
 *
 * Libraries write without telling us. So the shadow keeps the value that a byte had when its state
 * began, and a byte that no longer has that value counts as written.
 */
#include "device.h"

enum { FAULTY = STALE | LOST | UNSET, EVERY_SWEEP_UNTIL = 32 };

/* A table of device addresses, as kernels and `attach` make it, rightly differs between sides. */
static bool holds_device_address(const Mapping *mapping, uintptr_t key) {
  uintptr_t slot = ((key & ON_DEVICE ? key : other_side(mapping, key)) & ~(uintptr_t)7), word;
  if (slot - ON_DEVICE < mapping->device || slot - ON_DEVICE + 8 > mapping->device + mapping->size)
    return false;
  memcpy(&word, value_of(slot), sizeof word);
  return in_arena(word);
}

/* What is wrong with these few bytes: STALE, LOST, UNSET or 0. */
static int defect_of(uintptr_t key, size_t size) {
  int any = 0, all = UNSET;
  for (size_t i = 0; i < size; i++) {
    uint8_t state = *shadow_of(key + i);
    any |= state;
    all &= state;
  }
  if (!(any & (STALE | LOST)) && !all)
    return 0;
  const uint8_t *value = value_of(key);
  Mapping *mapping = any & STALE ? mapping_at(key) : NULL;
  int defect = all;
  for (size_t i = 0; i < size; i++) {
    const uint8_t *cell = shadow_of(key + i);
    if (*cell & FAULTY && value[i] != (*cell & UNSET ? POISON : cell[SEEN]))
      return 0;
    if (*cell & LOST)
      defect = LOST;
    else if (*cell & STALE && mapping && value[i] != *value_of(other_side(mapping, key + i)))
      defect = STALE;
  }
  return defect == STALE && holds_device_address(mapping, key) ? 0 : defect;
}

static void report_at(const char *fault, uintptr_t key, bool writes, uintptr_t site) {
  if (!is_reported(fault, site))
    report(fault, site, writes, origin_of(key));
}

static uint8_t states_of(uintptr_t key, size_t size) {
  uint8_t any = 0;
  for (size_t run; size; key += run, size -= run) {
    const uint8_t *cells = shadow_if_any(key);
    run = within_chunk(key, size);
    for (size_t i = 0; cells && i < run; i++)
      any |= cells[i];
  }
  return any;
}

void note_read(uintptr_t key, size_t size, uintptr_t site) {
  uint8_t states = states_of(key, size);
  if (states & UNREAD)
    copies_read(key, size);
  /* By words, since the padding of a structure is never set. */
  for (size_t at = 0; states & FAULTY && at < size; at += 8) {
    size_t run = MIN(8, size - at);
    int defect = defect_of(key + at, run);
    if (defect == UNSET && (run == 8 || !at))
      return report_at(key & ON_DEVICE ? "unset-on-device" : "unset-on-host", key + at, 0, site);
    if (defect & (STALE | LOST))
      return report_at(key & ON_DEVICE ? "stale-on-device" : "stale-on-host", key + at, 0, site);
  }
}

/* The bytes at `key`, all of this mapping, are about to be newer than the other side's. */
static void outdate(const Mapping *mapping, uintptr_t key, size_t size) {
  if (key & ON_DEVICE && mapping->host_is_freed)
    return;
  uintptr_t other = other_side(mapping, key);
  const uint8_t *value = value_of(other);
  for (size_t run; size; other += run, value += run, size -= run) {
    uint8_t *cells = shadow_of(other);
    run = within_chunk(other, size);
    for (size_t i = 0; i < run; i++)
      if (!(cells[i] & (UNSET | LOST))) {
        cells[SEEN + i] = value[i];
        cells[i] = STALE;
      }
  }
}

void note_write(uintptr_t key, size_t size) {
  for (size_t run; size; key += run, size -= run) {
    uintptr_t address = key & ~ON_DEVICE;
    Mapping *mapping = mapping_at(key);
    if (mapping) {
      run = MIN(size, (key & ON_DEVICE ? mapping->device : mapping->host) + mapping->size - address);
      outdate(mapping, key, run);
      shadow_fill(key, run, OWN);
    } else if (key & ON_DEVICE) {
      shadow_change(key, run = size, SHARED | FAULTY, OWN);
    } else {
      lock_tables();
      Mapping *next = mapping_overlapping(key, size);
      run = next ? next->host - key : size;
      unlock_tables();
      shadow_change(key, run, UINT8_MAX, 0);
    }
  }
}

/* A library may write any of these bytes. The next sweep finds those that it did. That may be much
 * later, as for a posted receive, so queued work that only reads them is no fault. */
void note_library_write(uintptr_t key, size_t size, uintptr_t site) {
  if (work_is_queued)
    queue_access(key & ON_DEVICE && runner.side ? kernel_queue : 0, key, size, false, site);
  if (states_of(key, size) & FAULTY)
    shadow_change(key, size, FAULTY, OWN);
}

/* Call this before a copy between the two sides of a mapping. */
void note_copy(uintptr_t to, uintptr_t from, size_t size) {
  const uint8_t *value = value_of(from);
  uint8_t states = states_of(from, size);
  for (size_t at = 0, run; at < size; at += run) {
    run = states & FAULTY ? MIN(4, size - at) : size;
    int defect = states & FAULTY ? defect_of(from + at, run) : 0;
    uint8_t state = defect == STALE ? LOST : defect;
    if (state && run == 4 && within_chunk(from + at, 4) == 4 && within_chunk(to + at, 4) == 4) {
      /* Narrow elements may share these four bytes with sound ones. */
      uint8_t *source = shadow_of(from + at), *target = shadow_of(to + at);
      for (int i = 0; i < 4; i++) {
        source[i] = target[i] = source[i] & FAULTY ? state : SHARED;
        source[SEEN + i] = target[SEEN + i] = value[at + i];
      }
    } else {
      shadow_share(from + at, value + at, run, state ? state : SHARED);
      shadow_share(to + at, value + at, run, state ? state : SHARED | UNREAD);
    }
  }
}

/* What only the device has is now lost. */
void note_unmapping(const Mapping *mapping) {
  uintptr_t host = mapping->host;
  if (states_of(host, mapping->size) & STALE)
    for (size_t at = 0; at < mapping->size; at += 4) {
      size_t run = MIN(4, mapping->size - at);
      shadow_change(host + at, run, STALE, defect_of(host + at, run) ? LOST : 0);
    }
  shadow_change(host, mapping->size, OWN, 0);
  shadow_change(mapping->device | ON_DEVICE, mapping->size, STALE, OWN);
}

/* Find the writes to one side that no instrumented code made. It grows rarer as launches go on. */
void sweep(Mapping *mapping, bool on_device) {
  if (!mapping || mapping->host_is_freed || queues_hold(mapping->host, mapping->size))
    return;
  mapping->launches += !on_device;
  if (mapping->launches % (1 + mapping->launches / EVERY_SWEEP_UNTIL))
    return;
  uintptr_t key = on_device ? mapping->device | ON_DEVICE : mapping->host;
  const uint8_t *value = value_of(key);
  for (size_t size = mapping->size, run; size; key += run, value += run, size -= run) {
    const uint8_t *cells = shadow_of(key);
    run = within_chunk(key, MIN(size, 256));
    if (states_of(key, run) & SHARED && memcmp(value, cells + SEEN, run))
      for (size_t i = 0; i < run; i++)
        if (cells[i] & SHARED && value[i] != cells[SEEN + i])
          note_write(key + i, 1);
  }
}
