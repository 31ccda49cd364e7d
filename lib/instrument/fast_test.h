// The inline test of a batch. It may refuse good accesses, which the cold path
// then lets through, but never passes a bad one.
#ifndef HIPSAN_INSTRUMENT_FAST_TEST_H
#define HIPSAN_INSTRUMENT_FAST_TEST_H

#include "batches.h"

// The i64 distance from the target's base to `delta` bytes past its anchor.
Value build_offset(Frame *frame, Builder builder, const Target *target,
                   int64_t delta);
Value build_length(Builder builder, const Target *target);
Value build_fast_test(Frame *frame, Builder builder, const Batch *batch);

#endif
