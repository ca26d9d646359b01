/* The shadow memory. A chunk of it is reserved when it is first written. */
#include "device.h"

#include <sys/mman.h>

bool checking;
uint8_t **shadow;

static void *reserved(size_t size) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  return allocated(mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0));
}

void shadow_start(void) {
  if (!shadow)
    shadow = reserved(CHUNKS * sizeof *shadow);
  checking = true;
}

uint8_t *shadow_of(uintptr_t key) {
  uint8_t **chunk = &shadow[(key >> CHUNK_BITS) % CHUNKS];
  if (!*chunk) {
    uint8_t *made = reserved(PLANES * CHUNK);
    if (!__sync_bool_compare_and_swap(chunk, NULL, made))
      munmap(made, PLANES * CHUNK);
  }
  return *chunk + key % CHUNK;
}

void shadow_fill(uintptr_t key, size_t size, uint8_t state) {
  for (size_t run; size; key += run, size -= run)
    memset(shadow_of(key), state, run = within_chunk(key, size));
}

/* Bytes in any of `states` get `state`. Untracked memory is only read, and so stays unbacked. */
void shadow_change(uintptr_t key, size_t size, uint8_t states, uint8_t state) {
  for (size_t run; size; key += run, size -= run) {
    uint8_t *cells = shadow_if_any(key);
    run = within_chunk(key, size);
    for (size_t at = 0; cells && at < run; at += 8) {
      uint64_t word = UINT64_MAX;
      if (at + 8 <= run)
        memcpy(&word, cells + at, 8);
      if (word & states * 0x0101010101010101u)
        for (size_t i = at; i < MIN(at + 8, run); i++)
          if (cells[i] & states)
            cells[i] = state;
    }
  }
}

void shadow_share(uintptr_t key, const uint8_t *value, size_t size, uint8_t state) {
  for (size_t run; size; key += run, value += run, size -= run) {
    uint8_t *cells = shadow_of(key);
    memset(cells, state, run = within_chunk(key, size));
    memcpy(cells + SEEN, value, run);
  }
}

void shadow_forget_queues(uintptr_t key, size_t size) {
  size += key % 4;
  key -= key % 4;
  for (size_t run; work_is_queued && size; key += run, size -= run) {
    uint8_t *cells = shadow_if_any(key);
    run = within_chunk(key, size);
    for (size_t at = 0; cells && at < run; at += 4) {
      uint32_t *writer = (uint32_t *)(cells + WRITER + at);
      uint32_t *reader = (uint32_t *)(cells + READER + at);
      if (*writer | *reader)
        *writer = *reader = 0;
    }
  }
}
