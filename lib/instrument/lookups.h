// Bounds for pointers that were loaded from memory.
#ifndef HIPSAN_INSTRUMENT_LOOKUPS_H
#define HIPSAN_INSTRUMENT_LOOKUPS_H

#include "instrumenter.h"

// Fills `frame->stored_variables`, before any check is added.
void find_stored_variables(Frame *frame);
// The lookup stays a call with no effects until `inline_lookups`, so that
// batching may move it.
Bounds build_lookup(Frame *frame, Builder builder, Value pointer);
void inline_lookups(Frame *frame);

#endif
