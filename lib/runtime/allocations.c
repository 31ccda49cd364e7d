#include "runtime/allocations.h"
#include "runtime/bounds.h"
#include "runtime/captures.h"
#include "runtime/poison.h"
#include "runtime/pools.h"
#include "runtime/quarantine.h"
#include "runtime/shadow.h"

// Vendors hand out memory in chunks of this size, so a small redzone behind a
// large block can cost a whole chunk. Such redzones share a budget.
#define CHUNK_BYTES (2 * MIB)
#define COSTLY_BYTES (CHUNK_BYTES / 8)
#define BUDGET_BYTES (24 * MIB)
enum { BUDGET_PERCENT = 2 };

static uint64_t live_bytes, costly_redzone_bytes;

static uint64_t footprint(uint64_t bytes) {
  bytes = roundup(bytes, platform_traits()->allocation_granule);
  return bytes > CHUNK_BYTES / 2 ? roundup(bytes, CHUNK_BYTES)
                                 : CHUNK_BYTES / (CHUNK_BYTES / bytes);
}

static uint64_t redzone_cost(uint64_t bytes, uint64_t redzone) {
  if (bytes < COSTLY_BYTES)
    return 0;
  uint64_t cost = footprint(bytes + redzone) - footprint(bytes);
  return cost >= COSTLY_BYTES && cost > 2 * redzone ? cost : 0;
}

static bool is_budgeted(MemoryKind memory, bool is_stream_ordered) {
  return memory == MEMORY_DEVICE && !is_stream_ordered;
}

static bool fits_budget(uint64_t bytes) {
  uint64_t cost = redzone_cost(bytes, flags.redzone);
  if (!cost)
    return true;
  HOLD(&state_mutex);
  return costly_redzone_bytes + cost <=
         BUDGET_BYTES + (live_bytes + bytes) / 100 * BUDGET_PERCENT;
}

static uint64_t choose_redzone(const Allocation *allocation) {
  uint64_t bytes = allocation->bytes;
  if (!bytes || bytes > HIPSAN_SIZE_MASK || allocation->is_exact)
    return 0;
  if (!is_budgeted(allocation->memory, allocation->is_stream_ordered) ||
      fits_budget(bytes))
    return flags.redzone;
  uint64_t slack = footprint(bytes) - bytes;
  if (!slack)
    NOTICE_ONCE("some large allocations get no redzone, to save memory; a "
                "pointer into the middle of one may run into the next unseen");
  return MIN(slack, flags.redzone);
}

void allocation_begin(Allocation *allocation) {
  allocation->last_error = platform_last_error();
  allocation->device = platform_device_of_stream(allocation->stream);
  // Before the program can take all of the memory.
  Device *device = device_get(allocation->device);
  if (device && !device->is_ready && !allocation->last_error)
    device_prepare(device);
  allocation->is_graph_owned =
      allocation->is_stream_ordered && captures_state_of(allocation->stream);
  // The program can read a node's size, and a graph's blocks are not held.
  allocation->redzone =
      device && !allocation->is_graph_owned ? choose_redzone(allocation) : 0;
}

bool allocation_recycle(const Allocation *allocation, void **pointer) {
  Device *device = device_get(allocation->device);
  // During a capture, and after an error, the vendor may have to refuse.
  if (!allocation->is_ordinary || !pointer || !device || !allocation->bytes ||
      allocation->last_error || captures_are_active() ||
      !platform_is_interposed())
    return false;
  uint64_t block =
      quarantine_recycle(device, allocation->bytes + allocation->redzone,
                         allocation->is_stream_ordered, allocation->stream);
  if (block)
    *pointer = (void *)block;
  return block;
}

static void add(Object description) {
  if (!description.base || !description.bytes ||
      description.bytes > HIPSAN_SIZE_MASK || !device_get(description.device))
    return;
  description.allocation_stack = stack_capture();
  description.is_poisoned = description.memory == MEMORY_PINNED ||
                            description.memory == MEMORY_MANAGED;
  {
    HOLD(&state_mutex);
    // HIP lets programs register memory that it knows already.
    if (description.memory == MEMORY_REGISTERED &&
        !object_join_overlaps(&description))
      return;
    // A new block in the gap between a pool's allocations is none of the
    // pool's.
    if (description.memory != MEMORY_REGISTERED)
      pools_erase(description.base,
                  object_end(&description) + description.redzone);
    Object *object = object_add(&description);
    if (object->is_poisoned)
      poison(object_end(object), object->end);
    if (is_budgeted(object->memory, object->is_stream_ordered)) {
      live_bytes += object->bytes;
      costly_redzone_bytes += redzone_cost(object->bytes, object->redzone);
    }
  }
  // A kernel that is already running may be handed the pointer through memory.
  if (!description.is_stream_ordered)
    FOR_EACH_DEVICE (device)
      if (device->may_read_shadow && device->is_ready)
        shadow_flush(device);
}

void allocation_discharge(const Object *object) {
  if (!is_budgeted(object->memory, object->is_stream_ordered))
    return;
  live_bytes -= object->bytes;
  costly_redzone_bytes -= redzone_cost(object->bytes, object->redzone);
}

// Returns whether another try is worth while.
static bool make_room(Allocation *allocation) {
  if (!allocation->has_released_quarantine) {
    allocation->has_released_quarantine = true;
    platform_restore_error(allocation->last_error);
    quarantine_release_all();
    return true;
  }
  if (!allocation->redzone)
    return false;
  platform_restore_error(allocation->last_error);
  allocation->redzone = 0;
  allocation->has_lost_redzone = true;
  return true;
}

bool allocation_end(Allocation *allocation, Status status,
                    void *const *pointer) {
  if (status == STATUS_OUT_OF_MEMORY)
    return !make_room(allocation);
  if (status || !pointer)
    return true;
  if (allocation->has_lost_redzone)
    NOTICE_ONCE("memory is short, so some allocations get no redzone");
  add((Object){.base = address_of(*pointer),
               .bytes = allocation->bytes,
               .redzone = allocation->redzone,
               .memory = allocation->memory,
               .device = allocation->device,
               .is_stream_ordered = allocation->is_stream_ordered,
               .is_graph_owned = allocation->is_graph_owned,
               .is_ordinary = allocation->is_ordinary,
               .owner = allocation->pool});
  return true;
}

void allocation_record(MemoryKind memory, const void *base, uint64_t bytes) {
  add((Object){.base = address_of(base),
               .bytes = bytes,
               .memory = memory,
               .device = platform_current_device()});
}

void allocation_record_in_graph(Range range) {
  add((Object){.base = range.address,
               .bytes = range.bytes,
               .memory = MEMORY_DEVICE,
               .device = platform_current_device(),
               .is_stream_ordered = true,
               .is_graph_owned = true});
}

typedef struct {
  uint64_t asked, padded;
} Sizes;

// Zeros unless the pointer is into a live block.
static Sizes sizes_of(const void *pointer) {
  HOLD(&state_mutex);
  const Object *object =
      object_in_layer(LAYER_ALLOCATIONS, address_of(pointer));
  return object_is_live(object)
             ? (Sizes){object->bytes, object->bytes + object->redzone}
             : (Sizes){0};
}

uint64_t allocation_size(const void *pointer, uint64_t vendor_bytes) {
  Sizes sizes = sizes_of(pointer);
  return vendor_bytes == sizes.padded ? sizes.asked : vendor_bytes;
}

uint64_t allocation_vendor_size(const void *pointer, uint64_t bytes) {
  Sizes sizes = sizes_of(pointer);
  return bytes == sizes.asked ? sizes.padded : bytes;
}

void allocation_correct_low_size(const void *pointer, uint32_t *size) {
  Sizes sizes = sizes_of(pointer);
  if (*size == (uint32_t)sizes.padded)
    *size = sizes.asked;
}

bool allocation_is_held(const void *pointer) {
  HOLD(&state_mutex);
  const Object *object =
      object_in_layer(LAYER_ALLOCATIONS, address_of(pointer));
  return object && object->state == OBJECT_HELD && !object->is_stream_ordered;
}

uint64_t allocation_redzones_in_pool(const void *pool) {
  uint64_t bytes = 0;
  HOLD(&state_mutex);
  FOR_EACH_OBJECT (object, LAYER_ALLOCATIONS, 0, UINT64_MAX)
    if (object_is_live(object) && object->is_stream_ordered &&
        object->owner == pool)
      bytes += object->redzone;
  return bytes;
}

void allocations_leave_pool(void) {
  HOLD(&state_mutex);
  FOR_EACH_OBJECT (object, LAYER_ALLOCATIONS, 0, UINT64_MAX)
    object->is_ordinary &= !object->is_stream_ordered;
}
