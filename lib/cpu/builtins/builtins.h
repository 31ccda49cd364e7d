// Code that is linked into kernels as bitcode. The intrinsic llvm.a.b.TYPE is
// replaced by lane_a_b_TYPE or, if it involves other lanes, by wave_a_b_TYPE.
// The latter also gets its position. A function without the TYPE takes the bits
// of any type that fits.
#ifndef HIPSAN_CPU_BUILTINS_H
#define HIPSAN_CPU_BUILTINS_H

#include "cpu/block.h"

#include <stdbool.h>

static inline Block *this_block(void) {
  uintptr_t stack;
  __asm__("mov %%rsp, %0" : "=r"(stack));
  return (Block *)(stack & -ARENA_BYTES);
}

// fiber.c
uint32_t cpu_item_index(void);
void cpu_suspend(uint64_t position);
void ask_scheduler(Request request);

static inline uint32_t this_lane(void) {
  return cpu_item_index() & (this_block()->dispatch.wave_lanes - 1);
}

#endif
