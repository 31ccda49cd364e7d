// A kernel that cannot go on is named, and leaves a sticky error.
// RUN: %cc_plain -O2 %s -o %t
// RUN: %run_bare %t trap 2>&1 | FileCheck %s --check-prefix=TRAP
// RUN: %run_bare %t assert 2>&1 | FileCheck %s --check-prefix=ASSERT
// RUN: %run_bare %t address 2>&1 | FileCheck %s --check-prefix=ADDRESS
// RUN: %run_bare %t instruction 2>&1 | FileCheck %s --check-prefix=INSTRUCTION
// RUN: %run_bare %t assembly 2>&1 | FileCheck %s --check-prefix=ASSEMBLY
// RUN: env HIPSAN_CPU_DEADLOCK_SECONDS=1 %run_bare %t deadlock 2>&1 | FileCheck %s --check-prefix=DEADLOCK
// RUN: not %run_bare %t ignored 2>&1 | FileCheck %s --check-prefix=IGNORED
// RUN: %run_bare %t unreached 2>&1 | count 0
// RUN: %run_bare %t call 2>&1 | FileCheck %s --check-prefix=CALL
// RUN: env HIPSAN_CPU_DEVICES=many not %run_bare %t 2>&1 | FileCheck %s --check-prefix=SETTING
// SETTING: HIPSAN_CPU_DEVICES is 'many', but must be a number from 0 to 16
#include "Inputs/managed.h"

#include <cassert>

enum Fault { kNone,
             kTrap,
             kAssert,
             kAddress,
             kInstruction,
             kAssembly };

__global__ void misbehave(Fault fault, int *out) {
  if (blockIdx.x != 2 || threadIdx.x != 5)
    return;
  // TRAP: kernel misbehave(Fault, int*), block (2,0,0) thread (5,0,0), trapped at {{.*}}faults.hip:[[@LINE+2]]
  if (fault == kTrap)
    __builtin_trap();
  // ASSERT: faults.hip:[[@LINE+1]]: {{.*}} assertion `fault != kAssert' failed
  assert(fault != kAssert);
  // ADDRESS: kernel {{.*}}misbehave{{.*}} had a memory access fault at 0x40
  if (fault == kAddress)
    *(volatile int *)0x40 = 1;
  // INSTRUCTION: kernel {{.*}}misbehave{{.*}} unsupported instruction llvm.amdgcn.s.getpc at {{.*}}faults.hip:[[@LINE+2]]
  if (fault == kInstruction)
    *out = __builtin_amdgcn_s_getpc();
  // ASSEMBLY: unsupported inline assembly "v_mov_b32 $0, 7" at {{.*}}faults.hip:[[@LINE+2]]
  if (fault == kAssembly)
    asm volatile("v_mov_b32 %0, 7" : "=v"(*out));
  ++*out;
}

// DEADLOCK: kernel {{.*}}deadlock{{.*}} thread (0,0,0), is in a barrier deadlock
__global__ void deadlock(volatile int *flag) {
  if (threadIdx.x == 0)
    while (!*flag)
      ;
  __syncthreads();
  *flag = 1;
}

static void expect_sticky(hipError_t error, int *out) {
  EXPECT(hipDeviceSynchronize() == error);
  EXPECT(hipGetLastError() == error);
  EXPECT(hipStreamSynchronize(nullptr) == error);
  misbehave<<<3, 8>>>(kNone, out);
  EXPECT(hipGetLastError() == error);
  OK(hipDeviceReset());
}

int main(int argc, char **argv) {
  int *out = managed<int>();
  const char *names[] = {"", "trap", "assert", "address", "instruction", "assembly"};
  for (Fault fault : {kTrap, kAssert, kAddress, kInstruction, kAssembly}) {
    if (SCENARIO(names[fault])) {
      misbehave<<<3, 8>>>(fault, out);
      expect_sticky(fault == kAddress ? hipErrorIllegalAddress : hipErrorLaunchFailure, out);
    }
  }
  if (SCENARIO("deadlock")) {
    deadlock<<<1, 128>>>(out);
    expect_sticky(hipErrorLaunchFailure, out);
  }
  // IGNORED: the program did not look at the error
  if (SCENARIO("ignored")) {
    misbehave<<<3, 8>>>(kTrap, out);
    return 0;
  }
  // CALL: hipDestroyTextureObject is not supported
  // CALL-NOT: supported
  for (int i = 0; i < 2 && SCENARIO("call"); ++i)
    EXPECT(hipDestroyTextureObject({}) == hipErrorNotSupported);
  out = managed<int>();
  misbehave<<<3, 8>>>(kNone, out);
  FINISH();
  EXPECT(*out == 1);
}
