// Code that is linked into kernels as bitcode. The intrinsic llvm.a.b.TYPE is
// replaced by lane_a_b_TYPE or, if it involves other lanes, by wave_a_b_TYPE.
// A function without the TYPE takes the bits of any type that fits.
#ifndef HIPSAN_CPU_BUILTINS_H
#define HIPSAN_CPU_BUILTINS_H

#include "cpu/block.h"

#include <stdbool.h>

static inline Block *this_block(void) {
  uintptr_t stack;
  __asm__("mov %%rsp, %0" : "=r"(stack));
  return (Block *)(stack & -ARENA_BYTES);
}

static inline uint32_t this_lane(void) {
  Block *block = this_block();
  return block->current->index & (block->dispatch.wave_lanes - 1);
}

static inline void ask_scheduler(Request request) {
  Block *block = this_block();
  block->request = request;
  switch_fiber(block->current, &block->scheduler);
}

static inline void run_next_fiber(uint64_t position) {
  Block *block = this_block();
  Fiber *fiber = block->current;
  block->positions[fiber->index] = position;
  block->current = fiber->next;
  switch_fiber(fiber, fiber->next);
}

#endif
