/* Runs kernels, one at a time, and tells the device's threads and memory from the host's. */
#include "device.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { HOST_FALLBACK = -2, STACK_BYTES = 1 << 30, GUARD_BYTES = 1 << 20, FARTHEST = 1 << 30 };

typedef struct {
  void *(*function)(void *);
  void *argument;
} ThreadStart;

void GOMP_target_ext(int device, void (*kernel)(void *), size_t count, void **hosts, size_t *sizes,
                     unsigned short *kinds, unsigned flags, void **depend, void **options);

PER_THREAD Runner runner;
int kernel_queue;
uintptr_t kernel_stack, kernel_stack_size;
static pthread_mutex_t device = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static Ranges thread_stacks;
static struct {
  void (*kernel)(void *);
  void **arguments, **options;
  const Directive *directive;
} running;

void lock_device(void) { pthread_mutex_lock(&device); }

void unlock_device(void) { pthread_mutex_unlock(&device); }

static Range own_stack(void) {
  pthread_attr_t attributes;
  void *start = NULL;
  size_t size = 0;
  if (!pthread_getattr_np(pthread_self(), &attributes)) {
    pthread_attr_getstack(&attributes, &start, &size);
    pthread_attr_destroy(&attributes);
  }
  return (Range){(uintptr_t)start, (uintptr_t)start + size, NULL};
}

bool is_on_host_stack(uintptr_t address) {
  static PER_THREAD Range stack;
  if (!stack.end)
    stack = own_stack();
  return address >= (uintptr_t)__builtin_frame_address(0) && address < stack.end &&
         address >= stack.start;
}

/* libgomp's own way to run a kernel on the host gives it a fresh team and fresh settings. */
static void run_kernel(void) {
  GOMP_target_ext(HOST_FALLBACK, running.kernel, 0, running.arguments, NULL, NULL, 0, NULL,
                  running.options);
}

/* Private and automatic arrays need more stack than the host's thread may have. */
static void run_on_large_stack(void) {
  if (!kernel_stack) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK;
    void *stack = allocated(mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, flags, -1, 0));
    mprotect(stack, GUARD_BYTES, PROT_NONE);
    kernel_stack = (uintptr_t)stack;
    kernel_stack_size = STACK_BYTES;
  }
  ucontext_t host, kernel;
  getcontext(&kernel);
  kernel.uc_stack = (stack_t){.ss_sp = (void *)kernel_stack, .ss_size = STACK_BYTES};
  kernel.uc_link = &host;
  makecontext(&kernel, run_kernel, 0);
  runner = (Runner){ON_DEVICE, kernel_stack, STACK_BYTES};
  swapcontext(&host, &kernel);
  runner = (Runner){0};
}

static void sweep_items(void **arguments, bool on_device) {
  for (size_t i = 0; directive && i < directive->count; i++)
    if (in_arena((uintptr_t)arguments[i]) && role_of(directive, i) != PRIVATE_COPY)
      sweep(mapping_at((uintptr_t)arguments[i] | ON_DEVICE), on_device);
  globals_sweep(on_device);
}

void launch(void (*kernel)(void *), void **arguments, void **options, int queue) {
  lock_device();
  gate_close();
  lock_tables();
  for (size_t i = 0; directive && i < directive->count; i++)
    if (role_of(directive, i) <= DESCRIPTOR && arguments[i])
      mapping_of_item(i, (uintptr_t)arguments[i]);
  tally_of((Origin){current_site(), NO_ITEM}, (Origin){0, NO_ITEM})->launches++;
  queue_begin(kernel_queue = queue ? queue : directive ? directive->queue : 0);
  if (checking)
    sweep_items(arguments, false);
  running = (__typeof__(running)){kernel, arguments, options, directive};
  globals_trade();
  unlock_tables();
  directive = NULL;
  run_on_large_stack();
  directive = (Directive *)running.directive;
  lock_tables();
  globals_trade();
  if (checking)
    sweep_items(arguments, true);
  unlock_tables();
  gate_open();
  unlock_device();
}

static void thread_ended(void *stack) {
  lock_tables();
  ranges_remove(&thread_stacks, ranges_overlapping(&thread_stacks, (uintptr_t)stack, UINTPTR_MAX));
  unlock_tables();
  runner = (Runner){0};
}

static void *device_thread(void *argument) {
  ThreadStart start = *(ThreadStart *)argument;
  free(argument);
  Range stack = own_stack();
  runner = (Runner){ON_DEVICE, stack.start, stack.end - stack.start};
  lock_tables();
  ranges_add(&thread_stacks, stack.start, stack.end, NULL);
  unlock_tables();
  void *result;
  pthread_cleanup_push(thread_ended, (void *)stack.start);
  result = start.function(start.argument);
  pthread_cleanup_pop(true);
  return result;
}

/* The threads that a kernel starts belong to the device. */
EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *wanted,
                            void *(*function)(void *), void *argument) {
  __typeof__(pthread_create) *next = dlsym(RTLD_NEXT, "pthread_create");
  if (!runner.side)
    return next(thread, wanted, function, argument);
  pthread_attr_t attributes;
  int detachment = PTHREAD_CREATE_JOINABLE;
  if (wanted)
    pthread_attr_getdetachstate(wanted, &detachment);
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, detachment);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  ThreadStart *start = allocated(malloc(sizeof *start));
  *start = (ThreadStart){function, argument};
  int error = next(thread, &attributes, device_thread, start);
  pthread_attr_destroy(&attributes);
  return error;
}

/* Constants and thread-local variables would be in the device's own image. */
static int is_in_image(struct dl_phdr_info *module, size_t size, void *address) {
  (void)size;
  for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum;
       part++) {
    bool is_constant =
        part->p_type == PT_GNU_RELRO || (part->p_type == PT_LOAD && !(part->p_flags & PF_W));
    uintptr_t start = part->p_type == PT_TLS ? (uintptr_t)module->dlpi_tls_data
                                             : module->dlpi_addr + part->p_vaddr;
    if ((is_constant || (part->p_type == PT_TLS && start)) &&
        (uintptr_t)address - start < part->p_memsz) {
      if (is_constant)
        shadow_fill(start | ON_DEVICE, part->p_memsz, OWN);
      return true;
    }
  }
  return false;
}

/* The pointer among the kernel's arguments that most likely leads to this host address. */
static Origin pointer_to(uintptr_t address) {
  const Directive *construct = running.directive;
  Origin best = {0, NO_ITEM};
  uintptr_t nearest = 0;
  for (size_t i = 0; construct && i < construct->count; i++) {
    uintptr_t pointer = (uintptr_t)construct->hosts[i];
    ItemRole role = role_of(construct, i);
    if (role <= PRIVATE_COPY && construct->sizes[i] == sizeof pointer)
      memcpy(&pointer, (void *)pointer, sizeof pointer);
    else if (role != BARE_POINTER)
      continue;
    if (nearest < pointer && pointer <= address && address - pointer < FARTHEST) {
      nearest = pointer;
      best = (Origin){construct->site, i};
    }
  }
  return best;
}

/* A kernel touches a byte that the shadow does not know as the device's. */
void stray_access(uintptr_t address, bool writes, uintptr_t site) {
  if (is_reported("outside-section", site) || is_reported("host-pointer", site) ||
      is_reported("null-pointer", site))
    return;
  lock_tables();
  const Directive *construct = running.directive;
  Origin none = {0, NO_ITEM};
  Dl_info symbol;
  if (in_arena(address)) {
    Mapping *nearest = mapping_nearest(address);
    bool is_near = nearest && block_at(nearest->device) == block_at(address);
    report("outside-section", site, writes, is_near ? nearest->origin : none);
  } else if (ranges_overlapping(&thread_stacks, address, address + 1) ||
             is_linked_global(address) || dl_iterate_phdr(is_in_image, (void *)address)) {
    /* It is the device's after all. */
  } else if (msync((void *)(address - address % getpagesize()), 1, MS_ASYNC)) {
    /* OpenMP makes a pointer null if what it points to is absent. */
    bool is_named = false;
    for (size_t i = 0; construct && i < construct->count; i++)
      if (role_of(construct, i) == BARE_POINTER && construct->hosts[i] && !running.arguments[i]) {
        report("null-pointer", site, writes, (Origin){construct->site, i});
        is_named = true;
      }
    if (!is_named)
      report("null-pointer", site, writes, none);
  } else {
    Origin array = dladdr((void *)address, &symbol) ? (Origin){address, GLOBAL_ITEM}
                                                    : origin_of(address);
    report("host-pointer", site, writes, array.site ? array : pointer_to(address));
  }
  unlock_tables();
}
