// The stack of kernels that recurse. Checked functions have larger frames, so
// the device's limit is raised above the one that the program sees.
#ifndef HIPSAN_RUNTIME_STACK_LIMIT_H
#define HIPSAN_RUNTIME_STACK_LIMIT_H

#include "runtime/device.h"

// Call before a checked launch of such a kernel.
void stack_limit_raise(Device *device);
// The program has set its own limit, or reset the device.
void stack_limit_forget(Device *device);
uint64_t stack_limit_of_program(Device *device, uint64_t actual);

#endif
