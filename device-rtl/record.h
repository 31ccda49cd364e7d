// Error recording: the first lane at a site writes a record, the others count.
#ifndef HIPSAN_DEVICE_RECORD_H
#define HIPSAN_DEVICE_RECORD_H

#include "bounds.h"

enum { CLAIM_PROBES = 256 };

INLINE HipsanErrorBuffer GLOBAL *errors_of(Device *device) {
  return (HipsanErrorBuffer GLOBAL *)device->errors;
}

INLINE uint64_t key_of(Request *request) {
  return hipsan_error_key(request->serial, request->site);
}

INLINE void count_dropped_site(Request *request) {
  Device *device = device_of(request);
  uint32_t bit = request->site % HIPSAN_DROPPED_SITE_BITS;
  uint32_t mask = 1u << bit % 32;
  if (FETCH_OR(&device->dropped_site_set[bit / 32], mask) & mask)
    return;
  FETCH_ADD(&device->dropped_sites, 1);
  FRESH(errors_of(device)->pending) = 1;
}

// Returns the record to fill, or NULL if that is not this lane's job.
INLINE volatile HipsanErrorRecord GLOBAL *claim_record(Request *request) {
#pragma nounroll
  for (uint32_t probe = 0; probe < CLAIM_PROBES; ++probe) {
    uint32_t first = (uint32_t)request->serial * 0x9e3779b1u + request->site;
    uint32_t index = (first + probe) % HIPSAN_ERROR_CAPACITY;
    HipsanErrorClaim GLOBAL *claim = &device_of(request)->claims[index];
    uint64_t owner = FRESH(claim->key);
    if (!owner)
      owner = compare_and_swap(&claim->key, 0, key_of(request));
    if (owner && owner != key_of(request))
      continue;
    FETCH_ADD(&claim->count, 1);
    return owner ? 0 : &errors_of(device_of(request))->records[index];
  }
  count_dropped_site(request);
  return 0;
}

// The host's memory is slow to write, so only the first lanes do.
INLINE void note_wrong_guess(Request *request) {
  if (FRESH(device_of(request)->wrong_guess) == request->serial)
    return;
  FRESH(device_of(request)->wrong_guess) = request->serial;
  FRESH(errors_of(device_of(request))->wrong_guess) = request->serial;
}

INLINE void record_error(Request *request) {
  volatile HipsanErrorRecord GLOBAL *record = claim_record(request);
  if (!record)
    return;
  record->address = request->address;
  record->bytes = request->bytes;
  record->bounds.base = request->bounds.base;
  record->bounds.extent = request->bounds.extent;
  record->fault = request->fault;
  record->detail = (request->shape & HIPSAN_SHAPE_ALIGNMENT_MASK) + 1;
  record->order = FETCH_ADD(&device_of(request)->next_order, 1);
  read_position(record->block, record->thread);
  publish_writes();
  record->key = key_of(request);
  publish_writes();
  FRESH(errors_of(device_of(request))->pending) = 1;
  publish_writes();
}

#endif
