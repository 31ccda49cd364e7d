// What the compiler tells: lanes that pass an unset value, and what it cannot check.
// REQUIRES: compiler
// DEFINE: %{compile} = hipsan-cc -fsanitize=address -g -Werror --offload-arch=gfx942 --offload-device-only -S -emit-llvm %s -o %t.ll
// RUN: %{compile} -O0 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: %{compile} -O2 2>&1 | FileCheck %s --implicit-check-not=warning:
#include <hip/hip_runtime.h>

#include <hip/hip_cooperative_groups.h>

#define TILE auto tile = cooperative_groups::tiled_partition<32>(cooperative_groups::this_thread_block())

__global__ void first_lane(int *next, int *out, unsigned n) {
  TILE;
  int ticket;
  if (tile.thread_rank() == 0)
    ticket = atomicAdd(next, 1);
  if (blockIdx.x * blockDim.x + threadIdx.x < n)
    // CHECK-DAG: warnings.hip:[[@LINE+1]]:{{[0-9]+}}: warning: 'ticket' is uninitialized in some lanes
    out[threadIdx.x] = tile.shfl(ticket, 0);
}

__device__ float broadcast(float value) { return __shfl(value, 0); }

__global__ void own_wrapper(float *data) {
  float scale;
  if (threadIdx.x % 64 == 0)
    scale = data[0];
  // CHECK-DAG: warnings.hip:[[@LINE+1]]:{{[0-9]+}}: warning: 'scale' is uninitialized
  data[threadIdx.x] *= broadcast(scale);
}

__global__ void direct_shuffle(int *next) {
  int ticket;
  if (threadIdx.x == 0)
    ticket = atomicAdd(next, 1);
  next[1 + threadIdx.x] = __shfl(ticket, 0);
}

__global__ void same_condition(int *data) {
  TILE;
  int value;
  if (threadIdx.x < 32)
    value = data[threadIdx.x];
  __syncthreads();
  if (threadIdx.x / 32 == 0)
    data[threadIdx.x] = tile.shfl_down(value, 1);
}

__global__ void with_flag(int *data) {
  TILE;
  int value;
  bool is_set = false;
  if (data[threadIdx.x / 32]) {
    value = data[9];
    is_set = true;
  }
  if (is_set)
    data[threadIdx.x] = tile.shfl(value, 1);
}

__global__ void set_either_way(int *data) {
  TILE;
  int value;
  if (tile.thread_rank() < 16)
    value = data[0];
  if (tile.thread_rank() >= 16)
    value = data[1];
  data[threadIdx.x] = tile.shfl(value, 1);
}

__global__ void assembly(int *data) {
  int value;
  asm volatile("s_nop 0");
  // CHECK-DAG: warnings.hip:[[@LINE+1]]:{{[0-9]+}}: warning: 2 memory accesses in inline assembly, {{.*}} cannot be checked
  asm volatile("flat_load_dword %0, %1" : "=v"(value) : "v"(data));
  asm volatile("flat_store_dword %0, %1" : : "v"(data + 1), "v"(value));
}

__global__ void numbered_from_one(float **table) {
  __shared__ float tile[32];
  // CHECK-DAG: warnings.hip:[[@LINE+1]]:{{[0-9]+}}: warning: 1 pointer to shared or private memory may go unchecked
  table[0] = tile - 1;
}
