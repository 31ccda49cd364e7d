// The thorough search for the object at an address, for the cold path.
#ifndef HIPSAN_DEVICE_SHADOW_H
#define HIPSAN_DEVICE_SHADOW_H

#include "heap.h"

INLINE HipsanBounds search(Request *request) {
  HeapBlock *block = find_heap_block(request);
  if (block)
    return heap_block_bounds(block);

  HipsanShadowCell cell = FRESH(device_of(request)->shadow);
#pragma nounroll
  while (cell & HIPSAN_CELL_IS_TABLE)
    cell = *(volatile HipsanShadowCell GLOBAL *)hipsan_child_cell(
        cell, request->found.base);
  volatile HipsanShadowObject GLOBAL *object =
      (HipsanShadowObject GLOBAL *)cell;
  if (!object || request->found.base - object->base >=
                     hipsan_extent_size(object->extent) + object->redzone_bytes)
    return no_object();
  if (request->serial < object->born_at)
    return anywhere_near(request->found.base);
  if (request->serial >= object->freed_at)
    return (HipsanBounds){object->base,
                          (object->extent & HIPSAN_FIRM) | HIPSAN_FREED};
  return READ_BOUNDS(*object);
}

// Sets `request->found`. Also finds an object from its redzone, and gives
// no_object() for unknown memory.
INLINE void find_object(Request *request, uint64_t address) {
  request->found.base = address;
  write_bounds(&request->found, search(request));
}

INLINE void count_unknown(Device *device) {
  FETCH_ADD(&device->unknown_pointers, 1);
}

// Whether memory that no object covers may be accessed. Counts it if so.
INLINE bool tolerate_unknown(Device *device, uint64_t address) {
  if (address < HIPSAN_NULL_PAGE_BYTES)
    return false;
  if (is_on_chip(address) || is_grid_workspace(address))
    return true;
  Heap *heap = heap_of(device);
  if (!(device->flags & HIPSAN_UNKNOWN_GOES_AHEAD) &&
      !(heap && FRESH(heap->untracked)))
    return false;
  count_unknown(device);
  return true;
}

#endif
