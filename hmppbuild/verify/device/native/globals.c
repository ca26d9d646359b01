/* Variables in `declare target` or `declare create`.
 *
 * The host's copy of a kernel names the host's variable. So a global has the same address on both
 * sides, and around each launch its contents are traded with those of a second buffer.
 */
#include "device.h"

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NVIDIA_PTX = 5, IMAGE_VERSION = 1 << 16, LEAST_REMAPPED = 1 << 18 };
enum { KEEP_SOURCE_MAPPED = 4 }; /* MREMAP_DONTUNMAP, which older headers lack. */
#define LINK_BIT ((uintptr_t)1 << 63)

typedef struct {
  uintptr_t address, size;
} TableEntry;

void GOMP_offload_register_ver(unsigned version, const void *table, int type, const void *data);

uintptr_t globals_start, globals_span;
static TableEntry *entries;
static size_t entry_count;
/* The values of these are the second buffers. Constants have none. */
static Ranges globals, linked;
static bool are_traded;

static uint8_t *pages(size_t size) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  return allocated(mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0));
}

static bool is_constant(const struct dl_phdr_info *module, uintptr_t address) {
  for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum;
       part++)
    if (address - module->dlpi_addr - part->p_vaddr < part->p_memsz &&
        (part->p_type == PT_GNU_RELRO || (part->p_type == PT_LOAD && !(part->p_flags & PF_W))))
      return true;
  return false;
}

static void add_variable(const struct dl_phdr_info *module, TableEntry entry) {
  uintptr_t start = entry.address, size = entry.size & ~LINK_BIT, page = getpagesize();
  /* Each unit that declares a COMMON block lists it. */
  if (!size || ranges_overlapping(&globals, start, start + size) || is_linked_global(start))
    return;
  entries = allocated(realloc(entries, (entry_count + 1) * sizeof *entries));
  entries[entry_count++] = entry;
  uintptr_t end = MAX(globals_start + globals_span, start + size);
  globals_start = globals_span ? MIN(globals_start, start) : start;
  globals_span = end - globals_start;
  if (entry.size & LINK_BIT) {
    ranges_add(&linked, start, start + size, NULL);
  } else if (is_constant(module, start)) {
    ranges_add(&globals, start, start + size, NULL);
  } else {
    uint8_t *second = pages(size + page) + start % page;
    ranges_add(&globals, start, start + size, memcpy(second, (void *)start, size));
  }
}

/* GCC lists the variables in a section, which only the file's headers can locate. */
static int read_module(struct dl_phdr_info *module, size_t size, void *unused) {
  (void)size, (void)unused;
  int file = open(*module->dlpi_name ? module->dlpi_name : "/proc/self/exe", O_RDONLY);
  if (file < 0)
    return 0;
  size_t length = lseek(file, 0, SEEK_END);
  const char *image = mmap(NULL, length, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (image == MAP_FAILED)
    return 0;
  const ElfW(Ehdr) *header = (const void *)image;
  const ElfW(Shdr) *sections = (const void *)(image + header->e_shoff);
  for (int i = 0; i < header->e_shnum; i++) {
    const char *name = image + sections[header->e_shstrndx].sh_offset + sections[i].sh_name;
    const TableEntry *table = (const void *)(module->dlpi_addr + sections[i].sh_addr);
    if (!strcmp(name, ".gnu.offload_vars"))
      for (size_t n = 0; n < sections[i].sh_size / sizeof *table; n++)
        add_variable(module, table[n]);
  }
  munmap((void *)image, length);
  return 0;
}

/* The device's copies start with the values that the variables have before `main`. */
__attribute__((constructor)) static void register_globals(void) {
  static const void *table[4]; /* The starts and ends of the functions and the variables. */
  dl_iterate_phdr(read_module, NULL);
  table[2] = entries;
  table[3] = entries + entry_count;
  GOMP_offload_register_ver(IMAGE_VERSION, table, NVIDIA_PTX, table);
}

/* Sets `*table` to each variable's start and end on the device, and returns their number. */
int globals_load(void *table) {
  uintptr_t(*pairs)[2] = allocated(calloc(entry_count + 1, sizeof *pairs));
  for (size_t i = 0; i < entry_count; i++) {
    uintptr_t start = entries[i].address, size = entries[i].size;
    if (size & LINK_BIT) {
      /* For such a variable the device has a pointer. */
      start = (uintptr_t)allocated(block_allocate(size = sizeof(void *)));
    } else {
      mapping_add(start, start, size, (Origin){start, GLOBAL_ITEM});
      if (checking) {
        shadow_share(start, value_of(start | ON_DEVICE), size, SHARED);
        shadow_share(start | ON_DEVICE, value_of(start | ON_DEVICE), size, SHARED);
      }
    }
    pairs[i][0] = start;
    pairs[i][1] = start + size;
  }
  *(void **)table = pairs;
  return entry_count;
}

static void exchange(uint8_t *one, uint8_t *other, size_t size) {
  uint8_t held[512];
  for (size_t run; size; one += run, other += run, size -= run)
    if (memcmp(one, other, run = MIN(size, sizeof held))) {
      memcpy(held, one, run);
      memcpy(one, other, run);
      memcpy(other, held, run);
    }
}

/* The pages at `from` stay mapped, so that no other thread can be given their addresses. */
static bool moved(void *from, void *to, size_t size) {
  int flags = MREMAP_MAYMOVE | MREMAP_FIXED | KEEP_SOURCE_MAPPED;
  return syscall(SYS_mremap, from, size, size, flags, to) != -1;
}

/* The whole pages of a large variable are moved where Linux can, which spares copying them. */
static void trade(uint8_t *variable, uint8_t *second, size_t size) {
  size_t page = getpagesize(), head = page - (uintptr_t)variable % page;
  if (size >= LEAST_REMAPPED) {
    size_t middle = (size - head) / page * page;
    uint8_t *held = pages(middle);
    bool is_moved = moved(variable + head, held, middle);
    if (is_moved &&
        !(moved(second + head, variable + head, middle) && moved(held, second + head, middle)))
      allocated(NULL);
    munmap(held, middle);
    if (is_moved) {
      exchange(variable, second, head);
      exchange(variable + head + middle, second + head + middle, size - head - middle);
      return;
    }
  }
  exchange(variable, second, size);
}

void globals_trade(void) {
  for (Range *range = globals.items; range < globals.items + globals.count; range++)
    if (range->value)
      trade((uint8_t *)range->start, range->value, range->end - range->start);
  for (Range *range = linked.items; range < linked.items + linked.count; range++) {
    Mapping *mapping = mapping_overlapping(range->start, range->end - range->start);
    if (mapping)
      exchange((uint8_t *)mapping->host, (uint8_t *)mapping->device, mapping->size);
  }
  are_traded = !are_traded;
}

void globals_sweep(bool on_device) {
  for (Range *range = globals.items; range < globals.items + globals.count; range++)
    sweep(mapping_at(range->start), on_device);
}

bool is_linked_global(uintptr_t address) {
  return ranges_overlapping(&linked, address, address + 1);
}

/* Where the value of this side's byte is just now. */
uint8_t *value_of(uintptr_t key) {
  uintptr_t address = key & ~ON_DEVICE;
  if (in_arena(address) || are_traded == (key != address))
    return (uint8_t *)address;
  Range *range = ranges_overlapping(&globals, address, address + 1);
  return range && range->value ? (uint8_t *)range->value + (address - range->start)
                               : (uint8_t *)address;
}
