// The cold path: the whole verdict on an access that the inline test refused.
#ifndef HIPSAN_DEVICE_CHECK_H
#define HIPSAN_DEVICE_CHECK_H

#include "hipsan/check_shape.h"
#include "record.h"
#include "shadow.h"

INLINE bool is_firm(Device *device, HipsanBounds bounds) {
  if (device->flags & HIPSAN_BASE_IS_NOT_FIRM &&
      origin_of(bounds) == HIPSAN_ORIGIN_SHADOW &&
      bounds.extent & HIPSAN_ON_BORDER)
    return false;
  return bounds.extent & HIPSAN_FIRM;
}

// The bounds that count for an access outside `bounds`: those of the object
// that it may reach instead, or else `bounds` again.
INLINE HipsanBounds reconsider(Device *device, uint64_t serial,
                               uint64_t address, uint64_t bytes,
                               HipsanBounds bounds) {
  if (origin_of(bounds) == HIPSAN_ORIGIN_UNCHECKED)
    return anywhere_near(address);
  if (origin_of(bounds) == HIPSAN_ORIGIN_HEAP) {
    Heap *heap = heap_of(device);
    HeapBlock *block = find_heap_block(heap, bounds.base);
    if (!block && (!heap || FRESH(heap->untracked)))
      return anywhere_near(address);
    bounds.extent |= block ? heap_block_bounds(block).extent : HIPSAN_FREED;
    if (holds(bounds, address, bytes))
      return bounds;
  }

  bool firm = is_firm(device, bounds);
  if (firm && !(bounds.extent & HIPSAN_ON_BORDER))
    return bounds;
  HipsanBounds other = find_object(device, serial, address);
  if (holds(other, address, bytes) &&
      (!firm || other.base + size_of(other) == bounds.base))
    return other;
  if (!bounds.base && !other.base &&
      (is_on_chip(address) || tolerate_unknown(device, address)) &&
      address >= HIPSAN_NULL_PAGE_BYTES)
    return anywhere_near(address);
  return bounds;
}

// Returns whether the access is to be carried out.
COLD bool __hipsan_check(uint64_t device_address, uint64_t key, uint32_t shape,
                         uint64_t address, uint64_t bytes, uint64_t base,
                         uint64_t extent) {
  Device *device = (Device *)device_address;
  HipsanBounds bounds = {base, extent};
  if (!bytes)
    return true;
  if (!holds(bounds, address, bytes))
    bounds =
        reconsider(device, key >> HIPSAN_SITE_BITS, address, bytes, bounds);

  // Where a variable lies is the compiler's choice, so only offsets count.
  uint64_t place = origin_of(bounds) == HIPSAN_ORIGIN_VARIABLE
                       ? address - bounds.base
                       : address;
  uint32_t low_bits = shape & HIPSAN_SHAPE_ALIGNMENT_MASK;
  HipsanFault fault;
  bool go_ahead;
  if (!holds(bounds, address, bytes)) {
    if (shape & HIPSAN_SHAPE_GUARDED)
      return false;
    fault = HIPSAN_FAULT_BOUNDS;
    go_ahead = false;
  } else if (place & low_bits && !(device->flags & HIPSAN_ALLOW_MISALIGNED)) {
    fault = HIPSAN_FAULT_MISALIGNED;
    go_ahead = PERFORMS_MISALIGNED && !(shape & HIPSAN_SHAPE_ATOMIC);
  } else if (shape & HIPSAN_SHAPE_WIDENED &&
             !holds(bounds, address - (place & 3), 4) &&
             !(device->flags & HIPSAN_ALLOW_WIDENED_ATOMICS)) {
    fault = HIPSAN_FAULT_WIDENED_ATOMIC;
    go_ahead = true;
  } else {
    return true;
  }
  record_error(device, key, fault, low_bits + 1, address, bytes, bounds);
  return go_ahead;
}

#endif
