/* Runs `target nowait` at once where there is no device, through the linker's --wrap. On the host,
 * GCC's deferred task would still read the frame of a procedure that has returned. */
#include <stddef.h>

enum { NOWAIT = 1 };

#define ITEMS size_t count, void **hosts, size_t *sizes, unsigned short *kinds

void __real_GOMP_target_ext(int, void (*)(void *), ITEMS, unsigned, void **, void **);

__attribute__((visibility("hidden"))) void __wrap_GOMP_target_ext(int device, void (*run)(void *),
                                                                  ITEMS, unsigned flags,
                                                                  void **depend, void **options) {
  __real_GOMP_target_ext(device, run, count, hosts, sizes, kinds, flags & ~NOWAIT, depend, options);
}
