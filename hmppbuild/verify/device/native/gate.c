/* Keeps the host's other threads away from the globals while a kernel has the device's values there.
 *
 * A thread passes the gate just before an access, and nothing tells us when that is over. It is
 * once the thread sleeps, is back at the gate, or has run for much longer than an access takes.
 */
#include "device.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { ACCESS_NANOSECONDS = 200000, PAUSE_MICROSECONDS = 20 };

typedef struct Visitor {
  atomic_bool is_inside;
  long id;
  clockid_t clock;
  struct Visitor *next;
} Visitor;

static atomic_bool is_closed;
static Visitor *visitors;
static PER_THREAD Visitor *self;

void gate_pass(void) {
  if (self && self->is_inside && !is_closed)
    return;
  if (self)
    self->is_inside = false;
  lock_device();
  if (!self) {
    Visitor *visitor = allocated(malloc(sizeof *visitor));
    *visitor = (Visitor){.id = syscall(SYS_gettid), .next = visitors};
    pthread_getcpuclockid(pthread_self(), &visitor->clock);
    self = visitors = visitor;
  }
  self->is_inside = true;
  unlock_device();
}

static int64_t time_run(const Visitor *visitor) {
  struct timespec time = {0};
  clock_gettime(visitor->clock, &time);
  return time.tv_sec * (int64_t)1000000000 + time.tv_nsec;
}

static bool is_awake(const Visitor *visitor) {
  char path[64], status[128] = "";
  snprintf(path, sizeof path, "/proc/self/task/%ld/stat", visitor->id);
  int file = open(path, O_RDONLY);
  if (file < 0)
    return false;
  const char *name_end = read(file, status, sizeof status - 1) > 0 ? strrchr(status, ')') : NULL;
  close(file);
  return name_end && (name_end[2] == 'R' || name_end[2] == 'D');
}

/* The caller holds `lock_device` until it opens the gate again. */
void gate_close(void) {
  is_closed = true;
  for (Visitor *visitor = visitors; visitor; visitor = visitor->next)
    if (visitor != self && visitor->is_inside) {
      int64_t start = time_run(visitor);
      while (visitor->is_inside && is_awake(visitor) &&
             time_run(visitor) - start < ACCESS_NANOSECONDS)
        usleep(PAUSE_MICROSECONDS);
      visitor->is_inside = false;
    }
}

void gate_open(void) { is_closed = false; }
