/* Copies between the host and the device: carried out, counted, and judged for waste. */
#include "device.h"

enum { LARGEST_STAGED = 64, LARGEST_SCALAR = 16 };

/* The copies that nothing has read yet, by their targets' keys. The values are `Amount`s. */
static Ranges unread;

static void add(Amount *amount, size_t size) {
  amount->copies++;
  amount->bytes += size;
}

static uint64_t digest_of(const uint8_t *data, size_t size) {
  uint64_t lanes[4] = {1, 2, 3, 4}, words[4];
  for (size_t at = 0; at < size; at += sizeof words) {
    if (at + sizeof words <= size)
      memcpy(words, data + at, sizeof words);
    else
      memcpy(memset(words, 0, sizeof words), data + at, size - at);
    for (int i = 0; i < 4; i++) {
      lanes[i] = (lanes[i] ^ words[i]) * 0x9E3779B97F4A7C15u;
      lanes[i] ^= lanes[i] >> 29;
    }
  }
  return lanes[0] + 3 * lanes[1] + 5 * lanes[2] + 7 * lanes[3];
}

/* One read of any byte justifies a whole copy. */
void copies_read(uintptr_t key, size_t size) {
  lock_tables();
  for (Range *range; (range = ranges_overlapping(&unread, key, key + size));) {
    shadow_change(range->start, range->end - range->start, UNREAD, SHARED);
    ranges_remove(&unread, range);
  }
  shadow_change(key, size, UNREAD, SHARED);
  unlock_tables();
}

/* These bytes are overwritten or given up. A copy that reaches beyond them may yet be read. */
void copies_discarded(uintptr_t key, size_t size) {
  for (Range *range; (range = ranges_overlapping(&unread, key, key + size));) {
    if (key <= range->start && range->end <= key + size)
      add(range->value, range->end - range->start);
    ranges_remove(&unread, range);
  }
}

/* The item of the current construct that these host bytes are, or else lie in. */
static int item_at(uintptr_t host, size_t size) {
  int found = NO_ITEM;
  for (size_t i = 0; directive && i < directive->count; i++) {
    uintptr_t start = (uintptr_t)directive->hosts[i];
    if (role_of(directive, i) > PRIVATE_COPY || host < start ||
        host + size > start + directive->sizes[i])
      continue;
    if (size == directive->sizes[i])
      return i;
    if (found == NO_ITEM)
      found = i;
  }
  return found;
}

/* The mapping of which these are the two sides, or NULL. */
static Mapping *mapping_of_copy(uintptr_t device, uintptr_t host, size_t size, Origin at) {
  Mapping *mapping = mapping_at(device | ON_DEVICE);
  if (mapping && other_side(mapping, device | ON_DEVICE) == host &&
      host + size <= mapping->host + mapping->size)
    return mapping;
  if (at.item != NO_ITEM && role_of(directive, at.item) != PRIVATE_COPY)
    return mapping_of_item(at.item, device - (host - (uintptr_t)directive->hosts[at.item]));
  /* One call that allocates and fills a block is `acc_copyin`. */
  Block *block = block_at(device);
  if (!mapping && block && block->is_raw && block->site == at.site)
    return mapping_add(host, device, size, at);
  return NULL;
}

/* Only the bytes that change are written, so that copying back a constant is no race. */
static void check_order(int queue, uintptr_t to, uintptr_t from, size_t size, uintptr_t site,
                        bool is_mapped) {
  if (!work_is_queued)
    return;
  /* Drivers take small and temporary values as soon as the copy is queued. Of the stack's, only
   * those that are mapped are the program's own arrays. */
  bool is_staged =
      !(from & ON_DEVICE) && (size <= LARGEST_STAGED || (!is_mapped && is_on_host_stack(from)));
  if (!is_staged)
    queue_access(queue, from, size, false, site);
  const uint8_t *old = value_of(to), *new = value_of(from);
  for (size_t at = 0; at + 4 <= size; at += 4)
    if (memcmp(old + at, new + at, 4))
      queue_access(queue, to + at, 4, true, site);
}

static void count(Traffic *traffic, uintptr_t to, uintptr_t from, size_t size) {
  add(&traffic->all, size);
  bool is_unchanged = !memcmp(value_of(to), value_of(from), size);
  /* A new mapping holds nothing yet, so the last copy of these host bytes is what counts. */
  if (directive && block_at((to & ON_DEVICE ? to : from) - ON_DEVICE)) {
    History *history = history_of(to & ON_DEVICE ? from : to, size);
    uint64_t digest = digest_of(value_of(from), size);
    is_unchanged |= to & ON_DEVICE && digest == history->digest;
    history->digest = digest;
  }
  if (is_unchanged)
    add(&traffic->unchanged, size);
  if (checking) {
    copies_read(from, size);
    copies_discarded(to, size);
    if (!is_unchanged)
      ranges_add(&unread, to, to + size, &traffic->unread);
  }
}

static void copy(uintptr_t to, uintptr_t from, size_t size, int queue) {
  bool is_inward = to & ON_DEVICE;
  uintptr_t device = (is_inward ? to : from) - ON_DEVICE, host = is_inward ? from : to;
  Origin at = {current_site(), item_at(host, size)};
  queues_deliver(host, size);
  queue_begin(queue);
  Mapping *mapping = mapping_of_copy(device, host, size, at);
  ItemRole role = at.item == NO_ITEM ? OTHER_ITEM : role_of(directive, at.item);
  bool is_data = mapping ? role != DESCRIPTOR
                         : !is_inward || (role == PRIVATE_COPY && size > LARGEST_STAGED) ||
                               (!directive && size > sizeof(void *));
  block_use(device, size);
  /* OpenACC maps a kernel's scalars, and libgomp sends them in one piece with its arguments. */
  bool is_argument = is_inward && directive && directive->launches && size <= LARGEST_SCALAR;
  if (is_data && !is_argument) {
    Tally *tally = tally_of(at, mapping ? mapping->origin : at);
    count(is_inward ? &tally->to_device : &tally->to_host, to, from, size);
  } else {
    tally_of((Origin){at.site, NO_ITEM}, (Origin){0, NO_ITEM})->argument_bytes += size;
  }
  if (checking && is_data)
    check_order(queue, to, from, size, at.site, mapping);
  if (checking && mapping) {
    note_copy(to, from, size);
  } else if (checking && (is_data || role == PRIVATE_COPY)) {
    if (is_inward)
      note_read(from, size, at.site);
    note_write(to, size);
  } else if (checking) {
    /* An address that libgomp has translated, which rightly differs from the host's. */
    shadow_fill(to, size, OWN);
    if ((mapping = mapping_at(to)))
      shadow_fill(other_side(mapping, to), MIN(size, mapping->device + mapping->size - device), OWN);
  }
  if (checking && is_data && !mapping)
    copies_read(to, size);
  /* A frame of the stack may be gone by the time of the wait. */
  if (queue && !is_inward && !is_on_host_stack(host))
    queue_hold(queue, host, value_of(from), size);
  else if (value_of(to) != value_of(from))
    memcpy(value_of(to), value_of(from), size);
}

static void copy_locked(uintptr_t to, uintptr_t from, size_t size, int queue) {
  lock_device();
  lock_tables();
  if (size)
    copy(to, from, size, queue ? queue : directive ? directive->queue : 0);
  unlock_tables();
  unlock_device();
}

void copy_to_device(uintptr_t device, uintptr_t host, size_t size, int queue) {
  if (probe)
    *probe = device;
  else
    copy_locked(device | ON_DEVICE, host, size, queue);
}

void copy_to_host(uintptr_t host, uintptr_t device, size_t size, int queue) {
  copy_locked(host, device | ON_DEVICE, size, queue);
}

void copy_on_device(uintptr_t to, uintptr_t from, size_t size) {
  lock_device();
  if (checking) {
    copies_read(from | ON_DEVICE, size);
    note_write(to | ON_DEVICE, size);
  }
  memmove(value_of(to | ON_DEVICE), value_of(from | ON_DEVICE), size);
  unlock_device();
}
