// Emits the call that asks the device library about a batch of accesses.
#ifndef HIPSAN_INSTRUMENT_COLD_PATH_H
#define HIPSAN_INSTRUMENT_COLD_PATH_H

#include "hipsan/request.h"
#include "instrumenter.h"

// The values of a HipsanAnchor. `length` may be NULL.
typedef struct {
  Value address;
  Bounds bounds;
  Value length;
} ColdAnchor;

// Returns an i32 with a bit for each access that is to be carried out.
Value build_cold_call(Frame *frame, Builder builder, const ColdAnchor *anchors,
                      HipsanAccessInfo *accesses);
// Reads an anchor's address back, which spares a register across the call.
Value reload_anchor(Frame *frame, Builder builder, unsigned anchor);

#endif
