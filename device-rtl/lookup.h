// Bounds for a pointer of unknown origin.
#ifndef HIPSAN_DEVICE_LOOKUP_H
#define HIPSAN_DEVICE_LOOKUP_H

#include "shadow.h"

// A vector, which both targets return in registers.
typedef uint64_t BoundsPair __attribute__((ext_vector_type(2)));

INLINE BoundsPair as_pair(HipsanBounds bounds) {
  return (BoundsPair){bounds.base, bounds.extent};
}

// For all but pointers into live allocations.
static COLD BoundsPair look_up_rare(Device *device, uint64_t serial,
                                    uint64_t pointer) {
  HipsanBounds found = no_object();
  // The second round is for a pointer just past its object's end.
#pragma nounroll
  for (unsigned back = 0; back < 2; ++back) {
    HipsanBounds object = find_object(device, serial, pointer - back);
    bool live = holds(object, pointer - back, 1);
    if (live || !back)
      found = object;
    if (live || object.extent & HIPSAN_FREED)
      break;
  }
  if (!found.base && tolerate_unknown(device, pointer))
    found = anywhere_near(pointer);
  // A heap block may be freed while its bounds are in registers. With size 0,
  // each access goes to the cold path, which asks the registry.
  if (origin_of(found) == HIPSAN_ORIGIN_HEAP)
    found.extent &= ~HIPSAN_SIZE_MASK;
  return as_pair(found);
}

// `last` is this lookup's previous result, which a loop often needs again.
BoundsPair __hipsan_look_up(uint64_t shadow, uint64_t device, uint64_t serial,
                            uint64_t pointer, BoundsPair last) {
  if (pointer - last.x < hipsan_extent_size(last.y) &&
      hipsan_extent_origin(last.y) == HIPSAN_ORIGIN_SHADOW)
    return last;

  HipsanShadowCell cell = shadow;
#pragma nounroll
  do
    cell = *(HipsanShadowCell UNCHANGING *)hipsan_child_cell(cell, pointer);
  while (cell & HIPSAN_CELL_IS_TABLE);
  if (LIKELY(cell)) {
    HipsanShadowObject UNCHANGING *object =
        (HipsanShadowObject UNCHANGING *)cell;
    HipsanBounds bounds = {object->base, object->extent};
    uint64_t freed_at = object->freed_at, born_at = object->born_at;
    // No short circuit, so that the loads go out together.
    int inside = pointer - bounds.base < size_of(bounds);
    if (LIKELY(inside & (serial < freed_at) & (serial >= born_at)))
      return as_pair(bounds);
  }
  if (pointer < HIPSAN_NULL_PAGE_BYTES)
    return as_pair(no_object());
  if (is_on_chip(pointer))
    return as_pair(anywhere_near(pointer));
  return look_up_rare((Device *)device, serial, pointer);
}

#endif
