/* Asynchronous work, and the waits that it lacks.
 *
 * Queued work is carried out at once, but the bytes that it touches bear its ticket until a wait
 * orders it before the next access, which vector clocks decide. A queued copy reaches the host
 * only at that wait, so that a library which reads too early gets the old values.
 */
#include "device.h"

enum { QUEUE_BITS = 7, QUEUES = 1 << QUEUE_BITS };
enum { LAST_STEP = (1 << (32 - QUEUE_BITS)) - 1 };

typedef struct Delivery {
  int queue;
  uint32_t step;
  uint8_t data[];
} Delivery;

bool work_is_queued;
/* `clocks[a][b]` is the last step of queue b that all later work of queue a comes after. */
static uint32_t clocks[QUEUES][QUEUES];
static Ranges deliveries;

/* Once the numbers run out, queues share the last one, and so seem ordered. */
int queue_new(void) {
  static int newest = TASK_QUEUES;
  if (newest == QUEUES - 1)
    remark("shared-queues", current_site());
  return newest < QUEUES - 1 ? ++newest : newest;
}

static void deliver(Range *found) {
  Range range = *found;
  ranges_remove(&deliveries, found);
  memcpy(value_of(range.start), ((Delivery *)range.value)->data, range.end - range.start);
  free(range.value);
}

void queue_follow(int later, int earlier) {
  lock_tables();
  bool is_behind = false;
  for (int queue = 1; queue < QUEUES; queue++) {
    clocks[later][queue] = MAX(clocks[later][queue], clocks[earlier][queue]);
    is_behind |= clocks[0][queue] < clocks[queue][queue];
  }
  work_is_queued = is_behind;
  for (size_t at = deliveries.count; !later && at--;) {
    Delivery *delivery = deliveries.items[at].value;
    if (delivery->step <= clocks[0][delivery->queue])
      deliver(&deliveries.items[at]);
  }
  unlock_tables();
}

/* The next operation of this queue comes after all that the host has waited for. */
void queue_begin(int queue) {
  if (!queue)
    return;
  queue_follow(queue, 0);
  clocks[queue][queue] += clocks[queue][queue] < LAST_STEP;
  work_is_queued = true;
}

void queues_finish(QueueSet queues) {
  if (!queues || !arena)
    return;
  lock_tables();
  for (int queue = 1; work_is_queued && queue <= TASK_QUEUES; queue++)
    if (queues >> queue & 1 && clocks[0][queue] < clocks[queue][queue])
      queue_follow(0, queue);
  unlock_tables();
}

static bool is_unordered(uint32_t ticket, int queue) {
  return ticket >> QUEUE_BITS > clocks[queue][ticket % QUEUES];
}

void queue_access(int queue, uintptr_t key, size_t size, bool writes, uintptr_t site) {
  uint32_t ticket = clocks[queue][queue] << QUEUE_BITS | queue;
  /* Tickets are for four bytes, and narrower elements may belong to different queues. */
  for (uintptr_t at = (key + 3) & ~(uintptr_t)3; at + 4 <= key + size; at += 4) {
    uint8_t *cell = queue ? shadow_of(at) : shadow_if_any(at);
    if (!cell)
      continue;
    uint32_t *writer = (uint32_t *)(cell + WRITER), *reader = (uint32_t *)(cell + READER);
    /* A `simd` loop copies its index back. Its frame may be reused before that, and none reads it. */
    if (writes && !queue && is_unordered(*writer, 0) && is_on_host_stack(at) && was_scalar(at))
      *writer = 0;
    if ((is_unordered(*writer, queue) || (writes && is_unordered(*reader, queue))) &&
        !is_reported("missing-wait", site) && !is_reported("early-scalar", site)) {
      bool is_scalar = !queue && !directive && !(at & ON_DEVICE) && was_scalar(at);
      report(is_scalar ? "early-scalar" : "missing-wait", site, writes, origin_of(at));
    }
    if (queue)
      *(writes ? writer : reader) = ticket;
  }
}

void queue_hold(int queue, uintptr_t host, const void *data, size_t size) {
  Delivery *delivery = allocated(malloc(sizeof *delivery + size));
  *delivery = (Delivery){queue, clocks[queue][queue]};
  memcpy(delivery->data, data, size);
  ranges_add(&deliveries, host, host + size, delivery);
}

bool queues_hold(uintptr_t host, size_t size) {
  return ranges_overlapping(&deliveries, host, host + size);
}

/* For when later work needs these bytes. */
void queues_deliver(uintptr_t host, size_t size) {
  for (Range *range; (range = ranges_overlapping(&deliveries, host, host + size));)
    deliver(range);
}
