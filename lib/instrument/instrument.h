// Adds the checked copies of every kernel, and the table, to a device module.
#ifndef HIPSAN_INSTRUMENT_INSTRUMENT_H
#define HIPSAN_INSTRUMENT_INSTRUMENT_H

#include "kernel.h"

void instrument_module(LLVMModuleRef module, Kernel *kernels,
                       bool remove_checks);

// Makes each hipsan_narrow return its argument. Returns whether there was one.
bool remove_narrowing(Value function);

#endif
