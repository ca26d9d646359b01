/* Answers a port that looks for its GPU, in the builds that run on the host, through the linker's
 * --wrap. It sees one device, as it does on the emulated one, and choosing that changes nothing. */
#include <stddef.h>
#include <string.h>
#include <unistd.h>

#pragma GCC visibility push(hidden)

enum { PROPERTY_IS_TEXT = 0x10000 };
static const char NAME[] = "emulated device";

#define ANSWER(name, fortran_name, value)                                                          \
  int __wrap_##name(void) { return value; }                                                        \
  int __wrap_##fortran_name(void) { return value; }

ANSWER(acc_init, acc_init_h_, 0)
ANSWER(acc_shutdown, acc_shutdown_h_, 0)
ANSWER(acc_set_device_type, acc_set_device_type_h_, 0)
ANSWER(acc_set_device_num, acc_set_device_num_h_, 0)
ANSWER(acc_get_device_num, acc_get_device_num_h_, 0)
ANSWER(acc_get_num_devices, acc_get_num_devices_h_, 1)
ANSWER(omp_get_num_devices, omp_get_num_devices_, 1)

size_t __wrap_acc_get_property(int number, int type, int property) {
  (void)number, (void)type;
  return property & PROPERTY_IS_TEXT ? 0 : (size_t)sysconf(_SC_PHYS_PAGES) * getpagesize();
}

/* Fortran passes these two routines' numbers by value too. */
size_t __wrap_acc_get_property_h_(int number, int type, int property) {
  return __wrap_acc_get_property(number, type, property);
}

const char *__wrap_acc_get_property_string(void) { return NAME; }

void __wrap_acc_get_property_string_h_(int number, int type, int property, char *text,
                                       size_t length) {
  (void)number, (void)type, (void)property;
  memcpy(memset(text, ' ', length), NAME, length < strlen(NAME) ? length : strlen(NAME));
}
