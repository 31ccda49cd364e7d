#ifndef HIPSAN_INSTRUMENT_EXEMPT_H
#define HIPSAN_INSTRUMENT_EXEMPT_H

#include "ir.h"

// Tags the accesses that are not to be checked, before inlining mixes them with
// the others: those of the vendor's library, of no_sanitize functions and of
// ignore lists. With `honor_attributes`, clang has marked all the rest with
// sanitize_address, which is removed so that its own ASan leaves them alone.
void mark_exempt_code(LLVMModuleRef module, bool honor_attributes);

#endif
