// Checks the ranges of copies and fills, before the vendor sees them.
#ifndef HIPSAN_RUNTIME_RANGES_H
#define HIPSAN_RUNTIME_RANGES_H

#include "runtime/runtime.h"

typedef enum {
  SIDE_ANY,   // may be ordinary host memory
  SIDE_DEVICE // the call says that it is device memory
} Side;

// `range` is derived from `pointer`, which names the object.
void check_range(const char *api, HipsanAccess access, Side side,
                 uint64_t pointer, Range range);

// For calls that name a variable by its host stub.
void check_variable_range(const char *api, HipsanAccess access,
                          const void *stub, uint64_t offset, uint64_t bytes);

// Reports only a use after free, for a node of a graph that is replayed.
void check_still_live(const char *api, HipsanAccess access, Range range);

#endif
