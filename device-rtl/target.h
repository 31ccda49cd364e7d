// What differs between amdgcn and nvptx64.
#ifndef HIPSAN_DEVICE_TARGET_H
#define HIPSAN_DEVICE_TARGET_H

#include <stdbool.h>
#include <stdint.h>

#define GLOBAL __attribute__((address_space(1)))
#define PRIVATE __attribute__((address_space(5)))
#define INLINE static inline __attribute__((always_inline))
#define COLD __attribute__((noinline, cold))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)

#ifdef __AMDGCN__

// Uniform loads from the constant address space use the scalar unit.
#define UNCHANGING const __attribute__((address_space(4)))
#define PERFORMS_MISALIGNED true

INLINE void read_position(volatile uint32_t GLOBAL *block,
                          volatile uint32_t GLOBAL *thread) {
  block[0] = __builtin_amdgcn_workgroup_id_x();
  block[1] = __builtin_amdgcn_workgroup_id_y();
  block[2] = __builtin_amdgcn_workgroup_id_z();
  thread[0] = __builtin_amdgcn_workitem_id_x();
  thread[1] = __builtin_amdgcn_workitem_id_y();
  thread[2] = __builtin_amdgcn_workitem_id_z();
}

INLINE bool is_on_chip(uint64_t address) {
  typedef const __attribute__((address_space(0))) void *Flat;
  Flat flat = (Flat)address;
  return __builtin_amdgcn_is_shared(flat) || __builtin_amdgcn_is_private(flat);
}

// Only the exempt device libraries hold pointers to it.
INLINE bool is_grid_workspace(uint64_t address) { return (void)address, false; }

INLINE void publish_writes(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "");
}

#else

#define UNCHANGING const GLOBAL
#define PERFORMS_MISALIGNED false

// Volatile, or all six would be read early and held in registers.
#define READ_REGISTER(name)                                                    \
  ({                                                                           \
    uint32_t value;                                                            \
    __asm__ volatile("mov.u32 %0, %%" name ";" : "=r"(value));                 \
    value;                                                                     \
  })

INLINE void read_position(volatile uint32_t GLOBAL *block,
                          volatile uint32_t GLOBAL *thread) {
  block[0] = READ_REGISTER("ctaid.x");
  block[1] = READ_REGISTER("ctaid.y");
  block[2] = READ_REGISTER("ctaid.z");
  thread[0] = READ_REGISTER("tid.x");
  thread[1] = READ_REGISTER("tid.y");
  thread[2] = READ_REGISTER("tid.z");
}

INLINE bool is_on_chip(uint64_t address) {
  return !__nvvm_isspacep_global((const void *)address);
}

// The driver's own memory for grid synchronization, which a grid_group points
// to.
INLINE bool is_grid_workspace(uint64_t address) {
  uint64_t workspace =
      (uint64_t)READ_REGISTER("envreg1") << 32 | READ_REGISTER("envreg2");
  return address - workspace < 4096;
}

INLINE void publish_writes(void) { __nvvm_membar_sys(); }

#endif

#define RELAXED_ON_DEVICE __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE
#define FETCH_ADD(place, value)                                                \
  __scoped_atomic_fetch_add(place, value, RELAXED_ON_DEVICE)
#define FETCH_OR(place, value)                                                 \
  __scoped_atomic_fetch_or(place, value, RELAXED_ON_DEVICE)
#define EXCHANGE(place, value)                                                 \
  __scoped_atomic_exchange_n(place, value, RELAXED_ON_DEVICE)
// Bypasses the caches that other blocks' and the host's writes do not reach.
#define FRESH(place) (*(volatile __typeof__(place) *)&(place))

// Returns what `place` held.
INLINE uint64_t compare_and_swap(uint64_t GLOBAL *place, uint64_t expected,
                                 uint64_t desired) {
  __scoped_atomic_compare_exchange_n(place, &expected, desired, false,
                                     __ATOMIC_RELAXED, RELAXED_ON_DEVICE);
  return expected;
}

#endif
