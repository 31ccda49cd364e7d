// Puts the checks into one function.
#ifndef HIPSAN_INSTRUMENT_CHECKS_H
#define HIPSAN_INSTRUMENT_CHECKS_H

#include "batches.h"

// Must precede the emission of any other code, which needs no checks.
MemoryOp *collect_memory_ops(Frame *frame);
// These free their lists.
void add_range_tests(Frame *frame, RangeTest *tests);
void add_checks(Frame *frame, MemoryOp *ops);

#endif
