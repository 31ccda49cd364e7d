// With -fgpu-rdc, bounds follow a pointer into a function of another file, here in a static library.
// RUN: %cc -O2 -fgpu-rdc -DLIBRARY -c %s -o %t.library.o
// RUN: rm -f %t.a && ar rcs %t.a %t.library.o
// RUN: %cc -O2 -fgpu-rdc -c %s -o %t.main.o
// RUN: %cc -O2 -fgpu-rdc %t.main.o %t.a -o %t
// RUN: %run %t 2>&1 | count 0
// RUN: not %run %t overflow 2>&1 | FileCheck %s --implicit-check-not=SUMMARY
// RUN: %cc_plain -O2 -fgpu-rdc -DLIBRARY -c %s -o %t.library.o
// RUN: %cc_plain -O2 -fgpu-rdc %s %t.library.o -o %t.plain
// RUN: %run_bare %t.plain
#include "test.h"

#ifdef LIBRARY
// CHECK: AddressSanitizer: out-of-bounds
// CHECK: #0 in store{{.*}}relocatable.hip:[[@LINE+1]]
__device__ void store(int *values, int i) { values[i] = i; }
#else
__device__ void store(int *values, int i);

// CHECK: #1 in fill{{.*}}relocatable.hip:[[@LINE+1]]
__global__ void fill(int *values) { store(values, threadIdx.x); }
// CHECK: SUMMARY

int main(int argc, char **argv) {
  int *values, last;
  OK(hipMalloc(&values, 16 * sizeof(int)));
  fill<<<1, SCENARIO("overflow") ? 17 : 16>>>(values);
  OK(hipMemcpy(&last, values + 15, sizeof last, hipMemcpyDeviceToHost));
  EXPECT(last == 15);
}
#endif
