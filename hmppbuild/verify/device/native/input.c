/* The writes of the C library's input routines, through the linker's --wrap. Unseen, a write of the
 * value that a byte already has would leave that byte stale. */
#include "device.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

EXPORTED size_t __wrap_fread(void *to, size_t size, size_t count, FILE *file) {
  count = fread(to, size, count, file);
  check_range(to, size * count, true, CALLER);
  return count;
}

EXPORTED ssize_t __wrap_read(int file, void *to, size_t size) {
  ssize_t count = read(file, to, size);
  check_range(to, MAX(count, 0), true, CALLER);
  return count;
}

EXPORTED ssize_t __wrap_pread(int file, void *to, size_t size, off_t offset) {
  ssize_t count = pread(file, to, size, offset);
  check_range(to, MAX(count, 0), true, CALLER);
  return count;
}

/* The bytes of the number that a conversion stores, or 0 if it stores something else. */
static size_t size_of(const char *length, char conversion) {
  if (strchr("aAeEfFgG", conversion))
    return *length == 'L' ? sizeof(long double) : *length == 'l' ? sizeof(double) : sizeof(float);
  if (!strchr("diouxX", conversion))
    return 0;
  if (*length == 'h')
    return length[1] == 'h' ? sizeof(char) : sizeof(short);
  return *length == conversion ? sizeof(int) : sizeof(long);
}

/* It stops at a numbered argument, which only hides writes. */
static void check_scanned(const char *at, va_list targets, int stored, uintptr_t site) {
  while (stored > 0 && (at = strchr(at, '%'))) {
    bool is_skipped = at[1] == '*' || at[1] == '%';
    const char *length = at + 1 + strspn(at + 1, "*'m0123456789");
    at = length + strspn(length, "hlLqjzt");
    char conversion = *at++;
    if (conversion == '[')
      at = strchr(at + 1 + (*at == '^'), ']');
    if (!conversion || conversion == '$' || !at)
      return;
    if (!is_skipped) {
      check_range(va_arg(targets, void *), size_of(length, conversion), true, site);
      stored -= conversion != 'n';
    }
  }
}

#define SCAN(name, call, ...)                                                                      \
  EXPORTED int __wrap_##name(__VA_ARGS__, ...) {                                                   \
    va_list targets, again;                                                                        \
    va_start(targets, format);                                                                     \
    va_copy(again, targets);                                                                       \
    int stored = call;                                                                             \
    check_scanned(format, again, stored, CALLER);                                                  \
    va_end(again);                                                                                 \
    va_end(targets);                                                                               \
    return stored;                                                                                 \
  }
/* glibc's header gives these routines a prefix, by the standard that is compiled for. */
#define SCANS(prefix)                                                                              \
  SCAN(prefix##scanf, vscanf(format, targets), const char *format)                                 \
  SCAN(prefix##fscanf, vfscanf(file, format, targets), FILE *file, const char *format)             \
  SCAN(prefix##sscanf, vsscanf(text, format, targets), const char *text, const char *format)

SCANS(__isoc99_) SCANS(__isoc23_)
