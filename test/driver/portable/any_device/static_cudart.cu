// A program that asks for the static CUDA runtime is still checked.
// REQUIRES: nvidia-device
// RUN: %cc -O2 %s -lcudart_static -o %t
// RUN: %run %t 2>&1 | count 0
// RUN: not %run %t overflow 2>&1 | FileCheck %s --implicit-check-not=SUMMARY

// CHECK: AddressSanitizer: out-of-bounds
// CHECK: static_cudart.cu:[[@LINE+1]]
__global__ void fill(int *values) { values[threadIdx.x] = 1; }
// CHECK: SUMMARY

int main(int argc, char **) {
  int *values;
  if (cudaMalloc(&values, 16 * sizeof(int)))
    return 3;
  fill<<<1, 15 + argc>>>(values);
  return cudaDeviceSynchronize() ? 3 : 0;
}
