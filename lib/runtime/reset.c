#include "runtime/reset.h"
#include "runtime/allocations.h"
#include "runtime/errors.h"
#include "runtime/modules.h"
#include "runtime/pools.h"
#include "runtime/quarantine.h"
#include "runtime/stack_limit.h"

#include <stdlib.h>

void before_reset(Device *device) {
  if (device->has_launched) {
    device_synchronize(device);
    errors_collect();
    errors_announce_gaps(device);
  }
  quarantine_release_all();
  device_shut_down(device);
  modules_forget_device(device);
}

static uint64_t *live_bases(const Device *device, size_t *count) {
  uint64_t *bases = NULL;
  HOLD(&state_mutex);
  FOR_EACH_OBJECT (object, LAYER_ALLOCATIONS, 0, UINT64_MAX)
    if (object_is_live(object) && object->device == device->index)
      APPEND(bases, *count, object->first);
  return bases;
}

static void free_by_reset(uint64_t base, StackId stack) {
  HOLD(&state_mutex);
  Object *object = object_in_layer(LAYER_ALLOCATIONS, base);
  if (!object_is_live(object))
    return;
  pools_erase(object->base, object_end(object));
  if (object->is_adopted) {
    object_remove(object);
    return;
  }
  allocation_discharge(object);
  object_mark_freed(object, stack);
  object->freed_at = 0;
  object->was_reset = true;
  object_release(object);
}

// Vendors differ in which kinds of memory survive, so each block is asked for.
void after_reset(Device *device) {
  StackId stack = stack_capture();
  size_t count = 0;
  uint64_t *bases = live_bases(device, &count);
  VendorAllocation survivor;
  for (size_t index = 0; index < count; ++index)
    if (!platform_describe(bases[index], &survivor))
      free_by_reset(bases[index], stack);
  free(bases);
  device->reported_dropped_sites = 0;
  stack_limit_forget(device);
  for (int peer = 0; peer < device_limit; ++peer) {
    device_set_peer(device->index, peer, false);
    device_set_peer(peer, device->index, false);
  }
}
