#include "fill.h"

#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void fill(int *values) {
  // CHECK: ERROR: AddressSanitizer: out-of-bounds
  // CHECK: WRITE of size 4 in kernel fill(int*)
  // CHECK: fill.cu:[[@LINE+1]]
  values[threadIdx.x] = threadIdx.x;
}
// CHECK: 0 bytes after a 64-byte device allocation
// CHECK: SUMMARY: AddressSanitizer: out-of-bounds
// CHECK: exit status 1

int fill_on_device(int threads) {
  int *values, copy[16];
  if (hipError_t error = hipMalloc(&values, sizeof copy)) {
    printf("hipMalloc: %s\n", hipGetErrorName(error));
    return 2;
  }
  fill<<<1, threads>>>(values);
  if (hipMemcpy(copy, values, sizeof copy, hipMemcpyDeviceToHost) || hipFree(values))
    return 2;
  // CLEAN: last value 15
  printf("last value %d\n", copy[15]);
  return 0;
}
