// A device reset, which frees the program's memory and hipsan's.
#ifndef HIPSAN_RUNTIME_RESET_H
#define HIPSAN_RUNTIME_RESET_H

#include "runtime/device.h"

void before_reset(Device *device);
void after_reset(Device *device);

#endif
