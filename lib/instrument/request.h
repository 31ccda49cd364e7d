// Fills a HipsanRequest and calls the device library with it.
#ifndef HIPSAN_INSTRUMENT_REQUEST_H
#define HIPSAN_INSTRUMENT_REQUEST_H

#include "hipsan/request.h"
#include "instrumenter.h"

typedef struct {
  Value *words; // NULL for one that is stored ahead of the call
  HipsanAccessInfo *accesses;
} Request;

// These return the index of a word, which equal values share.
unsigned add_word(Request *request, Value value);
unsigned add_bounds(Request *request, Bounds bounds);
// Stores a word right away, for a call that comes later.
unsigned store_word(Frame *frame, Builder builder, Request *request,
                    Value value);

// Costs every thread two stores, and spares them in every cold block.
void store_launch_early(Frame *frame);
// `asked` and the result are i32s with a bit for each access. Frees `words`.
Value build_request(Frame *frame, Builder builder, Request *request,
                    Value asked);
// Reading a word back spares a register across the call.
Value reload_word(Frame *frame, Builder builder, unsigned word);

// Defines the array that all requests refer to.
void emit_accesses(Instrumenter *instrumenter);

#endif
