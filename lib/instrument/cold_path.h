// Emits each batch's branch, and what happens when its inline test fails.
#ifndef HIPSAN_INSTRUMENT_COLD_PATH_H
#define HIPSAN_INSTRUMENT_COLD_PATH_H

#include "batches.h"
#include "guards.h"

void emit_guard(Frame *frame, Value call, Guard guard);
void emit_batches(Frame *frame, const Batch *batches);

#endif
