/* The calls that -fsanitize=thread puts before each access. They come here, not to its library. */
#include "device.h"

#define EVERY_BYTE(state) ((state) * 0x0101010101010101u)

static bool is_in_bounds(uintptr_t key, size_t size, uintptr_t *stray) {
  for (size_t run; size; key += run, size -= run) {
    const uint8_t *cells = shadow_if_any(key);
    const uint8_t *gap = cells ? memchr(cells, 0, run = within_chunk(key, size)) : NULL;
    if (!cells || gap) {
      *stray = key - ON_DEVICE + (gap - cells);
      return false;
    }
  }
  return true;
}

static bool is_on_device_stack(uintptr_t address) {
  return address - runner.stack < runner.stack_size || address - kernel_stack < kernel_stack_size;
}

static inline void await_globals(uintptr_t address) {
  if (address - globals_start < globals_span && !runner.side)
    gate_pass();
}

/* On the host, a device address is taken as one, since MPI libraries accept it. */
void check_range(const void *start, size_t size, bool writes, uintptr_t site) {
  uintptr_t address = (uintptr_t)start, stray;
  if (!checking || !size || is_on_device_stack(address))
    return;
  uintptr_t key = address | (in_arena(address) ? ON_DEVICE : runner.side);
  if (runner.side && !is_in_bounds(key, size, &stray))
    return stray_access(stray, writes, site);
  if (work_is_queued)
    queue_access(runner.side ? kernel_queue : 0, key, size, writes, site);
  if (writes)
    note_write(key, size);
  else
    note_read(key, size, site);
  await_globals(address);
}

static inline __attribute__((always_inline)) void check(const void *start, size_t size,
                                                        bool writes, uintptr_t site) {
  uintptr_t address = (uintptr_t)start, key = address | runner.side;
  if (runner.side && is_on_device_stack(address))
    return;
  if (!runner.side && in_arena(address)) {
    if (!is_reported("device-pointer", site))
      report("device-pointer", site, writes, origin_of(address | ON_DEVICE));
    return;
  }
  if (size <= 8 && key % size == 0) {
    const uint8_t *cells = shadow_if_any(key);
    uint64_t states = 0, ones = EVERY_BYTE(1) >> (64 - 8 * size);
    if (cells)
      memcpy(&states, cells, size);
    if (states == ones * OWN || (!writes && states == ones * SHARED) || (!states && !runner.side)) {
      if (work_is_queued && cells)
        queue_access(runner.side ? kernel_queue : 0, key, size, writes, site);
      return await_globals(address);
    }
  }
  check_range(start, size, writes, site);
}

EXPORTED void __tsan_init(void) { shadow_start(); }

EXPORTED void __tsan_func_entry(void *caller) { (void)caller; }

EXPORTED void __tsan_func_exit(void) {}

EXPORTED void __tsan_vptr_update(void *slot, void *value) {
  (void)value;
  check(slot, sizeof value, true, CALLER);
}

EXPORTED void __tsan_read_range(void *at, size_t size) { check_range(at, size, false, CALLER); }

EXPORTED void __tsan_write_range(void *at, size_t size) { check_range(at, size, true, CALLER); }

#define PLAIN(size)                                                                                \
  EXPORTED void __tsan_read##size(void *at) { check(at, size, false, CALLER); }                    \
  EXPORTED void __tsan_write##size(void *at) { check(at, size, true, CALLER); }

PLAIN(1) PLAIN(2) PLAIN(4) PLAIN(8) PLAIN(16)

/* Atomic accesses may come from any queues at once, so only their values are checked. */
static void check_atomic(const void *start, size_t size, bool reads, bool writes, uintptr_t site) {
  uintptr_t key = (uintptr_t)start | runner.side, stray;
  if (is_on_device_stack((uintptr_t)start))
    return;
  if (runner.side && !is_in_bounds(key, size, &stray))
    return stray_access(stray, writes, site);
  if (reads)
    note_read(key, size, site);
  if (writes)
    note_write(key, size);
  await_globals((uintptr_t)start);
}

#define UPDATE(bits, name, builtin)                                                                \
  EXPORTED uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t *at, uint##bits##_t value) { \
    check_atomic(at, sizeof value, true, true, CALLER);                                            \
    return __atomic_##builtin(at, value, __ATOMIC_SEQ_CST);                                        \
  }
#define COMPARE(bits, name)                                                                        \
  EXPORTED bool __tsan_atomic##bits##_compare_exchange_##name(                                     \
      uint##bits##_t *at, uint##bits##_t *expected, uint##bits##_t value) {                        \
    check_atomic(at, sizeof value, true, true, CALLER);                                            \
    return __atomic_compare_exchange_n(at, expected, value, 0, __ATOMIC_SEQ_CST,                   \
                                       __ATOMIC_SEQ_CST);                                          \
  }
#define ATOMIC(bits)                                                                               \
  EXPORTED uint##bits##_t __tsan_atomic##bits##_load(uint##bits##_t *at) {                         \
    check_atomic(at, sizeof *at, true, false, CALLER);                                             \
    return __atomic_load_n(at, __ATOMIC_SEQ_CST);                                                  \
  }                                                                                                \
  EXPORTED void __tsan_atomic##bits##_store(uint##bits##_t *at, uint##bits##_t value) {            \
    check_atomic(at, sizeof value, false, true, CALLER);                                           \
    __atomic_store_n(at, value, __ATOMIC_SEQ_CST);                                                 \
  }                                                                                                \
  UPDATE(bits, exchange, exchange_n)                                                               \
  UPDATE(bits, fetch_add, fetch_add)                                                               \
  UPDATE(bits, fetch_sub, fetch_sub)                                                               \
  UPDATE(bits, fetch_and, fetch_and)                                                               \
  UPDATE(bits, fetch_or, fetch_or)                                                                 \
  UPDATE(bits, fetch_xor, fetch_xor)                                                               \
  UPDATE(bits, fetch_nand, fetch_nand)                                                             \
  COMPARE(bits, strong)                                                                            \
  COMPARE(bits, weak)

ATOMIC(8) ATOMIC(16) ATOMIC(32) ATOMIC(64)

EXPORTED void __tsan_atomic_thread_fence(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

EXPORTED void __tsan_atomic_signal_fence(void) { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
