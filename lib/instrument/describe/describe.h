#ifndef HIPSAN_INSTRUMENT_DESCRIBE_H
#define HIPSAN_INSTRUMENT_DESCRIBE_H

#include "instrument/kernel.h"

// Describes the kernel's addresses for proof at launch, in `proof_words`, and
// tags with TAG_PROVED the instructions that the lean copy need not check.
void describe_kernel(Kernel *kernel);

#endif
