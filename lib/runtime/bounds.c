#include "runtime/bounds.h"

#include <sys/mman.h>
#include <unistd.h>

bool needs_adoption(const Object *object, uint64_t pointer) {
  if (!object)
    return pointer >= HIPSAN_NULL_PAGE_BYTES;
  if (object->memory == MEMORY_POOL_PIECE)
    return false;
  if (object->state != OBJECT_RELEASED)
    return object->is_adopted;
  // The vendor still knows a block that went back to one of its pools.
  return !object->is_stream_ordered || !platform_is_interposed();
}

bool is_in_doubt(uint64_t pointer) {
  HOLD(&state_mutex);
  return needs_adoption(object_at(pointer), pointer);
}

static bool overlaps_own_object(uint64_t first, uint64_t end) {
  FOR_EACH_OBJECT (object, LAYER_ALLOCATIONS, first, end)
    if (!object->is_adopted && object->state != OBJECT_RELEASED)
      return true;
  return false;
}

bool adopt(uint64_t pointer) {
  VendorAllocation found;
  bool is_known = platform_describe(pointer, &found);
  bool has_range = is_known && pointer - found.base < found.bytes;
  HOLD(&state_mutex);
  Object *old = object_in_layer(LAYER_ALLOCATIONS, pointer);
  if (old && old->is_adopted) {
    if (has_range && old->base == found.base && old->bytes == found.bytes)
      return true;
    object_remove(old);
  }
  if (has_range && !overlaps_own_object(found.base, found.base + found.bytes))
    object_add(&(Object){.base = found.base,
                         .bytes = MIN(found.bytes, HIPSAN_SIZE_MASK),
                         .memory = found.memory,
                         .device = found.device,
                         .is_adopted = true});
  return is_known;
}

// The live object that `pointer`, which points to `object`, is the end of.
static const Object *object_ending_at(uint64_t pointer, Object *object) {
  bool is_in_object = object && object->memory != MEMORY_POOL;
  if (is_in_object &&
      (pointer != object->first || object->alone_at == objects_version))
    return NULL;
  const Object *below = object_at(pointer - 1);
  if (object_is_live(below) && object_end(below) == pointer)
    return below;
  if (is_in_object)
    object->alone_at = objects_version;
  return NULL;
}

static bool is_host_memory(uint64_t pointer) {
  unsigned char is_resident;
  return !mincore((void *)(pointer & -(uint64_t)getpagesize()), 1,
                  &is_resident);
}

static HipsanBounds anywhere_near(uint64_t pointer) {
  uint64_t reach = UINT64_C(1) << 41;
  return (HipsanBounds){pointer - reach,
                        hipsan_extent(2 * reach, HIPSAN_ORIGIN_UNCHECKED, 0)};
}

// The program may have registered one buffer in several parts.
static bool continues_in_neighbor(const Object *object) {
  if (object->memory != MEMORY_REGISTERED)
    return false;
  const Object *above = object_at(object->end);
  return object_is_live(above) && above->memory == MEMORY_REGISTERED;
}

static bool is_firm(const Object *object, uint64_t pointer) {
  if (pointer == object->base && object->memory != MEMORY_POOL &&
      flags.strict_bounds == STRICT_BASE && !continues_in_neighbor(object))
    return true;
  return object_is_firm(object) && pointer < object_end(object);
}

HipsanBounds bounds_of_argument(const Device *device, Object *object,
                                uint64_t pointer) {
  if (pointer < HIPSAN_NULL_PAGE_BYTES)
    return (HipsanBounds){0, 0};
  const Object *below = object_ending_at(pointer, object);
  if (below && (!object || object->memory == MEMORY_POOL))
    return (HipsanBounds){below->base, below->bytes};

  bool may_be_pageable = !object || (object->state == OBJECT_RELEASED &&
                                     object->memory != MEMORY_POOL_PIECE &&
                                     object_is_host_visible(object));
  if (device->reaches_pageable_memory && may_be_pageable &&
      is_host_memory(pointer))
    return anywhere_near(pointer);
  if (!object)
    return (HipsanBounds){0, 0};

  uint64_t extent = (is_firm(object, pointer) ? HIPSAN_FIRM : 0) |
                    (below ? HIPSAN_ON_BORDER : 0);
  if (!object_is_live(object))
    extent |= HIPSAN_FREED;
  else if (device_reaches(device, object))
    extent |= object->bytes;
  return (HipsanBounds){object->base, extent};
}
