// Makes the functions that will hold the checks.
#ifndef HIPSAN_INSTRUMENT_COPIES_H
#define HIPSAN_INSTRUMENT_COPIES_H

#include "instrumenter.h"

// Whether a direct call leads to code that needs checks or returns a pointer.
bool needs_checked_callee(Value call, bool lean);
bool is_recursive(Value function);
// The functions whose addresses the program uses.
Value *find_indirect_targets(LLVMModuleRef module);

// Returns an empty function that is named after `original`, with `suffix`.
Value add_relative(Value original, const char *suffix, Type type);
// Clones `original` into `copy`. Inlines its calls as far as that is cheap and
// promotes its variables, which gives most pointers a visible origin at every
// optimization level, and reports their callers' frames.
void fill_copy(Instrumenter *instrumenter, Value copy, Value original,
               bool lean);

#endif
