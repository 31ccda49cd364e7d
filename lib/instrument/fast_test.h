// The inline test of a batch. It may refuse good accesses, which the cold path
// then lets through, but never passes a bad one.
#ifndef HIPSAN_INSTRUMENT_FAST_TEST_H
#define HIPSAN_INSTRUMENT_FAST_TEST_H

#include "batches.h"

// Whether the anchor is known by its offset rather than by its address.
bool is_relative(const Target *target);
Value build_anchor(Frame *frame, Builder builder, const Target *target);
Value build_length(Builder builder, const Target *target);
Value build_fast_test(Frame *frame, Builder builder, const Check *checks,
                      ptrdiff_t count);

#endif
