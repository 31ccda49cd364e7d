// A branch per access would keep the back end from issuing loads together and
// from forming vector accesses. So independent accesses of a block are moved
// next to each other and share one branch.
#ifndef HIPSAN_INSTRUMENT_BATCHES_H
#define HIPSAN_INSTRUMENT_BATCHES_H

#include "access.h"
#include "instrumenter.h"

// One access, ready to be tested. It starts `delta` bytes from `anchor`.
typedef struct {
  Access access;
  Value anchor;
  int64_t delta;
  Bounds bounds;
  Value variable_offset; // of `anchor`, if its root is a variable
  // Surely aligned, and of a fixed size.
  bool is_plain_variable_access;
  bool guarded;
  int guess; // the slot that guesses its root, counted from 1, or 0
} Target;

typedef struct {
  Value instruction, expected;
  Target targets[2];
  int count;
} Check;

// Adjacent instructions, in order.
typedef struct {
  Check *checks;
  // Batches of one run follow each other with nothing between that could wait.
  unsigned run;
} Batch;

// `checks` are in the function's order, and so is the result.
Batch *form_batches(Frame *frame, const Check *checks);

#endif
