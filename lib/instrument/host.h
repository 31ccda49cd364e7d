#ifndef HIPSAN_INSTRUMENT_HOST_H
#define HIPSAN_INSTRUMENT_HOST_H

#include "ir.h"

// Makes a host module call the runtime's interceptors by names of their own,
// which no library that was loaded earlier can take over.
void bind_interceptors(LLVMModuleRef module);

#endif
