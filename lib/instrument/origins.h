// Finds the bounds that go with a pointer, and emits the code that has them.
#ifndef HIPSAN_INSTRUMENT_ORIGINS_H
#define HIPSAN_INSTRUMENT_ORIGINS_H

#include "instrumenter.h"
#include "variables.h"

// The values are available wherever the pointer is.
Bounds bounds_of(Frame *frame, Value pointer);
Bounds slot_bounds(Frame *frame, int slot);
// Bounds that leave it to the cold path to find the object.
Bounds unresolved_bounds(Frame *frame, Value root);
Value variable_extent(Frame *frame, Value root, Variable variable);
Bounds choose_bounds(Builder builder, Value condition, Bounds chosen,
                     Bounds otherwise);
Value build_flat_address(Builder builder, Value pointer);
Value build_size(Builder builder, Value extent);
// Loads the i64 at this index of a kernel copy's `__asan_launch`.
Value load_launch_word(Frame *frame, unsigned index);
// Likewise, counted from its first limit.
Value load_limit_word(Frame *frame, Builder builder, unsigned index);

#endif
