// Pools that the program annotates through <sanitizer/hipsan_interface.h>.
#ifndef HIPSAN_RUNTIME_POOLS_H
#define HIPSAN_RUNTIME_POOLS_H

#include "runtime/objects.h"

// These need the state mutex.

// Forgets the pools and pieces in memory that is being freed.
void pools_erase(uint64_t first, uint64_t end);

#endif
