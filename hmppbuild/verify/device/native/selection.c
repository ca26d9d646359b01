/* The program's choice of a GPU, through the linker's --wrap. Any kind and number is this device. */
#include "device.h"

enum { ACC_DEVICE_NVIDIA = 5, ACC_DEVICE_RADEON = 8 };

void acc_set_device_type(int type);
void acc_set_device_num(int number, int type);
void acc_shutdown(int type);
int acc_get_num_devices(int type);
int acc_get_device_num(int type);
void acc_map_data(void *host, void *device, size_t size);
int omp_target_associate_ptr(const void *host, const void *device, size_t size, size_t offset,
                             int number);

static int own(int type) { return type == ACC_DEVICE_RADEON ? ACC_DEVICE_NVIDIA : type; }

#define BY_TYPE(result, name, call)                                                                \
  EXPORTED result __wrap_##name(int type) { return call(own(type)); }                              \
  EXPORTED result __wrap_##name##_h_(int *type) { return call(own(*type)); }

/* libgomp refuses `acc_init` once a device has been chosen, which other runtimes allow. */
BY_TYPE(void, acc_init, acc_set_device_type)
BY_TYPE(void, acc_set_device_type, acc_set_device_type)
BY_TYPE(void, acc_shutdown, acc_shutdown)
BY_TYPE(int, acc_get_num_devices, acc_get_num_devices)
BY_TYPE(int, acc_get_device_num, acc_get_device_num)

EXPORTED void __wrap_acc_set_device_num(int number, int type) {
  acc_set_device_num(MIN(number, 0), own(type));
}

EXPORTED void __wrap_acc_set_device_num_h_(int *number, int *type) {
  __wrap_acc_set_device_num(*number, *type);
}

/* A run with one memory cannot follow these two, so its results say nothing of this run's. */
EXPORTED void __wrap_acc_map_data(void *host, void *device, size_t size) {
  remark("own-mapping", CALLER);
  acc_map_data(host, device, size);
}

EXPORTED int __wrap_omp_target_associate_ptr(const void *host, const void *device, size_t size,
                                             size_t offset, int number) {
  remark("own-mapping", CALLER);
  return omp_target_associate_ptr(host, device, size, offset, number);
}
