#include "runtime/frees.h"
#include "runtime/allocations.h"
#include "runtime/bounds.h"
#include "runtime/captures.h"
#include "runtime/errors.h"
#include "runtime/graphs.h"
#include "runtime/poison.h"
#include "runtime/pools.h"
#include "runtime/quarantine.h"

void *never_allocated(void) {
  static char place;
  return &place;
}

static Status pass_on(const FreeCall *call, void *pointer) {
  return call->family == FREE_IN_ORDER
             ? call->real_in_order(pointer, call->stream)
             : call->real(pointer);
}

static bool can_free(FreeFamily family, MemoryKind memory) {
  switch (memory) {
  case MEMORY_DEVICE:
  case MEMORY_MANAGED:
    return family == FREE_DEVICE || family == FREE_IN_ORDER;
  case MEMORY_PINNED:
    return family == FREE_PINNED;
  case MEMORY_REGISTERED:
    return family == FREE_REGISTRATION;
  case MEMORY_IMPORTED:
    return family == FREE_IMPORT;
  default:
    return false;
  }
}

static bool waits_for_device(FreeFamily family) {
  return family == FREE_DEVICE || family == FREE_PINNED;
}

static const char *right_way_to_free(MemoryKind memory) {
  switch (memory) {
  case MEMORY_DEVICE:
  case MEMORY_MANAGED:
    return "this call does not free device memory";
  case MEMORY_PINNED:
    return platform_traits()->pinned_free_advice;
  case MEMORY_REGISTERED:
    return "registered memory must be unregistered, and then freed on the host";
  case MEMORY_IMPORTED:
    return "imported memory is given back by closing its handle";
  case MEMORY_MAPPED:
    return "mapped memory is given back by unmapping it";
  default:
    return "a variable cannot be freed";
  }
}

static void report_bad_free(const FreeCall *call, void *pointer,
                            const Object *object, StackId stack) {
  bool is_base = object && object->base == address_of(pointer);
  bool is_double = is_base && !object_is_live(object);
  errors_report_call(&(Finding){
      .kind = is_double ? FINDING_DOUBLE_FREE : FINDING_INVALID_FREE,
      .access = HIPSAN_ACCESS_FREE,
      .address = address_of(pointer),
      .api = call->api,
      .stack = stack,
      .object = object_describe(object),
      .detail =
          is_base && !is_double ? right_way_to_free(object->memory) : NULL});
}

typedef enum {
  PLAN_ASK_VENDOR, // hipsan does not know the pointer for certain
  PLAN_REPORT,
  PLAN_RELEASE,
  PLAN_HOLD
} Plan;

static Plan choose_plan(const FreeCall *call, const Object *object,
                        uint64_t address) {
  if (!object || object->is_adopted || object->was_reset ||
      (object->state == OBJECT_RELEASED &&
       (object->is_graph_owned || needs_adoption(object, address))))
    return PLAN_ASK_VENDOR;
  if (!object_is_live(object) || object->base != address ||
      !can_free(call->family, object->memory))
    return call->family == FREE_REGISTRATION ? PLAN_ASK_VENDOR : PLAN_REPORT;
  bool may_hold = object->is_stream_ordered ? call->family == FREE_IN_ORDER
                                            : waits_for_device(call->family);
  return may_hold && quarantine_accepts(object, call->stream) ? PLAN_HOLD
                                                              : PLAN_RELEASE;
}

// Marks a valid free at once, so that a second one from another thread fails.
// `found` is a copy of the object from before that, with 0 bytes if none.
static Plan begin_free(const FreeCall *call, uint64_t address, StackId stack,
                       Object *found) {
  HOLD(&state_mutex);
  Object *object = object_in_layer(LAYER_ALLOCATIONS, address);
  *found = object ? *object : (Object){0};
  Plan plan = choose_plan(call, object, address);
  if (object && (plan == PLAN_RELEASE || plan == PLAN_HOLD)) {
    object_mark_freed(object, stack);
    found->free_ticket = object->free_ticket = objects_version;
    // The vendor may hand the address to another thread before the call ends.
    if (plan == PLAN_RELEASE)
      unpoison_object(object);
  }
  return plan;
}

static void revive(Object *object) {
  object->state = OBJECT_LIVE;
  object->freed_at = UINT64_MAX;
  object->free_stack = 0;
}

// Returns the object, unless the free failed or its place is taken already.
static Object *end_free(const Object *found, Status status, bool has_waited) {
  // CUDA refuses the frees of static destructors, through no fault of theirs.
  if (status == STATUS_SHUT_DOWN)
    status = STATUS_SUCCESS;
  Object *object = object_in_layer(LAYER_ALLOCATIONS, found->base);
  if (!status)
    allocation_discharge(found);
  if (!object || object->state != OBJECT_HELD ||
      object->free_ticket != found->free_ticket)
    return NULL;
  if (status) {
    revive(object);
  } else if (has_waited && platform_device_count() == 1) {
    object->freed_at = 0;
  } else {
    graphs_note_ordered_free();
  }
  object_changed(object);
  return status ? NULL : object;
}

static void erase_pools_in(const Object *found) {
  HOLD(&state_mutex);
  pools_erase(found->base, object_end(found));
}

static Status release_block(const FreeCall *call, const Object *found) {
  erase_pools_in(found);
  Status status = pass_on(call, (void *)found->base);
  bool has_waited = !found->is_stream_ordered && waits_for_device(call->family);
  HOLD(&state_mutex);
  Object *object = end_free(found, status, has_waited);
  if (object)
    object_release(object);
  return status;
}

static Eviction evict(Device *device, uint64_t incoming) {
  HOLD(&state_mutex);
  return quarantine_evict(device, incoming);
}

// A free waits for the device, and programs rely on that. Synchronizing would
// break a capture on another thread, which a real free does not.
static Status wait_as_free_does(Device *device) {
  bool is_current = device->index == platform_current_device();
  if (is_current && captures_exclude()) {
    Status status = platform_synchronize();
    captures_allow();
    return status;
  }
  PlatformScope scope = platform_enter(device->index);
  uint64_t block = platform_allocate(1);
  platform_leave(scope);
  return block ? platform_free(block, MEMORY_DEVICE)
               : device_synchronize(device);
}

static void hold_freed(Object *object, void *stream) {
  pools_erase(object->base, object_end(object));
  quarantine_add(object, stream);
}

static Status hold_block(const Object *found) {
  Device *device = devices[found->device];
  uint64_t bytes = found->bytes + found->redzone;
  device->may_read_shadow = false;
  Eviction eviction = evict(device, bytes);
  Status status = eviction.address ? STATUS_SUCCESS : wait_as_free_does(device);
  while (eviction.address) {
    status = platform_free(eviction.address, eviction.memory);
    eviction = status ? (Eviction){0} : evict(device, bytes);
  }
  // Findings may name the pieces in this block.
  errors_collect();
  HOLD(&state_mutex);
  Object *object = end_free(found, status, true);
  if (object)
    hold_freed(object, NULL);
  return status;
}

static Eviction hold_in_stream(const Object *found, void *stream) {
  HOLD(&state_mutex);
  Object *object = found ? end_free(found, STATUS_SUCCESS, false) : NULL;
  if (object)
    hold_freed(object, stream);
  return quarantine_evict_from_stream(stream);
}

static Status hold_block_in_order(const FreeCall *call, const Object *found) {
  Status status = STATUS_SUCCESS;
  for (Eviction eviction = hold_in_stream(found, call->stream);
       eviction.address; eviction = hold_in_stream(NULL, call->stream))
    status = pass_on(call, (void *)eviction.address);
  return status;
}

static bool is_bad_free(const FreeCall *call, const Object *found,
                        Status status) {
  // Programs unregister ordinary memory just in case.
  if (call->family == FREE_REGISTRATION) {
    // HIP 6 accepts its own pinned memory here.
    bool is_wrong = status
                        ? status != STATUS_SHUT_DOWN
                        : !found->is_adopted && found->memory == MEMORY_PINNED;
    return is_wrong && found->bytes && object_is_live(found);
  }
  // Destructors free what a reset has freed already.
  return !found->was_reset && (status == STATUS_INVALID_VALUE ||
                               status == STATUS_INVALID_DEVICE_POINTER);
}

static Status ask_vendor(const FreeCall *call, void *pointer,
                         const Object *found, StackId stack) {
  Status status = pass_on(call, pointer);
  if (is_bad_free(call, found, status))
    report_bad_free(call, pointer, found->bytes ? found : NULL, stack);
  HOLD(&state_mutex);
  Object *object = object_in_layer(LAYER_ALLOCATIONS, address_of(pointer));
  if (!status && object && object->is_adopted) {
    pools_erase(object->base, object_end(object));
    object->is_adopted = false;
    object_mark_freed(object, stack);
    object_release(object);
  }
  return status;
}

Status free_memory(const FreeCall *call, void *pointer) {
  if (!pointer)
    return pass_on(call, pointer);
  StackId stack = stack_capture();
  if (call->family == FREE_IN_ORDER && captures_state_of(call->stream)) {
    captures_note_free(address_of(pointer), stack);
    return pass_on(call, pointer);
  }
  // A default stream belongs to the current device.
  FreeCall keyed = *call;
  if (call->family == FREE_IN_ORDER && address_of(call->stream) <= 1 &&
      platform_device_count() > 1)
    keyed.stream = STREAM_PER_THREAD;

  Object found;
  Status status;
  switch (begin_free(&keyed, address_of(pointer), stack, &found)) {
  case PLAN_ASK_VENDOR:
    status = ask_vendor(call, pointer, &found, stack);
    break;
  case PLAN_REPORT:
    report_bad_free(call, pointer, &found, stack);
    return pass_on(call, never_allocated());
  case PLAN_RELEASE:
    status = release_block(call, &found);
    break;
  default:
    return found.is_stream_ordered ? hold_block_in_order(call, &found)
                                   : hold_block(&found);
  }
  if (call->family != FREE_IN_ORDER)
    errors_collect();
  return status;
}

void graph_frees(uint64_t address, StackId stack) {
  HOLD(&state_mutex);
  Object *object = object_in_layer(LAYER_ALLOCATIONS, address);
  if (!object_is_live(object) || !object->is_graph_owned)
    return;
  object_mark_freed(object, stack);
  // It is not queued to be forgotten: the next replay needs it.
  object->state = OBJECT_RELEASED;
}

void graph_allocates(Range range) {
  {
    HOLD(&state_mutex);
    Object *object = object_in_layer(LAYER_ALLOCATIONS, range.address);
    if (object && object->is_graph_owned && object->first == range.address &&
        object->base == range.address &&
        object->end - object->base == range.bytes) {
      queue_leave(object);
      revive(object);
      return;
    }
  }
  allocation_record_in_graph(range);
}
