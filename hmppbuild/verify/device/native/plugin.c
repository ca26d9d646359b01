/* What libgomp asks of a plugin (its libgomp-plugin.h). It loads this one in place of NVIDIA's.
 *
 * Later releases add parameters at the ends of these functions, which can be ignored. Without
 * `async_run`, libgomp runs `target nowait` at once.
 */
#include "device.h"

#include <dlfcn.h>
#include <unistd.h>

enum { RUNS_HOST_CODE = 2, OPENMP = 4, OPENACC = 8, NVIDIA_PTX = 5 };
enum { PROPERTY_IS_TEXT = 0x10000 };

typedef void Kernel(void *);

static int number_of(void *queue) { return (intptr_t)queue; }

/* GCC 13 and 14 each raised the version, and each added one of these symbols. */
EXPORTED unsigned GOMP_OFFLOAD_version(void) {
  return 1 + !!dlsym(RTLD_DEFAULT, "GOMP_PLUGIN_target_rev") +
         !!dlsym(RTLD_DEFAULT, "GOMP_target_map_indirect_ptr");
}

EXPORTED const char *GOMP_OFFLOAD_get_name(void) { return "nvptx"; }

EXPORTED unsigned GOMP_OFFLOAD_get_caps(void) { return RUNS_HOST_CODE | OPENMP | OPENACC; }

EXPORTED int GOMP_OFFLOAD_get_type(void) { return NVIDIA_PTX; }

EXPORTED int GOMP_OFFLOAD_get_num_devices(void) { return 1; }

EXPORTED bool GOMP_OFFLOAD_init_device(void) {
  log_start();
  return true;
}

EXPORTED bool GOMP_OFFLOAD_fini_device(void) { return true; }

EXPORTED int GOMP_OFFLOAD_load_image(int device, unsigned version, const void *image, void *table) {
  (void)device, (void)version, (void)image;
  lock_tables();
  int count = globals_load(table);
  unlock_tables();
  return count;
}

EXPORTED bool GOMP_OFFLOAD_unload_image(void) { return true; }

EXPORTED void *GOMP_OFFLOAD_alloc(int device, size_t size) {
  (void)device;
  lock_tables();
  void *block = block_allocate(size);
  unlock_tables();
  return block;
}

EXPORTED bool GOMP_OFFLOAD_free(int device, uintptr_t block) {
  (void)device;
  lock_device();
  lock_tables();
  block_free(block);
  unlock_tables();
  unlock_device();
  return true;
}

EXPORTED bool GOMP_OFFLOAD_openacc_async_host2dev(int device, uintptr_t to, uintptr_t from,
                                                  size_t size, void *queue) {
  (void)device;
  copy_to_device(to, from, size, number_of(queue));
  return true;
}

EXPORTED bool GOMP_OFFLOAD_openacc_async_dev2host(int device, uintptr_t to, uintptr_t from,
                                                  size_t size, void *queue) {
  (void)device;
  copy_to_host(to, from, size, number_of(queue));
  return true;
}

EXPORTED bool GOMP_OFFLOAD_host2dev(int device, uintptr_t to, uintptr_t from, size_t size) {
  return GOMP_OFFLOAD_openacc_async_host2dev(device, to, from, size, NULL);
}

EXPORTED bool GOMP_OFFLOAD_dev2host(int device, uintptr_t to, uintptr_t from, size_t size) {
  return GOMP_OFFLOAD_openacc_async_dev2host(device, to, from, size, NULL);
}

EXPORTED bool GOMP_OFFLOAD_dev2dev(int device, uintptr_t to, uintptr_t from, size_t size) {
  (void)device;
  copy_on_device(to, from, size);
  return true;
}

EXPORTED void GOMP_OFFLOAD_run(int device, Kernel *kernel, void **arguments, void **options) {
  (void)device;
  launch(kernel, arguments, options, 0);
}

EXPORTED void GOMP_OFFLOAD_openacc_async_exec(Kernel *kernel, size_t count, void **hosts,
                                              void **arguments, unsigned *grid, void *mapped,
                                              void *queue) {
  (void)count, (void)hosts, (void)grid, (void)mapped;
  /* Up to GCC 12 the arguments lie on the host's stack, where a kernel may not look. */
  size_t items = directive ? directive->count : 0;
  void **own = allocated(malloc((items + 1) * sizeof *own));
  if (items)
    memcpy(own, arguments, items * sizeof *own);
  if (checking)
    shadow_fill((uintptr_t)own | ON_DEVICE, (items + 1) * sizeof *own, OWN);
  launch(kernel, directive ? own : arguments, NULL, number_of(queue));
  free(own);
}

EXPORTED void GOMP_OFFLOAD_openacc_exec(Kernel *kernel, size_t count, void **hosts,
                                        void **arguments, unsigned *grid, void *mapped) {
  GOMP_OFFLOAD_openacc_async_exec(kernel, count, hosts, arguments, grid, mapped, NULL);
}

EXPORTED void *GOMP_OFFLOAD_openacc_create_thread_data(void) { return NULL; }

EXPORTED void GOMP_OFFLOAD_openacc_destroy_thread_data(void) {}

EXPORTED void *GOMP_OFFLOAD_openacc_async_construct(void) { return (void *)(intptr_t)queue_new(); }

EXPORTED bool GOMP_OFFLOAD_openacc_async_synchronize(void *queue) {
  queue_follow(0, number_of(queue));
  return true;
}

EXPORTED bool GOMP_OFFLOAD_openacc_async_destruct(void) { return true; }

EXPORTED int GOMP_OFFLOAD_openacc_async_test(void *queue) {
  return GOMP_OFFLOAD_openacc_async_synchronize(queue);
}

EXPORTED bool GOMP_OFFLOAD_openacc_async_serialize(void *earlier, void *later) {
  queue_follow(number_of(later), number_of(earlier));
  return true;
}

EXPORTED void GOMP_OFFLOAD_openacc_async_queue_callback(void *queue, void (*function)(void *),
                                                        void *argument) {
  (void)queue;
  function(argument);
}

/* It returns a union of a pointer and a size. */
EXPORTED uintptr_t GOMP_OFFLOAD_openacc_get_property(int device, int property) {
  (void)device;
  return property & PROPERTY_IS_TEXT ? (uintptr_t) "emulated device"
                                     : (uintptr_t)sysconf(_SC_PHYS_PAGES) * getpagesize();
}
