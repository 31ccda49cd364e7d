// Each device's radix tree from addresses to objects. A change only notes its
// range; the tree is repainted from the objects when a launch needs it.
#ifndef HIPSAN_RUNTIME_SHADOW_H
#define HIPSAN_RUNTIME_SHADOW_H

#include "runtime/device.h"

// These need the device's mutex and a scope.
bool shadow_create(Device *device);
void shadow_destroy(Device *device);

// Brings the device's tree up to date. Needs no lock.
bool shadow_flush(Device *device);

// These need the state mutex.
void shadows_invalidate(uint64_t first, uint64_t end);
void shadows_drop_records(Object *object);

#endif
