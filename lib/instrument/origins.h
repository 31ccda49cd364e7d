// Finds the bounds that go with a pointer, and emits the code that has them.
#ifndef HIPSAN_INSTRUMENT_ORIGINS_H
#define HIPSAN_INSTRUMENT_ORIGINS_H

#include "instrumenter.h"
#include "variables.h"

// The values are available wherever the pointer is.
Bounds bounds_of(Frame *frame, Value pointer);
Value variable_extent(Frame *frame, Value root, Variable variable);
Value build_flat_address(Builder builder, Value pointer);
Value build_size(Builder builder, Value extent);
// Loads the i64 at this index of a kernel copy's `__asan_launch`.
Value load_launch_word(Frame *frame, unsigned index);

#endif
