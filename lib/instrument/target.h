// What the pass must know about amdgcn and nvptx64.
#ifndef HIPSAN_INSTRUMENT_TARGET_H
#define HIPSAN_INSTRUMENT_TARGET_H

#include "ir.h"

// Both targets number these alike.
enum {
  SPACE_FLAT = 0,
  SPACE_SHARED = 3,
  SPACE_CONSTANT = 4,
  SPACE_PRIVATE = 5
};
enum { SPACE_GLOBAL = 1 };

bool is_amdgcn(LLVMModuleRef module);
bool is_nvptx(LLVMModuleRef module);

// Whether the function belongs to the vendor's device library or is its heap.
bool is_vendor_function(Value function);
bool is_heap_function(Value function);
// Whether the pointer leads into the vendor's own buffers, such as those of
// printf and grid synchronization.
bool is_vendor_memory(Value pointer);

// Whether the back end performs this atomic instruction on a whole 32-bit word.
bool is_widened_atomic(Value instruction, uint64_t bytes);

// The most bytes that a kernel's arguments may take.
unsigned argument_limit(Value kernel);

// Drops what the optimizer inferred about a function that now gains checks.
void forget_inferred_attributes(Value function);

#endif
