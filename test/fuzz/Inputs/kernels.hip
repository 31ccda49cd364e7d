// Seeds: between them, these use every part of a table and of a proof.
#include <hip/hip_runtime.h>

extern "C" __global__ void clear(int *values) { values[threadIdx.x] = 0; }

#ifndef SMALL
struct Matrix {
  float *cells;
  int width;
};

__constant__ float weights[3];

__global__ void smooth(Matrix in, float *out, int count, const int *map) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    out[map[i]] = in.cells[i / in.width * 3 + min(i % in.width, 7)] * weights[(i ^ 5) & 1];
}

__global__ void reduce(float *values, unsigned count) {
  extern __shared__ float sums[];
  sums[threadIdx.x] = threadIdx.x < count || count == 3 ? values[threadIdx.x >> 1] : 0;
  for (unsigned step = blockDim.x / 2; step; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step)
      sums[threadIdx.x] += sums[threadIdx.x + step];
  }
  values[blockIdx.x ? blockIdx.x - 1 : count] = sums[0];
}
#endif
