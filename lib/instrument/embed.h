#ifndef HIPSAN_INSTRUMENT_EMBED_H
#define HIPSAN_INSTRUMENT_EMBED_H

#include "ir.h"

// Puts the module's bitcode in its code object, for the CPU device.
void embed_bitcode(LLVMModuleRef module);

#endif
