// What a work-item can ask about its surroundings.
#include "cpu/builtins/builtins.h"

#include <time.h>

__attribute__((noinline)) void cpu_fault(const char *message) {
  this_block()->fault = message;
  ask_scheduler(REQUEST_FAULT);
}

void *cpu_shared_memory(void) { return (char *)this_block() + SHARED_OFFSET; }

void *cpu_private_memory(void) { return (char *)this_block() + STACKS_OFFSET; }

// Shared and private pointers are 32 bits wide in memory and as integers.
void *cpu_widen_pointer(uint32_t low) {
  return low ? (void *)((uintptr_t)this_block() >> 32 << 32 | low) : 0;
}

static uintptr_t arena_offset(const void *pointer) {
  return (uintptr_t)pointer - (uintptr_t)this_block();
}
bool lane_amdgcn_is_shared(const void *pointer) {
  return arena_offset(pointer) - SHARED_WINDOW_OFFSET <
         STACKS_OFFSET - SHARED_WINDOW_OFFSET;
}
bool lane_amdgcn_is_private(const void *pointer) {
  return arena_offset(pointer) - STACKS_OFFSET < ARENA_BYTES - STACKS_OFFSET;
}

#define DEFINE_IDS(axis, index)                                                \
  uint32_t lane_amdgcn_workitem_id_##axis(void) {                              \
    return this_block()->current->id[index];                                   \
  }                                                                            \
  uint32_t lane_amdgcn_workgroup_id_##axis(void) {                             \
    return this_block()->dispatch.block_id[index];                             \
  }
DEFINE_IDS(x, 0)
DEFINE_IDS(y, 1)
DEFINE_IDS(z, 2)

void *lane_amdgcn_implicitarg_ptr(void) {
  return &this_block()->dispatch.hidden;
}
void *lane_amdgcn_dispatch_ptr(void) { return &this_block()->dispatch.packet; }
uint64_t lane_amdgcn_kernarg_segment_ptr(void) {
  return this_block()->dispatch.packet.arguments;
}
uint32_t lane_amdgcn_wavefrontsize(void) {
  return this_block()->dispatch.wave_lanes;
}
uint32_t lane_amdgcn_groupstaticsize(void) {
  const Dispatch *dispatch = &this_block()->dispatch;
  return dispatch->packet.shared_bytes - dispatch->hidden.dynamic_shared_bytes;
}

static uint64_t lower_lanes(void) { return (UINT64_C(1) << this_lane()) - 1; }
uint32_t lane_amdgcn_mbcnt_lo(uint32_t mask, uint32_t base) {
  return base + __builtin_popcount(mask & (uint32_t)lower_lanes());
}
uint32_t lane_amdgcn_mbcnt_hi(uint32_t mask, uint32_t base) {
  return base + __builtin_popcount(mask & (uint32_t)(lower_lanes() >> 32));
}
bool lane_amdgcn_inverse_ballot(uint64_t mask) {
  return mask >> this_lane() & 1;
}
uint64_t lane_amdgcn_writelane(uint64_t value, uint32_t lane, uint64_t old) {
  return this_lane() == lane ? value : old;
}

// The shader clock runs at 1 GHz and the constant one at 100 MHz.
uint64_t lane_readcyclecounter(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}
uint64_t lane_amdgcn_s_memtime(void) { return lane_readcyclecounter(); }
uint64_t lane_readsteadycounter(void) { return lane_readcyclecounter() / 10; }
uint64_t lane_amdgcn_s_memrealtime(void) { return lane_readsteadycounter(); }

// Of the hardware's registers only the ids, behind __smid, mean anything here.
// A block's compute unit follows from its index, and other fields are zero.
uint32_t lane_amdgcn_s_getreg(uint32_t field) {
  enum { HW_ID = 4, XCC_ID = 20, HW_ID1 = 23 };
  uint32_t unit = this_block()->dispatch.block_id[0] % 16, name = field & 63;
  if (name != HW_ID && name != XCC_ID && name != HW_ID1)
    cpu_fault(
        "read an unsupported hardware register with llvm.amdgcn.s.getreg");
  uint64_t value = name == HW_ID ? unit << 8 : name == HW_ID1 ? unit << 10 : 0;
  return value >> (field >> 6 & 31) & ((UINT64_C(2) << (field >> 11)) - 1);
}

// The device libraries interrupt the host once a hostcall packet is ready.
void lane_amdgcn_s_sendmsg(void) { ask_scheduler(REQUEST_HOSTCALL); }

// Hints to the hardware's scheduler and caches.
void lane_amdgcn_s_waitcnt(void) {}
void lane_amdgcn_s_nop(void) {}
void lane_amdgcn_s_setprio(void) {}
void lane_amdgcn_sched_barrier(void) {}
void lane_amdgcn_sched_group_barrier(void) {}
void lane_amdgcn_iglp_opt(void) {}
void lane_amdgcn_s_dcache_wb(void) {}
void lane_amdgcn_s_dcache_inv(void) {}
void lane_amdgcn_buffer_wbinvl1(void) {}
void lane_amdgcn_buffer_wbinvl1_vol(void) {}
// The wait that follows the signal is the barrier.
void lane_amdgcn_s_barrier_signal(void) {}
