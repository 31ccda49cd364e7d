// Bounds as the device library passes them around.
#ifndef HIPSAN_DEVICE_BOUNDS_H
#define HIPSAN_DEVICE_BOUNDS_H

#include "hipsan/request.h"
#include "target.h"

typedef HipsanDeviceState GLOBAL Device;
// Volatile, so that the compiler keeps none of it in registers.
typedef volatile HipsanRequest PRIVATE Request;

// C cannot copy a struct from one address space to another.
#define READ_BOUNDS(place) ((HipsanBounds){(place).base, (place).extent})

INLINE void write_bounds(volatile HipsanBounds PRIVATE *place,
                         HipsanBounds bounds) {
  place->base = bounds.base;
  place->extent = bounds.extent;
}

INLINE Device *device_of(Request *request) { return (Device *)request->device; }

INLINE uint64_t size_of(HipsanBounds bounds) {
  return hipsan_extent_size(bounds.extent);
}

INLINE HipsanOrigin origin_of(HipsanBounds bounds) {
  return hipsan_extent_origin(bounds.extent);
}

INLINE bool holds(HipsanBounds bounds, uint64_t address, uint64_t bytes) {
  uint64_t offset = address - bounds.base;
  return offset <= size_of(bounds) && bytes <= size_of(bounds) - offset;
}

INLINE HipsanBounds no_object(void) { return (HipsanBounds){0, 0}; }

INLINE HipsanBounds anywhere_near(uint64_t address) {
  return (HipsanBounds){
      address - HIPSAN_SIZE_MASK / 2,
      hipsan_extent(HIPSAN_SIZE_MASK, HIPSAN_ORIGIN_UNCHECKED, 0)};
}

#endif
