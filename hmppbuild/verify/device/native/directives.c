/* The program's calls to libgomp, through the linker's --wrap. They tell the plugin which
 * directive is at work, and with which items. The kinds are those of GCC's gomp-constants.h. */
#include "device.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdarg.h>

enum {
  MAP_TO = 0x01, MAP_DIRECTIONS = 0x03, MAP_DESCRIPTOR = 0x05, MAP_FORCE_PRESENT = 0x06,
  MAP_DEVICE_RESIDENT = 0x09, MAP_IF_PRESENT = 0x0b, MAP_FIRSTPRIVATE = 0x0c,
  MAP_FIRSTPRIVATE_INT = 0x0d, MAP_ZERO_LENGTH = 0x0f, MAP_ALWAYS = 0x10, MAP_SPECIAL = 0x0c,
  MAP_IMPLICIT = 0x60, MAP_FORCE = 0x80, MAP_PRESENT = 0x40, MAP_FORCE_DETACH = 0xd1,
};
enum { LAUNCH_DIM = 1, LAUNCH_ASYNC = 2, LAUNCH_WAIT = 3 };
enum { HOST_FALLBACK = -2, ACC_DEVICE_NOT_HOST = 4, ACC_DEVICE_NVIDIA = 5, MOST_EXTRAS = 48 };

#define ITEMS size_t count, void **hosts, size_t *sizes, unsigned short *kinds
#define EIGHT(a, n) a[n], a[n + 1], a[n + 2], a[n + 3], a[n + 4], a[n + 5], a[n + 6], a[n + 7]
#define EXTRAS(a) EIGHT(a, 0), EIGHT(a, 8), EIGHT(a, 16), EIGHT(a, 24), EIGHT(a, 32), EIGHT(a, 40)
#define BEGIN                                                                                      \
  unsigned short spaced[count + 1];                                                                \
  Directive construct = {CALLER, count, hosts, sizes, kinds, false, 0, false};                     \
  begin(&construct, spaced)

void GOMP_target_ext(int, void (*)(void *), ITEMS, unsigned, void **, void **);
void GOMP_target_data_ext(int, ITEMS);
void GOMP_target_end_data(void);
void GOMP_target_update_ext(int, ITEMS, unsigned, void **);
void GOMP_target_enter_exit_data(int, ITEMS, unsigned, void **);
void GOACC_parallel_keyed(int, void (*)(void *), ITEMS, ...);
void GOACC_data_start(int, ITEMS);
void GOACC_data_end(void);
void GOACC_declare(int, ITEMS);
int omp_get_initial_device(void);
int acc_on_device(int);

PER_THREAD Directive *directive;
PER_THREAD uintptr_t *probe;
/* One construct at a time, so that none finds the mappings that another has only for itself. */
static pthread_mutex_t constructs = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
/* The open data regions of this thread, whose ends copy what their starts name. */
static PER_THREAD struct Region {
  Directive start;
  struct Region *outer;
} *region;

ItemRole role_of(const Directive *construct, size_t item) {
  int kind = construct->kinds[item] & 0xff;
  if (kind == MAP_ZERO_LENGTH || kind == MAP_FIRSTPRIVATE_INT)
    return BARE_POINTER;
  if (!construct->hosts[item] || !construct->sizes[item])
    return OTHER_ITEM;
  if ((kind & MAP_IMPLICIT) == MAP_IMPLICIT)
    kind &= ~MAP_IMPLICIT;
  int modifiers = kind & ~MAP_DIRECTIONS;
  if (!modifiers || (modifiers & MAP_FORCE && !(modifiers & MAP_SPECIAL) && kind != MAP_FORCE_DETACH) ||
      (modifiers == MAP_ALWAYS && kind != MAP_ALWAYS) || kind == MAP_FORCE_PRESENT ||
      kind == MAP_DEVICE_RESIDENT || kind == MAP_IF_PRESENT)
    return ARRAY;
  return kind == MAP_DESCRIPTOR ? DESCRIPTOR : kind == MAP_FIRSTPRIVATE ? PRIVATE_COPY : OTHER_ITEM;
}

/* Outside a directive, it is the program's call of a runtime routine. */
uintptr_t current_site(void) {
  if (directive)
    return directive->site;
  void *frames[16];
  Dl_info own, runtime, caller;
  dladdr(current_site, &own);
  dladdr(dlsym(RTLD_NEXT, "GOMP_target_ext"), &runtime);
  for (int i = 0, count = backtrace(frames, 16); i < count; i++)
    if (dladdr(frames[i], &caller) && caller.dli_fbase != own.dli_fbase &&
        caller.dli_fbase != runtime.dli_fbase)
      return (uintptr_t)frames[i];
  return 0;
}

/* libgomp packs a construct's new items into one block, each at the alignment that its kind asks
 * for. A large one leaves a gap after each, at least as long as the item. */
static void begin(Directive *construct, unsigned short *spaced) {
  size_t largest = 4096;
  pthread_mutex_lock(&constructs);
  lock_tables();
  for (size_t i = 0; i < construct->count; i++) {
    ItemRole role = role_of(construct, i);
    uintptr_t host = (uintptr_t)construct->hosts[i];
    Mapping *known = role == ARRAY ? mapping_overlapping(host, construct->sizes[i]) : NULL;
    if (role <= PRIVATE_COPY && !known)
      largest = MAX(largest, construct->sizes[i]);
  }
  unlock_tables();
  int alignment = 65 - __builtin_clzl(largest);
  for (size_t i = 0; i < construct->count; i++)
    spaced[i] = (construct->kinds[i] & 0xff) | MAX(construct->kinds[i] >> 8, alignment) << 8;
  directive = construct;
}

static void end(void) {
  blocks_settle();
  directive = NULL;
  pthread_mutex_unlock(&constructs);
}

/* An update that our plugin does not carry out tells where libgomp has put an item. */
static void learn_mappings(void) {
  for (size_t i = 0; arena && i < directive->count; i++)
    if (role_of(directive, i) <= DESCRIPTOR) {
      uintptr_t device = 0;
      probe = &device;
      GOMP_target_update_ext(0, 1, &directive->hosts[i], &(size_t){1}, &(unsigned short){MAP_TO},
                             0, NULL);
      probe = NULL;
      lock_tables();
      if (device)
        mapping_of_item(i, device);
      unlock_tables();
    }
}

static void *duplicate(const void *data, size_t size) {
  return memcpy(allocated(malloc(size + 1)), data, size);
}

static void open_region(ITEMS) {
  struct Region *opened = allocated(malloc(sizeof *opened));
  *opened = (struct Region){*directive, region};
  opened->start.hosts = duplicate(hosts, count * sizeof *hosts);
  opened->start.sizes = duplicate(sizes, count * sizeof *sizes);
  opened->start.kinds = duplicate(kinds, count * sizeof *kinds);
  region = opened;
}

static void close_region(void (*close)(void)) {
  struct Region *closed = region;
  if (!closed)
    return close();
  region = closed->outer;
  pthread_mutex_lock(&constructs);
  directive = &closed->start;
  close();
  end();
  free(closed->start.hosts);
  free(closed->start.sizes);
  free(closed->start.kinds);
  free(closed);
}

/* Reports the first item that overlaps a mapping in part, or that must be present and is not. */
static bool report_absent_item(void) {
  for (size_t i = 0; i < directive->count; i++) {
    uintptr_t host = (uintptr_t)directive->hosts[i], size = directive->sizes[i];
    int kind = directive->kinds[i] & 0xff;
    if (role_of(directive, i) > DESCRIPTOR)
      continue;
    Mapping *mapping = mapping_overlapping(host, size);
    Origin item = {directive->site, i};
    bool is_faulty = mapping ? host < mapping->host || host + size > mapping->host + mapping->size
                             : kind == MAP_FORCE_PRESENT || (kind & MAP_PRESENT) == MAP_PRESENT ||
                                   (directive->needs_presence && kind & MAP_FORCE);
    if (is_faulty) {
      report(mapping ? "partly-present" : "not-present", item.site, false, item);
      return true;
    }
  }
  return false;
}

/* libgomp ends the program when it refuses a construct. Say which item it was, if we can tell. */
void report_refusal(void) {
  if (directive && !report_absent_item())
    report("refused", directive->site, false, (Origin){0, NO_ITEM});
}

/* libgomp lets an OpenACC update run past the end of its mapping, into other device memory. */
static void refuse_partial_update(void) {
  for (size_t i = 0; i < directive->count; i++) {
    uintptr_t host = (uintptr_t)directive->hosts[i], size = directive->sizes[i];
    lock_tables();
    Mapping *mapping = role_of(directive, i) == ARRAY ? mapping_overlapping(host, size) : NULL;
    bool sticks_out = mapping && (host < mapping->host || host + size > mapping->host + mapping->size);
    unlock_tables();
    if (sticks_out)
      exit(EXIT_FAILURE);
  }
}

EXPORTED void __wrap_GOMP_target_ext(int device, void (*kernel)(void *), ITEMS, unsigned flags,
                                     void **depend, void **options) {
  if (runner.side || device == HOST_FALLBACK) {
    if (depend && !runner.side)
      queues_finish(TASKS);
    return GOMP_target_ext(device, kernel, count, hosts, sizes, kinds, flags, depend, options);
  }
  int queue = task_begin(CALLER, true, &flags, depend);
  BEGIN;
  construct.launches = true;
  construct.queue = queue;
  GOMP_target_ext(device, kernel, count, hosts, sizes, spaced, flags, NULL, options);
  end();
}

EXPORTED void __wrap_GOMP_target_data_ext(int device, ITEMS) {
  BEGIN;
  open_region(count, hosts, sizes, kinds);
  GOMP_target_data_ext(device, count, hosts, sizes, spaced);
  learn_mappings();
  end();
}

EXPORTED void __wrap_GOMP_target_end_data(void) { close_region(GOMP_target_end_data); }

#define OPENMP_DATA(name)                                                                          \
  EXPORTED void __wrap_##name(int device, ITEMS, unsigned flags, void **depend) {                  \
    int queue = task_begin(CALLER, false, &flags, depend);                                         \
    BEGIN;                                                                                         \
    construct.queue = queue;                                                                       \
    name(device, count, hosts, sizes, spaced, flags, NULL);                                        \
    learn_mappings();                                                                              \
    end();                                                                                         \
  }

OPENMP_DATA(GOMP_target_update_ext) OPENMP_DATA(GOMP_target_enter_exit_data)

EXPORTED void __wrap_GOACC_parallel_keyed(int flags, void (*kernel)(void *), ITEMS, ...) {
  unsigned extras[MOST_EXTRAS] = {0}, at = 0;
  va_list list;
  va_start(list, kinds);
  while (at < MOST_EXTRAS - 1 && (extras[at] = va_arg(list, unsigned))) {
    unsigned code = extras[at] >> 28, operand = extras[at] & 0xffff;
    unsigned more = code == LAUNCH_DIM     ? (unsigned)__builtin_popcount(operand)
                    : code == LAUNCH_ASYNC ? operand == 0xffff
                    : code == LAUNCH_WAIT  ? (unsigned)MAX((short)operand, 0)
                                           : 0;
    for (at++; more-- && at < MOST_EXTRAS - 1;)
      extras[at++] = va_arg(list, unsigned);
  }
  va_end(list);
  BEGIN;
  construct.launches = true;
  GOACC_parallel_keyed(flags, kernel, count, hosts, sizes, spaced, EXTRAS(extras));
  end();
}

EXPORTED void __wrap_GOACC_data_start(int flags, ITEMS) {
  BEGIN;
  open_region(count, hosts, sizes, kinds);
  GOACC_data_start(flags, count, hosts, sizes, spaced);
  learn_mappings();
  end();
}

EXPORTED void __wrap_GOACC_data_end(void) { close_region(GOACC_data_end); }

EXPORTED void __wrap_GOACC_declare(int flags, ITEMS) {
  BEGIN;
  GOACC_declare(flags, count, hosts, sizes, spaced);
  learn_mappings();
  end();
}

#define OPENACC_DATA(name, is_update)                                                              \
  void name(int, ITEMS, int, int, ...);                                                            \
  EXPORTED void __wrap_##name(int flags, ITEMS, int async, int waits, ...) {                       \
    int extras[MOST_EXTRAS] = {0};                                                                 \
    va_list list;                                                                                  \
    va_start(list, waits);                                                                         \
    for (int at = 0; at < MIN(waits, MOST_EXTRAS); at++)                                           \
      extras[at] = va_arg(list, int);                                                              \
    va_end(list);                                                                                  \
    BEGIN;                                                                                         \
    if ((construct.needs_presence = is_update))                                                    \
      refuse_partial_update();                                                                     \
    name(flags, count, hosts, sizes, spaced, async, MIN(waits, MOST_EXTRAS), EXTRAS(extras));      \
    learn_mappings();                                                                              \
    end();                                                                                         \
  }

OPENACC_DATA(GOACC_update, true) OPENACC_DATA(GOACC_enter_data, false)
OPENACC_DATA(GOACC_exit_data, false)

/* The host's libgomp would answer these for the host. */
EXPORTED int __wrap_omp_is_initial_device(void) { return !runner.side; }

EXPORTED int __wrap_omp_is_initial_device_(void) { return !runner.side; }

EXPORTED int __wrap_omp_get_device_num(void) { return runner.side ? 0 : omp_get_initial_device(); }

EXPORTED int __wrap_omp_get_device_num_(void) { return __wrap_omp_get_device_num(); }

EXPORTED int __wrap_acc_on_device(int type) {
  return runner.side ? type == ACC_DEVICE_NOT_HOST || type == ACC_DEVICE_NVIDIA || !type
                     : acc_on_device(type);
}

EXPORTED int __wrap_acc_on_device_h_(int *type) { return __wrap_acc_on_device(*type); }
