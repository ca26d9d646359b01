/* Logs the calls that lead to a fatal signal, and then lets that take its course. */
#include "device.h"

#include <execinfo.h>
#include <signal.h>

enum { MOST_FRAMES = 32, INTERRUPTED_FRAME = 2 };

static const int fatal[] = {SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL};
static struct sigaction earlier[NSIG];

static void crashed(int number, siginfo_t *cause, void *context) {
  (void)context;
  void *frames[MOST_FRAMES];
  sigaction(number, &earlier[number], NULL);
  /* The log takes return addresses, which lie just after their instruction. */
  for (int i = INTERRUPTED_FRAME, count = backtrace(frames, MOST_FRAMES); i < count; i++)
    write_remark("crash", (uintptr_t)frames[i] + (i == INTERRUPTED_FRAME));
  /* A faulting instruction runs again by itself. */
  if (cause->si_code <= 0)
    raise(number);
}

/* Call this after the Fortran runtime has set its own handlers. */
void crashes_watch(void) {
  struct sigaction action = {.sa_sigaction = crashed, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  /* Its first call allocates, which a handler may not. */
  backtrace(&(void *){NULL}, 1);
  for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++)
    sigaction(fatal[i], &action, &earlier[fatal[i]]);
}
