// Calls from checked code. A function that is not inlined gets a checked twin,
// which takes its pointers' bounds and the launch's fields after its own
// parameters, and returns bounds beside a pointer.
#ifndef HIPSAN_INSTRUMENT_CALLS_H
#define HIPSAN_INSTRUMENT_CALLS_H

#include "instrumenter.h"

// Redirects calls to twins and to the checked heap. New twins are appended to
// the instrumenter's list, without a body.
void redirect_calls(Frame *frame);

void fill_twin(Instrumenter *instrumenter, Twin twin);
// Takes a twin's bounds and launch from its parameters.
void read_twin_parameters(Frame *frame);
void return_bounds(Frame *frame);

#endif
