// Launches of common kernels are proved, and so run unchanged. One element less,
// and they are checked and reported.
// RUN: %cc -O2 %s -o %t
// RUN: env HIPSAN_OPTIONS=print_stats=1 %run %t 2>&1 | FileCheck %s --check-prefix=FITS --implicit-check-not=AddressSanitizer
// RUN: env HIPSAN_OPTIONS=print_stats=1:halt_on_error=0 not %run %t short 2>&1 | FileCheck %s --check-prefix=SHORT
// FITS: hipsan: launches 11, proved 11, checked 0, unchecked 0
// SHORT: 11 launches failed
// SHORT: hipsan: launches 11, proved 0, checked 11, unchecked 0
#include "test.h"

#include <sanitizer/hipsan_report.h>

__device__ int global_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void guarded(int *data, int n) {
  if (global_index() < n)
    data[global_index()] = 1;
}

__global__ void grid_stride(int *data, int n) {
  for (size_t i = global_index(); i < (size_t)n; i += gridDim.x * blockDim.x)
    data[i] = 1;
}

__global__ void backwards(int *data, int n) {
  for (int i = n - 1 - global_index(); i >= 0; i -= 7)
    data[i] += i;
}

__global__ void transposed(int *data, int n) {
  int i = global_index(), columns = n / 8;
  if (i < n)
    data[i % columns * 8 + i / columns] = 1;
}

__global__ void triangle(int *data, int n) {
  for (int j = 0; j <= global_index() && global_index() < n; ++j)
    atomicAdd(data + j, 1);
}

__global__ void clamped(int *data, int n) {
  int i = global_index();
  if (i < n / 2)
    data[i] = data[i ? i - 1 : 0] + data[min(i + n, n - 1)];
}

__global__ void tree(int *data, int n) {
  __shared__ int sums[64];
  sums[threadIdx.x] = threadIdx.x;
  for (unsigned half = blockDim.x / 2; half; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half)
      sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  if (!threadIdx.x)
    data[n - 1 - blockIdx.x] = sums[0];
}

__global__ void butterfly(int *data, int n) {
  __shared__ int keys[64];
  keys[threadIdx.x] = threadIdx.x;
  int sum = 0;
  for (unsigned distance = 1; distance < blockDim.x; distance *= 2) {
    __syncthreads();
    sum += keys[threadIdx.x ^ distance];
  }
  data[n - 1] = sum;
}

__global__ void masked(int *data, int n) { atomicAdd(data + n - 16 + (~data[0] & 15), 0); }

__device__ __attribute__((noinline)) int total(const int *first, const int *end) {
  int sum = 0;
  while (first != end)
    sum += *first++;
  return sum;
}
__global__ void called(int *data, int n) { data[0] = total(data, data + n); }

// Each block has a tile that overlaps its neighbors', cut off at both ends.
__global__ void halo(int *data, int n) {
  int start = blockIdx.x * (blockDim.x - 4) - 2, lane = threadIdx.x, last = start + blockDim.x - 1;
  int lowest = start < 0 ? -start : 0;
  int highest = last > n - 1 ? blockDim.x - 1 - (last - n + 1) : blockDim.x - 1;
  if (lane >= lowest && lane <= highest)
    data[start + lane] = 1;
}

int main(int argc, char **argv) {
  const int n = 200;
  int failed = 0;
  for (auto kernel : {guarded, grid_stride, backwards, transposed, triangle, clamped, tree, butterfly, masked, called, halo}) {
    int *data;
    size_t bytes = (n - SCENARIO("short")) * sizeof(int);
    OK(hipMalloc(&data, bytes));
    OK(hipMemset(data, 0, bytes));
    unsigned long long before = hipsan_error_count();
    kernel<<<kernel == grid_stride ? 2 : 4, 64>>>(data, n);
    OK(hipDeviceSynchronize());
    failed += hipsan_error_count() > before;
  }
  fprintf(stderr, "%d launches failed\n", failed);
}
