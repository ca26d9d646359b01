/* The reads and writes of library routines, through the linker's --wrap: the C library's, Fortran's
 * input and output, and MPI's. Other libraries go unseen, which only hides faults. */
#include "device.h"

#include <stdio.h>

#define WEAK __attribute__((weak))

static void check_written(void *start, size_t size, uintptr_t site) {
  uintptr_t address = (uintptr_t)start;
  if (checking && arena)
    note_library_write(address | (in_arena(address) ? ON_DEVICE : runner.side), size, site);
}

EXPORTED void *__wrap_memcpy(void *to, const void *from, size_t size) {
  check_range(from, size, false, CALLER);
  check_range(to, size, true, CALLER);
  return memcpy(to, from, size);
}

EXPORTED void *__wrap_memmove(void *to, const void *from, size_t size) {
  check_range(from, size, false, CALLER);
  check_range(to, size, true, CALLER);
  return memmove(to, from, size);
}

EXPORTED void *__wrap_memset(void *to, int value, size_t size) {
  check_range(to, size, true, CALLER);
  return memset(to, value, size);
}

EXPORTED size_t __wrap_fwrite(const void *from, size_t size, size_t count, FILE *file) {
  check_range(from, size * count, false, CALLER);
  return fwrite(from, size, count, file);
}

/* gfortran's array descriptor, as it has been since GCC 8. */
typedef struct {
  char *base;
  size_t offset, element_size;
  int version;
  signed char rank, type;
  short attribute;
  ptrdiff_t span;
  struct {
    ptrdiff_t stride, lower, upper;
  } dimensions[];
} Descriptor;

static void check_elements(const Descriptor *array, int rank, char *at, bool writes,
                           uintptr_t site) {
  if (!rank)
    return check_range(at, array->element_size, writes, site);
  const __typeof__(*array->dimensions) *last = &array->dimensions[rank - 1];
  for (ptrdiff_t i = 0; i <= last->upper - last->lower; i++)
    check_elements(array, rank - 1, at + i * last->stride * array->element_size, writes, site);
}

static void check_array(const Descriptor *array, bool writes, uintptr_t site) {
  if (checking && arena && array->base && array->span == (ptrdiff_t)array->element_size)
    check_elements(array, array->rank, array->base, writes, site);
}

#define TRANSFER(name, size, writes)                                                               \
  WEAK void _gfortran_transfer_##name(void *unit, void *item, int kind);                           \
  EXPORTED void __wrap__gfortran_transfer_##name(void *unit, void *item, int kind) {               \
    check_range(item, size, writes, CALLER);                                                       \
    _gfortran_transfer_##name(unit, item, kind);                                                   \
  }
#define TRANSFER_ARRAY(name, writes)                                                               \
  WEAK void _gfortran_transfer_##name(void *unit, Descriptor *array, int kind, size_t length);     \
  EXPORTED void __wrap__gfortran_transfer_##name(void *unit, Descriptor *array, int kind,          \
                                                 size_t length) {                                  \
    check_array(array, writes, CALLER);                                                            \
    _gfortran_transfer_##name(unit, array, kind, length);                                          \
  }

TRANSFER(integer_write, kind, false) TRANSFER(integer, kind, true)
TRANSFER(logical_write, kind, false) TRANSFER(logical, kind, true)
TRANSFER(real_write, kind, false) TRANSFER(real, kind, true)
TRANSFER(complex_write, 2 * kind, false) TRANSFER(complex, 2 * kind, true)
TRANSFER_ARRAY(array_write, false) TRANSFER_ARRAY(array, true)

/* MPI's handles are pointers or integers. Either passes through a register as a `Word`, as do
 * the arguments that a routine does not have. */
typedef uintptr_t Word;
#define MPI_PARAMETERS                                                                             \
  Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, Word l,  \
      Word m
#define MPI_ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m

WEAK int PMPI_Type_size(Word type, int *size);
WEAK int PMPI_Type_get_extent(Word type, intptr_t *start, intptr_t *extent);
WEAK void pmpi_type_size_(Word type, int *size, int *error);
WEAK void pmpi_type_get_extent_(Word type, intptr_t *start, intptr_t *extent, int *error);

/* A type with gaps leaves the bytes that are sent unknown. A negative rank is MPI_PROC_NULL. */
static void check_message(bool is_fortran, Word buffer, Word count, Word type, Word rank,
                          bool writes, uintptr_t site) {
  int number = is_fortran ? *(int *)count : (int)count, size = 0, error;
  intptr_t start = 0, extent = 0;
  if (!checking || !arena || number <= 0 || (rank && (is_fortran ? *(int *)rank : (int)rank) < 0))
    return;
  if (is_fortran && pmpi_type_size_ && pmpi_type_get_extent_) {
    pmpi_type_size_(type, &size, &error);
    pmpi_type_get_extent_(type, &start, &extent, &error);
  } else if (!is_fortran && PMPI_Type_size && PMPI_Type_get_extent) {
    PMPI_Type_size(type, &size);
    PMPI_Type_get_extent(type, &start, &extent);
  }
  if (writes && extent > 0)
    check_written((char *)buffer + start, number * extent, site);
  else if (!writes && size == extent)
    check_range((char *)buffer + start, (size_t)number * size, false, site);
}

static bool is_mapped(Word buffer) {
  return checking && buffer < ON_DEVICE && shadow_if_any(buffer) && *shadow_if_any(buffer);
}

#define SENDS(buffer, count, type, rank) check_message(F, buffer, count, type, rank, 0, CALLER)
#define RECEIVES(buffer, count, type) check_message(F, buffer, count, type, 0, 1, CALLER)
#define MPI_BINDING(name, is_fortran, checks)                                                      \
  WEAK int name(MPI_PARAMETERS);                                                                   \
  EXPORTED int __wrap_##name(MPI_PARAMETERS) {                                                     \
    const bool F = is_fortran;                                                                     \
    checks;                                                                                        \
    return name(MPI_ARGUMENTS);                                                                    \
  }
#define MPI_ROUTINE(c_name, fortran_name, checks)                                                  \
  MPI_BINDING(c_name, false, checks) MPI_BINDING(fortran_name, true, checks)

MPI_ROUTINE(MPI_Send, mpi_send_, SENDS(a, b, c, d))
MPI_ROUTINE(MPI_Ssend, mpi_ssend_, SENDS(a, b, c, d))
MPI_ROUTINE(MPI_Isend, mpi_isend_, SENDS(a, b, c, d))
MPI_ROUTINE(MPI_Issend, mpi_issend_, SENDS(a, b, c, d))
MPI_ROUTINE(MPI_Recv, mpi_recv_, RECEIVES(a, b, c))
MPI_ROUTINE(MPI_Irecv, mpi_irecv_, RECEIVES(a, b, c))
MPI_ROUTINE(MPI_Bcast, mpi_bcast_, RECEIVES(a, b, c))
MPI_ROUTINE(MPI_Sendrecv, mpi_sendrecv_, SENDS(a, b, c, d); RECEIVES(f, g, h))
/* MPI_IN_PLACE is the address of no array, and a real one may follow it. */
MPI_ROUTINE(MPI_Allreduce, mpi_allreduce_, if (is_mapped(a)) SENDS(a, c, d, 0); RECEIVES(b, c, d))
