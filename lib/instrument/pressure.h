#ifndef HIPSAN_INSTRUMENT_PRESSURE_H
#define HIPSAN_INSTRUMENT_PRESSURE_H

#include "ir.h"

// The most 32-bit registers that a thread's own values need at any one place.
unsigned register_pressure(Value function);

#endif
