// Bounds for a pointer of unknown origin. This is inlined into kernels, so it
// settles the common cases only and leaves the others to the cold path.
#ifndef HIPSAN_DEVICE_LOOKUP_H
#define HIPSAN_DEVICE_LOOKUP_H

#include "shadow.h"

// A vector, which both targets return in registers.
typedef uint64_t BoundsPair __attribute__((ext_vector_type(2)));

INLINE BoundsPair as_pair(HipsanBounds bounds) {
  return (BoundsPair){bounds.base, bounds.extent};
}

INLINE HipsanShadowCell descend(HipsanShadowCell cell, uint64_t pointer) {
  return *(HipsanShadowCell UNCHANGING *)hipsan_child_cell(cell, pointer);
}

// `likely` are bounds from an earlier lookup, which a loop often needs again.
BoundsPair __hipsan_look_up(uint64_t shadow, uint64_t device_address,
                            uint64_t serial, uint64_t pointer,
                            BoundsPair likely) {
  // Not bounds that are firm only for the pointer that they came with.
  uint64_t unfit = likely.y & (HIPSAN_ON_BORDER | hipsan_extent(0, 7, 0));
  _Static_assert(HIPSAN_ORIGIN_SHADOW == 0, "any other origin is unfit");
  if (pointer - likely.x < hipsan_extent_size(likely.y) && !unfit)
    return likely;

  HipsanShadowCell cell = descend(shadow, pointer);
#pragma nounroll
  while (cell & HIPSAN_CELL_IS_TABLE)
    cell = descend(cell, pointer);
  if (LIKELY(cell)) {
    HipsanShadowObject UNCHANGING *object =
        (HipsanShadowObject UNCHANGING *)cell;
    HipsanBounds bounds = READ_BOUNDS(*object);
    uint64_t freed_at = object->freed_at, born_at = object->born_at;
    // No short circuit, so that the loads go out together.
    int inside = size_of(bounds) && pointer - bounds.base <= size_of(bounds);
    if (LIKELY(inside & (serial < freed_at) & (serial >= born_at)))
      return as_pair(bounds);
  }
  Device *device = (Device *)device_address;
  if (pointer >= HIPSAN_NULL_PAGE_BYTES) {
    if (is_on_chip(pointer))
      return as_pair(anywhere_near(pointer));
    if (!cell && device->flags & HIPSAN_UNKNOWN_GOES_AHEAD && !device->heap) {
      count_unknown(device);
      return as_pair(anywhere_near(pointer));
    }
  }
  return (BoundsPair){pointer, hipsan_extent(0, HIPSAN_ORIGIN_UNRESOLVED, 0)};
}

#endif
