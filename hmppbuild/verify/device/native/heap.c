/* The C library's allocator, watched: what a kernel allocates is the device's, and what the host
 * frees is forgotten. */
#include "device.h"

#include <dlfcn.h>
#include <malloc.h>

/* `dlsym` may allocate, and copes when that fails. */
#define NEXT(name)                                                                                 \
  static __typeof__(name) *next;                                                                   \
  if (!next && !is_looking) {                                                                      \
    is_looking = true;                                                                             \
    next = dlsym(RTLD_NEXT, #name);                                                                \
    is_looking = false;                                                                            \
  }

static PER_THREAD volatile bool is_looking;

static void *noted(void *memory) {
  if (checking && memory && runner.side)
    shadow_fill((uintptr_t)memory | ON_DEVICE, malloc_usable_size(memory), OWN);
  return memory;
}

static void forget(void *memory) {
  if (!memory || !arena)
    return;
  uintptr_t start = (uintptr_t)memory;
  size_t size = malloc_usable_size(memory);
  const uint8_t *on_device = checking ? shadow_if_any(start | ON_DEVICE) : NULL;
  if (on_device && *on_device)
    return shadow_fill(start | ON_DEVICE, size, 0);
  if (!work_is_queued && (!checking || (size <= CHUNK && !shadow_if_any(start) &&
                                        !shadow_if_any(start + size))))
    return;
  lock_tables();
  queues_deliver(start, size);
  if (checking) {
    mappings_host_freed(start, size);
    copies_discarded(start, size);
    shadow_forget_queues(start, size);
    /* If it is still mapped, its next owner's writes leave the device behind. */
    shadow_change(start, size, UINT8_MAX, mapping_overlapping(start, size) ? SHARED : 0);
  }
  unlock_tables();
}

EXPORTED void *malloc(size_t size) {
  NEXT(malloc)
  return next ? noted(next(size)) : NULL;
}

EXPORTED void *calloc(size_t count, size_t size) {
  NEXT(calloc)
  return next ? noted(next(count, size)) : NULL;
}

EXPORTED void *memalign(size_t alignment, size_t size) {
  NEXT(memalign)
  return noted(next(alignment, size));
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size) {
  NEXT(aligned_alloc)
  return noted(next(alignment, size));
}

EXPORTED int posix_memalign(void **memory, size_t alignment, size_t size) {
  NEXT(posix_memalign)
  int error = next(memory, alignment, size);
  if (!error)
    noted(*memory);
  return error;
}

EXPORTED void *realloc(void *memory, size_t size) {
  NEXT(realloc)
  forget(memory);
  return noted(next(memory, size));
}

EXPORTED void free(void *memory) {
  NEXT(free)
  forget(memory);
  if (next)
    next(memory);
}
