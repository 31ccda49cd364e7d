// Bugs in the use of shared, private and global variables and the device heap.
#include "bugs.h"
#include <sanitizer/hipsan_interface.h>

__global__ void two_shared_arrays(int *out, int first, int second) {
  __shared__ int low[64], high[64];
  low[threadIdx.x + first] = 1;
  high[threadIdx.x + second] = 2;
  __syncthreads();
  out[threadIdx.x] = low[63 - threadIdx.x] + high[63 - threadIdx.x];
}

__global__ void one_shared_array(int *out, int shift) {
  __shared__ int values[64];
  values[threadIdx.x + shift] = 1;
  __syncthreads();
  out[threadIdx.x] = values[63 - threadIdx.x];
}

BUG(shared_end, "Overflow of a kernel's only shared array") {
  one_shared_array<<<1, 64>>>(Array<int>(64), bug);
}

BUG(shared_neighbour, "Overflow of one shared array into another") {
  two_shared_arrays<<<1, 64>>>(Array<int>(64), bug, 0);
}

__global__ void dynamic_slices(int *out, int shift) {
  extern __shared__ int space[];
  int *low = hipsan_narrow(space, 64 * sizeof(int)), *high = space + 64;
  low[threadIdx.x + shift] = 1;
  high[threadIdx.x] = 2;
  __syncthreads();
  out[threadIdx.x] = low[63 - threadIdx.x] + high[63 - threadIdx.x];
}

BUG(dynamic_shared, "Too little dynamic shared memory") {
  dynamic_slices<<<1, 64, (128 - bug) * sizeof(int)>>>(Array<int>(64), 0);
}

BUG(dynamic_slice, "Overflow between its slices, annotated for hipsan") {
  dynamic_slices<<<1, 64, 128 * sizeof(int)>>>(Array<int>(64), bug);
}

__global__ void two_private_arrays(int *out, int count, int pick) {
  int low[40] = {}, high[40] = {};
  for (int i = 0; i < count; ++i)
    low[i] = out[i];
  high[pick] = 1;
  *out = low[pick] + high[pick + 1];
}

BUG(private_array, "Overflow of a private array") {
  two_private_arrays<<<1, 1>>>(Array<int>(64), 40 + bug, 3);
}

template <int Count>
__global__ void fill_registers(int *out) {
  int values[4];
  for (int i = 0; i < Count; ++i)
    values[i] = out[i];
  *out = values[0] + values[3];
}

BUG(deleted_access, "The same, where the optimizer deletes the access") {
  (bug ? fill_registers<5> : fill_registers<4>)<<<1, 1>>>(Array<int>(64));
}

__device__ int counters[100];
__constant__ int weights[10], biases[10];

__global__ void count(int index) { ++counters[index]; }

BUG(device_variable, "Overflow of a `__device__` array") {
  count<<<1, 1>>>(99 + bug);
}

__global__ void weigh(int *out, int index) {
  *out = weights[index] + biases[0];
}

BUG(constant_variable, "Overflow of a `__constant__` array") {
  weigh<<<1, 1>>>(Array<int>(1), 9 + bug);
}

__global__ void use_heap(int *out, int index, bool is_freed_early) {
  volatile int *block = (int *)malloc(100);
  if (is_freed_early)
    free((void *)block);
  block[index] = 1;
  *out = block[index];
  if (!is_freed_early)
    free((void *)block);
}

BUG(heap_overflow, "Overflow of a block from `malloc` in a kernel") {
  use_heap<<<1, 1>>>(Array<int>(1), 24 + bug, false);
}

BUG(heap_after_free, "Use after `free` in a kernel") {
  use_heap<<<1, 1>>>(Array<int>(1), 0, bug);
}

__device__ __attribute__((noinline)) void lend(int **borrower, int index) {
  int values[8] = {};
  values[index] = 1;
  *borrower = values + index;
}

__global__ void use_after_return(int *out, int index, bool is_used) {
  int *borrowed;
  lend(&borrowed, index);
  if (is_used)
    *out = *borrowed;
}

BUG(after_return, "Use of a private variable after its function returned") {
  use_after_return<<<1, 1>>>(Array<int>(1), 2, bug);
}
