/* Shows OpenMP's locks to ThreadSanitizer as mutexes, so that it checks the order they are taken in.
 * The linker's --wrap leads each call here. Names that end in `_` are gfortran's. */

void __tsan_mutex_destroy(void *mutex, unsigned flags);
void __tsan_mutex_pre_lock(void *mutex, unsigned flags);
void __tsan_mutex_post_lock(void *mutex, unsigned flags, int recursion);
int __tsan_mutex_pre_unlock(void *mutex, unsigned flags);
void __tsan_mutex_post_unlock(void *mutex, unsigned flags);

enum { TRIED = 1 << 4 };

static void taken(void *lock, unsigned flags) {
  __tsan_mutex_pre_lock(lock, flags);
  __tsan_mutex_post_lock(lock, flags, 0);
}

static void given_up(void *lock) {
  __tsan_mutex_pre_unlock(lock, 0);
  __tsan_mutex_post_unlock(lock, 0);
}

#define WRAP(name, before, after)                                                                  \
  void __real_##name(void *lock);                                                                  \
  void __wrap_##name(void *lock) {                                                                 \
    before;                                                                                        \
    __real_##name(lock);                                                                           \
    after;                                                                                         \
  }

#define WRAP_LOCKS(end)                                                                            \
  /* A new lock at an old one's address must not inherit its order. */                            \
  WRAP(omp_init_lock##end, __tsan_mutex_destroy(lock, 0), )                                        \
  WRAP(omp_set_lock##end, , taken(lock, 0))                                                        \
  WRAP(omp_unset_lock##end, given_up(lock), )                                                      \
  int __real_omp_test_lock##end(void *lock);                                                       \
  int __wrap_omp_test_lock##end(void *lock) {                                                      \
    int got = __real_omp_test_lock##end(lock);                                                     \
    if (got)                                                                                       \
      taken(lock, TRIED);                                                                          \
    return got;                                                                                    \
  }

WRAP_LOCKS()
WRAP_LOCKS(_)
WRAP(GOMP_critical_name_start, , taken(lock, 0))
WRAP(GOMP_critical_name_end, given_up(lock), )
