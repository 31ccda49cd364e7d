// What hipsan-cpu-compile writes: x86-64 ELF objects that describe themselves
// in the symbols below. One holds a module's variables; each kernel has its
// own.
#ifndef HIPSAN_CPU_COMPILED_H
#define HIPSAN_CPU_COMPILED_H

#include <stdint.h>

// Keeps a module's variables apart from the C library's names.
#define VARIABLE_PREFIX "device."

// In the module's object: this prefix and a kernel's name.
#define SIGNATURE_PREFIX "signature."
typedef struct {
  uint32_t max_block_items, argument_bytes, argument_count;
  struct {
    uint32_t offset, bytes;
  } arguments[];
} Signature;

// In a kernel's object. The entry starts a fiber and never returns.
#define ENTRY_SYMBOL "cpu_entry"
#define TRAITS_SYMBOL "cpu_traits"
enum {
  SCHEDULE_LOOP,    // no work-item waits, so one fiber loops over the block
  SCHEDULE_REGIONS, // one fiber loops over a wave, from one wait to the next
  SCHEDULE_FIBERS   // each work-item has a fiber
};
typedef struct {
  uint32_t schedule;
  uint32_t polls; // a block may wait for another
  uint32_t stack_bytes;
} KernelTraits;

#endif
