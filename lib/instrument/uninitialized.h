#ifndef HIPSAN_INSTRUMENT_UNINITIALIZED_H
#define HIPSAN_INSTRUMENT_UNINITIALIZED_H

#include "ir.h"

// Warns where a variable that only some lanes set is passed to a function that
// exchanges values between lanes and whose parameter must not be undefined. The
// optimizer will conclude that every lane sets it. Leaves the module unchanged.
void warn_of_uninitialized_lanes(LLVMModuleRef module);

#endif
