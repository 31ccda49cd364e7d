// The device library, as one unit: the pass links a single module, and the
// cold path must be a leaf function so that it needs no stack.
#include "check.h"
#include "heap_calls.h"
#include "lookup.h"
