#ifndef HIPSAN_INSTRUMENT_PRESSURE_H
#define HIPSAN_INSTRUMENT_PRESSURE_H

#include "ir.h"

// The most 32-bit registers that a thread's own values need at any one place.
unsigned register_pressure(Value function);

// For NVIDIA. Left alone, ptxas spends on the cold path up to three times the
// registers of the original, and far fewer threads run at once. Under a limit
// that suits the pressure before the checks, it does without.
void limit_registers(Value copy, unsigned pressure, bool has_lookups);
// Whether its registers suffice for every block that the kernel allows.
bool fits_any_block(Value copy);
void fit_any_block(Value copy);

#endif
