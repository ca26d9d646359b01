/* An emulated offload device for GCC: a plugin for libgomp, with memory of its own.
 *
 * libgomp does all the mapping, and the host's copy of each kernel runs on the CPU. Copies and
 * launches are always counted. If the program was compiled with -fsanitize=thread, whose calls
 * come here, each access is checked too: it is a fault if a read gives another value than it
 * would with one memory. Where a write may have gone unseen, the checks stay silent.
 */
#define _GNU_SOURCE
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))
#define CALLER ((uintptr_t)__builtin_return_address(0))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* ranges.c: sets of disjoint address ranges. The caller holds `lock_tables`. */
typedef struct {
  uintptr_t start, end;
  void *value;
} Range;
typedef struct {
  Range *items;
  size_t count, room;
} Ranges;
void lock_tables(void);
void unlock_tables(void);
void *allocated(void *memory);
void ranges_add(Ranges *, uintptr_t start, uintptr_t end, void *value);
void ranges_remove(Ranges *, Range *);
Range *ranges_overlapping(const Ranges *, uintptr_t start, uintptr_t end);
Range *ranges_nearest(const Ranges *, uintptr_t address);

/* shadow.c: what is known of each byte. A key is an address, plus ON_DEVICE for the device's
 * side, since a global has the same address on both. */
#define ON_DEVICE ((uintptr_t)1 << 48)
enum { CHUNK_BITS = 24, CHUNK = 1 << CHUNK_BITS, CHUNKS = 2 << (48 - CHUNK_BITS) };
/* The planes of a chunk: the state, the value when that state began, and for every four bytes
 * the queued operations that last wrote and read them. */
enum { STATE = 0, SEEN = CHUNK, WRITER = 2 * CHUNK, READER = 3 * CHUNK, PLANES = 4 };
enum {
  SHARED = 1,  /* Both sides have this value. */
  UNREAD = 2,  /* With SHARED: it was copied here, and nothing has read that copy. */
  OWN = 4,     /* Valid, and a write changes nothing that we know of the other side. */
  STALE = 8,   /* The other side was written later. */
  LOST = 16,   /* Stale, and the later value is gone. */
  UNSET = 32,  /* Device memory that nothing has set, or a copy of that. */
  POISON = 255 /* The value of unset bytes, which makes a NaN. */
};
extern bool checking;
extern uint8_t **shadow;
void shadow_start(void);
uint8_t *shadow_of(uintptr_t key);
void shadow_fill(uintptr_t key, size_t size, uint8_t state);
void shadow_change(uintptr_t key, size_t size, uint8_t states, uint8_t state);
void shadow_share(uintptr_t key, const uint8_t *value, size_t size, uint8_t state);
void shadow_forget_queues(uintptr_t key, size_t size);
static inline uint8_t *shadow_if_any(uintptr_t key) {
  uint8_t *chunk = shadow[(key >> CHUNK_BITS) % CHUNKS];
  return chunk ? chunk + key % CHUNK : NULL;
}
static inline size_t within_chunk(uintptr_t key, size_t size) {
  return MIN(size, CHUNK - key % CHUNK);
}

/* directives.c: the construct that this thread is in. */
typedef struct {
  uintptr_t site;
  int item; /* Its place in the construct's list of maps, or one of these. */
} Origin;
enum { NO_ITEM = -1, GLOBAL_ITEM = -2 /* `site` is the variable's address. */ };
typedef struct {
  uintptr_t site;
  size_t count;
  void **hosts;
  size_t *sizes;
  unsigned short *kinds;
  bool needs_presence; /* An OpenACC update. */
  int queue;           /* Of an OpenMP construct with `nowait`. */
  bool launches;
} Directive;
typedef enum { ARRAY, DESCRIPTOR, PRIVATE_COPY, BARE_POINTER, OTHER_ITEM } ItemRole;
extern PER_THREAD Directive *directive;
extern PER_THREAD uintptr_t *probe;
ItemRole role_of(const Directive *, size_t item);
uintptr_t current_site(void);
void report_refusal(void);

/* memory.c: the device's memory. */
typedef struct {
  uintptr_t start, size;
  uintptr_t site;
  const Directive *maker; /* Until that construct has mapped all its items. */
  bool is_raw;            /* From a runtime routine, so that all of it is in bounds. */
  Ranges used;
} Block;
extern uintptr_t arena, arena_size;
static inline bool in_arena(uintptr_t address) { return address - arena < arena_size; }
void *block_allocate(size_t size);
void block_free(uintptr_t start);
Block *block_at(uintptr_t address);
void block_use(uintptr_t device, size_t size);
void blocks_settle(void);

/* mappings.c: which device bytes stand for which host bytes. */
typedef struct {
  uintptr_t host, device, size;
  Origin origin;
  unsigned long launches;
  bool host_is_freed;
} Mapping;
typedef struct {
  uintptr_t host, size;
  Origin origin;
  uint64_t digest, order;
} History;
Mapping *mapping_at(uintptr_t key);
Mapping *mapping_overlapping(uintptr_t host, size_t size);
Mapping *mapping_nearest(uintptr_t device);
Mapping *mapping_add(uintptr_t host, uintptr_t device, size_t size, Origin);
Mapping *mapping_of_item(size_t item, uintptr_t device);
void mappings_end(uintptr_t device, size_t size);
void mappings_host_freed(uintptr_t host, size_t size);
History *history_of(uintptr_t host, size_t size);
Origin origin_of(uintptr_t key);
bool was_scalar(uintptr_t host);
static inline uintptr_t other_side(const Mapping *mapping, uintptr_t key) {
  return key & ON_DEVICE ? key - ON_DEVICE - mapping->device + mapping->host
                         : (key - mapping->host + mapping->device) | ON_DEVICE;
}

/* globals.c: variables that are declared for the device. */
extern uintptr_t globals_start, globals_span; /* They all lie within this. */
int globals_load(void *table);
void globals_trade(void);
void globals_sweep(bool on_device);
bool is_linked_global(uintptr_t address);
uint8_t *value_of(uintptr_t key);

/* gate.c */
void gate_pass(void);
void gate_close(void);
void gate_open(void);

/* coherence.c: the rules that keep the shadow. */
void note_read(uintptr_t key, size_t size, uintptr_t site);
void note_write(uintptr_t key, size_t size);
void note_library_write(uintptr_t key, size_t size, uintptr_t site);
void note_copy(uintptr_t to, uintptr_t from, size_t size);
void note_unmapping(const Mapping *);
void sweep(Mapping *, bool on_device);

/* queues.c: asynchronous work. Queue 0 is the host, and the next few are for OpenMP's tasks. */
enum { TASK_QUEUES = 32 };
typedef uint64_t QueueSet;
#define TASKS (((QueueSet)2 << TASK_QUEUES) - 2)
extern bool work_is_queued;
int queue_new(void);
void queue_begin(int queue);
void queue_follow(int later, int earlier);
void queues_finish(QueueSet);
void queue_access(int queue, uintptr_t key, size_t size, bool writes, uintptr_t site);
void queue_hold(int queue, uintptr_t host, const void *data, size_t size);
void queues_deliver(uintptr_t host, size_t size);
bool queues_hold(uintptr_t host, size_t size);

/* tasks.c */
int task_begin(uintptr_t site, bool launches, unsigned *flags, void **depend);

/* crashes.c */
void crashes_watch(void);

/* kernels.c */
typedef struct {
  uintptr_t side; /* ON_DEVICE in a kernel, else 0. */
  uintptr_t stack, stack_size;
} Runner;
extern PER_THREAD Runner runner;
extern int kernel_queue;
extern uintptr_t kernel_stack, kernel_stack_size;
void lock_device(void);
void unlock_device(void);
void launch(void (*kernel)(void *), void **arguments, void **launch_options, int queue);
bool is_on_host_stack(uintptr_t address);
void stray_access(uintptr_t address, bool writes, uintptr_t site);

/* copies.c */
void copy_to_device(uintptr_t device, uintptr_t host, size_t size, int queue);
void copy_to_host(uintptr_t host, uintptr_t device, size_t size, int queue);
void copy_on_device(uintptr_t to, uintptr_t from, size_t size);
void copies_read(uintptr_t key, size_t size);
void copies_discarded(uintptr_t key, size_t size);

/* accesses.c */
void check_range(const void *start, size_t size, bool writes, uintptr_t site);

/* log.c */
typedef struct {
  uint64_t copies, bytes;
} Amount;
typedef struct {
  Amount all, unchanged, unread;
} Traffic;
typedef struct {
  Origin at, array;
  uint64_t launches, argument_bytes;
  Traffic to_device, to_host;
} Tally;
Tally *tally_of(Origin at, Origin array);
bool is_reported(const char *fault, uintptr_t site);
void report(const char *fault, uintptr_t site, bool writes, Origin array);
void remark(const char *kind, uintptr_t site);
void write_remark(const char *kind, uintptr_t site);
void log_start(void);
