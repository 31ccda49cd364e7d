// The thorough search for the object at an address, for cold paths.
#ifndef HIPSAN_DEVICE_SHADOW_H
#define HIPSAN_DEVICE_SHADOW_H

#include "heap.h"

// Also finds an object from its redzone. Gives no_object() for unknown memory.
INLINE HipsanBounds find_object(Device *device, uint64_t serial,
                                uint64_t address) {
  HeapBlock *block = find_heap_block(heap_of(device), address);
  if (block)
    return heap_block_bounds(block);

  HipsanShadowCell cell = FRESH(device->shadow);
#pragma nounroll
  while (cell & HIPSAN_CELL_IS_TABLE)
    cell =
        *(volatile HipsanShadowCell GLOBAL *)hipsan_child_cell(cell, address);
  if (!cell)
    return no_object();

  volatile HipsanShadowObject GLOBAL *object =
      (HipsanShadowObject GLOBAL *)cell;
  HipsanBounds bounds = {object->base, object->extent};
  if (address - bounds.base >= size_of(bounds) + object->redzone_bytes)
    return no_object();
  if (serial < object->born_at)
    return anywhere_near(address);
  if (serial >= object->freed_at)
    bounds.extent = (bounds.extent & HIPSAN_FIRM) | HIPSAN_FREED;
  return bounds;
}

// Whether memory that no object covers may be accessed. Counts it if so.
INLINE bool tolerate_unknown(Device *device, uint64_t address) {
  Heap *heap = heap_of(device);
  if (address < HIPSAN_NULL_PAGE_BYTES ||
      !(device->flags & HIPSAN_UNKNOWN_GOES_AHEAD ||
        (heap && FRESH(heap->untracked))))
    return false;
  FETCH_ADD(&device->unknown_pointers, 1);
  return true;
}

#endif
