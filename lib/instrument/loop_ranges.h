// Tests a loop's whole range once, in front of it. If that test passes, the
// loop runs without those checks; otherwise a fully checked clone of it runs.
#ifndef HIPSAN_INSTRUMENT_LOOP_RANGES_H
#define HIPSAN_INSTRUMENT_LOOP_RANGES_H

#include "access.h"
#include "instrumenter.h"

// On an access that its loop's test covers.
#define TAG_RANGE_TESTED "hipsan.range_tested"

// Splits the loops, before any bounds exist. Each one's condition is left as a
// placeholder, with the accesses at both ends of its ranges.
RangeTest *version_loops(Frame *frame);

#endif
