// Freed blocks are held back, so that stale pointers do not find new objects.
#ifndef HIPSAN_RUNTIME_QUARANTINE_H
#define HIPSAN_RUNTIME_QUARANTINE_H

#include "runtime/device.h"

// A block that is no longer held, and that the caller must give to the vendor.
typedef struct {
  uint64_t address; // 0 if there is none
  MemoryKind memory;
} Eviction;

// These need the state mutex. `stream` matters for stream-ordered blocks only.
bool quarantine_accepts(const Object *object, void *stream);
void quarantine_add(Object *object, void *stream);
// Takes out the oldest block if `incoming` more bytes would not fit.
Eviction quarantine_evict(Device *device, uint64_t incoming);
Eviction quarantine_evict_from_stream(void *stream);

// These need no lock.
// The block that the next free would push out, if it is ordinary and has just
// this size, or else 0. Handing it out again saves two calls of the vendor's.
uint64_t quarantine_recycle(Device *device, uint64_t bytes,
                            bool is_stream_ordered, void *stream);
// Those in the device's own memory.
uint64_t quarantine_device_bytes(const Device *device);
void quarantine_release_stream(void *stream);
// Returns whether there was anything to give back.
bool quarantine_release_stream_ordered(void);
bool quarantine_release_all(void);

#endif
