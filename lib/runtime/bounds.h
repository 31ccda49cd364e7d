// From a pointer that the host is given to the object that it belongs to.
#ifndef HIPSAN_RUNTIME_BOUNDS_H
#define HIPSAN_RUNTIME_BOUNDS_H

#include "runtime/device.h"

// Whether the vendor may know better what lies at `pointer`, where hipsan has
// `object` or nothing. Needs the state mutex.
bool needs_adoption(const Object *object, uint64_t pointer);

// The same, for whatever is there. Needs no lock.
bool is_in_doubt(uint64_t pointer);

// Asks the vendor about `pointer`, and records the answer. Returns whether the
// vendor knows it. Needs no lock.
bool adopt(uint64_t pointer);

// The rest needs the state mutex.

// The bounds of a kernel argument that points to `object`, which may be null.
// They lack the origin and the index.
HipsanBounds bounds_of_argument(const Device *device, Object *object,
                                uint64_t pointer);

#endif
