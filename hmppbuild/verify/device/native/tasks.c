/* OpenMP's deferred target tasks: the queue of each, what `depend` orders, and what waits for them.
 *
 * It errs towards order. Tasks share queues in turn, dependences share slots, and a wait by one
 * thread counts for all.
 */
#include "device.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>

enum { TARGET_NOWAIT = 1, TASK_DEPENDS = 8, SLOT_BITS = 10, SLOTS = 1 << SLOT_BITS };

void GOMP_taskwait_depend(void **depend);
int omp_get_level(void);
int omp_in_final(void);

/* By a hash of the address that a `depend` names, the queues of the last tasks that named it. */
static struct Slot {
  QueueSet writers, readers;
} slots[SLOTS];
/* Those with a task from a parallel region, whose end waits for it. */
static QueueSet in_teams;

/* Returns the queues that the task comes after. */
static QueueSet enter(struct Slot *slot, int queue, bool writes) {
  QueueSet own = (QueueSet)1 << queue, earlier = slot->writers | (writes ? slot->readers : 0);
  *slot = writes ? (struct Slot){own, 0} : (struct Slot){slot->writers, slot->readers | own};
  return earlier;
}

/* The null address stands for all memory. */
static QueueSet depend_on(uintptr_t address, int queue, bool writes) {
  if (address)
    return enter(&slots[address * 0x9E3779B97F4A7C15u >> (64 - SLOT_BITS)], queue, writes);
  QueueSet earlier = 0;
  for (struct Slot *slot = slots; slot < slots + SLOTS; slot++)
    earlier |= enter(slot, queue, true);
  return earlier;
}

/* libgomp's list has counts, then the addresses: written, `mutexinoutset`, read, and `depobj`s. */
static QueueSet depend_on_all(const uintptr_t *list, int queue) {
  bool is_short = list[0];
  size_t count = list[!is_short];
  QueueSet earlier = 0;
  for (size_t i = 0; i < count; i++) {
    size_t written = is_short ? list[1] : list[2] + list[3];
    bool is_object = !is_short && i >= written + list[4];
    uintptr_t address = list[(is_short ? 2 : 5) + i];
    earlier |= depend_on(is_object ? *(uintptr_t *)address : address, queue,
                         i < written || is_object);
  }
  return earlier;
}

/* gfortran 12 drops `depend` from a combined construct. If the sources have such a one, this
 * variable is set, and lists the kernels that are known to have lost nothing. */
static bool may_have_lost_dependences(uintptr_t site) {
  const char *known = getenv("HMPP_DEVICE_INDEPENDENT");
  struct link_map *module;
  Dl_info symbol;
  char word[32];
  if (!known || !dladdr1((void *)site, &symbol, (void **)&module, RTLD_DL_LINKMAP))
    return known;
  snprintf(word, sizeof word, ",%" PRIuPTR ",", site - module->l_addr);
  return !strstr(known, word);
}

/* Waits for the host's tasks that a target construct depends on, and returns its queue. */
int task_begin(uintptr_t site, bool launches, unsigned *flags, void **depend) {
  static unsigned turn;
  bool is_deferred = *flags & TARGET_NOWAIT && !omp_in_final();
  bool is_blind = launches && !depend && may_have_lost_dependences(site);
  *flags &= ~TARGET_NOWAIT;
  if (depend)
    GOMP_taskwait_depend(depend);
  if (!is_deferred) {
    if (depend || is_blind)
      queues_finish(TASKS);
    return 0;
  }
  if (is_blind)
    remark("lost-dependences", site);
  lock_tables();
  int queue = 1 + turn++ % TASK_QUEUES;
  QueueSet earlier = is_blind ? depend_on(0, queue, true)
                     : depend ? depend_on_all((uintptr_t *)depend, queue)
                              : 0;
  for (int other = 1; other <= TASK_QUEUES; other++)
    if (earlier >> other & 1)
      queue_follow(queue, other);
  in_teams |= (QueueSet)(omp_get_level() > 0) << queue;
  unlock_tables();
  return queue;
}

static void finish_teams(void) {
  lock_tables();
  queues_finish(in_teams);
  if (!omp_get_level())
    in_teams = 0;
  unlock_tables();
}

/* Each of these passes on more arguments than it may have, which is harmless. */
#define WORDS long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k
#define AROUND(name, before, after)                                                                \
  EXPORTED long __wrap_##name(WORDS) {                                                             \
    extern long real_##name(WORDS) __asm__(#name);                                                 \
    if (!runner.side)                                                                              \
      before;                                                                                      \
    long result = real_##name(a, b, c, d, e, f, g, h, i, j, k);                                    \
    if (!runner.side && arena)                                                                     \
      after;                                                                                       \
    return result;                                                                                 \
  }
/* While a thread waits, it and the others may start more tasks. */
#define WAIT(name) AROUND(name, queues_finish(TASKS), queues_finish(TASKS))
#define TEAM_WAIT(name) AROUND(name, (void)0, finish_teams())

AROUND(GOMP_task, queues_finish(g & TASK_DEPENDS ? TASKS : 0), (void)0)
WAIT(GOMP_taskwait) WAIT(GOMP_taskwait_depend) WAIT(GOMP_taskgroup_end)
WAIT(GOMP_taskloop) WAIT(GOMP_taskloop_ull) WAIT(GOMP_barrier) WAIT(GOMP_barrier_cancel)
WAIT(GOMP_loop_end) WAIT(GOMP_loop_end_cancel) WAIT(GOMP_sections_end)
WAIT(GOMP_sections_end_cancel) WAIT(GOMP_single_copy_end)
WAIT(GOMP_workshare_task_reduction_unregister)
TEAM_WAIT(GOMP_parallel) TEAM_WAIT(GOMP_parallel_reductions) TEAM_WAIT(GOMP_parallel_sections)
TEAM_WAIT(GOMP_parallel_loop_static) TEAM_WAIT(GOMP_parallel_loop_dynamic)
TEAM_WAIT(GOMP_parallel_loop_guided) TEAM_WAIT(GOMP_parallel_loop_runtime)
TEAM_WAIT(GOMP_parallel_loop_nonmonotonic_dynamic) TEAM_WAIT(GOMP_parallel_loop_nonmonotonic_guided)
TEAM_WAIT(GOMP_parallel_loop_nonmonotonic_runtime)
TEAM_WAIT(GOMP_parallel_loop_maybe_nonmonotonic_runtime)
