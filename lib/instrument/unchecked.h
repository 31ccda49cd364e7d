// Counts what stays unchecked, and tells it at compile time.
#ifndef HIPSAN_INSTRUMENT_UNCHECKED_H
#define HIPSAN_INSTRUMENT_UNCHECKED_H

#include "instrumenter.h"

void note_unchecked(UncheckedPlaces *places, Value instruction);
void tell_unchecked(Instrumenter *instrumenter);

#endif
