// An error in a kernel that is all library code is blamed on the user's call.
// RUN: %cc -O1 %s -o %t
// RUN: env HIPSAN_OPTIONS=halt_on_error=0 not %run %t 2>&1 | FileCheck %s --check-prefixes=FIRST,SECOND --implicit-check-not=SUMMARY
// RUN: echo 'any:library_kernel.hip:20$' > %t.supp
// RUN: env HIPSAN_OPTIONS=suppressions=%t.supp not %run %t 2>&1 | FileCheck %s --check-prefix=SECOND --implicit-check-not=SUMMARY
#include "test.h"

#line 1 "/opt/rocm/include/thrust/fill.h"
__global__ void fill_kernel(int *values) { values[threadIdx.x] = 0; }
void fill(int *values, int count) { fill_kernel<<<1, count>>>(values); }
#line 12 "library_kernel.hip"

int main() {
  int *values;
  OK(hipMalloc(&values, 16));
  // FIRST: #0 in fill_kernel(int*) {{.*}}thrust/fill.h:1
  // FIRST: SUMMARY: AddressSanitizer: out-of-bounds {{.*}}library_kernel.hip:20:3 in main
  // SECOND: SUMMARY: AddressSanitizer: out-of-bounds {{.*}}library_kernel.hip:22:3 in main

  fill(values, 5);
  OK(hipDeviceSynchronize());
  fill(values, 6);
  OK(hipDeviceSynchronize());
}
