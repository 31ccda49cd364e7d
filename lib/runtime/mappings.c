// Memory that is mapped from elsewhere: virtual memory and other processes.
#include "runtime/allocations.h"
#include "runtime/device.h"
#include "runtime/pools.h"

static Object *mapping_at(uint64_t address) {
  Object *object = object_in_layer(LAYER_ALLOCATIONS, address);
  return object_is_live(object) && object->memory == MEMORY_MAPPED ? object
                                                                   : NULL;
}

// Launches in flight see these changes at once: the bounds only follow what is
// mapped, and the pages that those launches use stay mapped.
static Object *add_part(Object model, uint64_t first, uint64_t end) {
  if (first >= end)
    return NULL;
  model.base = first;
  model.bytes = end - first;
  Object *object = object_add(&model);
  object->born_at = 0;
  return object;
}

void mapping_add(const void *base, uint64_t bytes) {
  Object model = {.memory = MEMORY_MAPPED,
                  .device = platform_current_device(),
                  .allocation_stack = stack_capture()};
  uint64_t first = address_of(base), end = first + bytes;
  HOLD(&state_mutex);
  const Object *below = mapping_at(first - 1), *above = mapping_at(end);
  add_part(model, below ? below->base : first, above ? above->end : end);
}

void mapping_remove(const void *base, uint64_t bytes) {
  StackId stack = stack_capture();
  uint64_t first = address_of(base), end = first + bytes;
  HOLD(&state_mutex);
  pools_erase(first, end);
  const Object *mapping = mapping_at(first);
  if (!mapping)
    return;
  Object whole = *mapping;
  Object *unmapped = add_part(whole, first, MIN(end, whole.end));
  if (unmapped) {
    object_mark_freed(unmapped, stack);
    object_release(unmapped);
  }
  add_part(whole, whole.base, first);
  add_part(whole, end, whole.end);
}

// The last bytes of an exported block's redzone.
typedef struct {
  uint64_t magic, bytes;
} Trailer;
#define TRAILER_MAGIC UINT64_C(0x316e61737069680a)

void allocation_export(const void *pointer) {
  Object block = {0};
  {
    HOLD(&state_mutex);
    Object *object = object_in_layer(LAYER_ALLOCATIONS, address_of(pointer));
    if (object && object_is_live(object)) {
      object->is_ordinary = false;
      block = *object;
    }
  }
  Trailer trailer = {TRAILER_MAGIC, block.bytes};
  if (block.memory == MEMORY_DEVICE && block.redzone >= sizeof trailer)
    device_write(devices[block.device], block.end - sizeof trailer, &trailer,
                 sizeof trailer);
}

void allocation_import(const void *pointer) {
  VendorAllocation found;
  Device *device = device_get(platform_current_device());
  if (!device || !platform_describe(address_of(pointer), &found))
    return;
  Trailer trailer;
  bool has_trailer =
      found.bytes > sizeof trailer && device_prepare(device) &&
      device_read(device, &trailer, found.base + found.bytes - sizeof trailer,
                  sizeof trailer) &&
      trailer.magic == TRAILER_MAGIC && trailer.bytes < found.bytes;
  uint64_t bytes = has_trailer ? trailer.bytes : found.bytes;
  Object description = {.base = found.base,
                        .bytes = bytes,
                        .redzone = found.bytes - bytes,
                        .memory = MEMORY_IMPORTED,
                        .device = device->index,
                        .allocation_stack = stack_capture()};
  HOLD(&state_mutex);
  Object *open = object_in_layer(LAYER_ALLOCATIONS, found.base);
  if (object_is_live(open) && open->memory == MEMORY_IMPORTED)
    ++open->extra_opens;
  else if (bytes)
    object_add(&description);
}

bool import_is_shared(const void *pointer) {
  HOLD(&state_mutex);
  Object *object = object_in_layer(LAYER_ALLOCATIONS, address_of(pointer));
  if (!object || !object->extra_opens)
    return false;
  --object->extra_opens;
  return true;
}

// From the base of registered memory to that of its alias.
static Map aliases;

void alias_add(const void *pointer, const void *alias) {
  HOLD(&state_mutex);
  const Object *object =
      object_in_layer(LAYER_ALLOCATIONS, address_of(pointer));
  if (!object_is_live(object) || map_get(&aliases, object->base))
    return;
  Object description = *object;
  description.base += address_of(alias) - address_of(pointer);
  description.memory = MEMORY_REGISTERED;
  description.is_poisoned = false;
  map_put(&aliases, object->base, (void *)description.base);
  object_add(&description);
}

void alias_remove(const void *pointer) {
  StackId stack = stack_capture();
  HOLD(&state_mutex);
  void *alias = map_remove(&aliases, address_of(pointer));
  Object *object =
      alias ? object_in_layer(LAYER_ALLOCATIONS, address_of(alias)) : NULL;
  if (object && object_is_live(object) && object->memory == MEMORY_REGISTERED) {
    object_mark_freed(object, stack);
    object_release(object);
  }
}
