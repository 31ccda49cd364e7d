// 128 threads scale 100 floats, and the bounds test lets one too many through.
#include <hip/hip_runtime.h>

#include <cstdio>

__device__ void store_scaled(float *values, int i) { values[i] = 2.0f * i; }

__global__ void scale(float *values, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= count) // should be i < count
    store_scaled(values, i);
}

int main() {
  const int count = 100;
  float *values;
  if (hipMalloc(&values, count * sizeof(float)) != hipSuccess) {
    puts("no GPU was found");
    return 2;
  }
  scale<<<4, 32>>>(values, count);
  return hipFree(values) == hipSuccess ? 0 : 2;
}
