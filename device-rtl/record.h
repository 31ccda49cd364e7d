// Error recording: the first lane at a site writes a record, the others count.
#ifndef HIPSAN_DEVICE_RECORD_H
#define HIPSAN_DEVICE_RECORD_H

#include "bounds.h"

enum { CLAIM_PROBES = 256 };

INLINE HipsanErrorBuffer GLOBAL *errors_of(Device *device) {
  return (HipsanErrorBuffer GLOBAL *)device->errors;
}

INLINE void count_dropped_site(Device *device, uint64_t key) {
  uint32_t bit = (uint32_t)key % HIPSAN_DROPPED_SITE_BITS;
  uint32_t mask = 1u << bit % 32;
  if (FETCH_OR(&device->dropped_site_set[bit / 32], mask) & mask)
    return;
  FETCH_ADD(&device->dropped_sites, 1);
  FRESH(errors_of(device)->pending) = 1;
}

// Returns the record to fill, or NULL if that is not this lane's job.
INLINE HipsanErrorRecord GLOBAL *claim_record(Device *device, uint64_t key) {
  uint32_t first = (uint32_t)(key >> HIPSAN_SITE_BITS) * 0x9e3779b1u + key;
#pragma nounroll
  for (uint32_t probe = 0; probe < CLAIM_PROBES; ++probe) {
    uint32_t index = (first + probe) % HIPSAN_ERROR_CAPACITY;
    HipsanErrorClaim GLOBAL *claim = &device->claims[index];
    uint64_t owner = FRESH(claim->key);
    if (!owner)
      owner = compare_and_swap(&claim->key, 0, key);
    if (owner && owner != key)
      continue;
    FETCH_ADD(&claim->count, 1);
    return owner ? 0 : &errors_of(device)->records[index];
  }
  count_dropped_site(device, key);
  return 0;
}

INLINE void record_error(Device *device, uint64_t key, HipsanFault fault,
                         uint32_t detail, uint64_t address, uint64_t bytes,
                         HipsanBounds bounds) {
  HipsanErrorRecord GLOBAL *record = claim_record(device, key);
  if (!record)
    return;
  record->address = address;
  record->bytes = bytes;
  record->bounds.base = bounds.base;
  record->bounds.extent = bounds.extent;
  record->fault = fault;
  record->detail = detail;
  record->order = FETCH_ADD(&device->next_order, 1);
  read_position(record->block, record->thread);
  publish_writes();
  FRESH(record->key) = key;
  publish_writes();
  FRESH(errors_of(device)->pending) = 1;
  publish_writes();
}

#endif
