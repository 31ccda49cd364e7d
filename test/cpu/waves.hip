// Operations across a wave's lanes, with and without divergence.
// RUN: hipsan-cc --offload-arch=gfx942 -I%root/test/support -O0 %s -o %t.O0 && %run_bare %t.O0
// RUN: hipsan-cc --offload-arch=gfx942 -I%root/test/support -O2 %s -o %t.64 && %run_bare %t.64
// RUN: hipsan-cc --offload-arch=gfx1100 -I%root/test/support -O2 %s -o %t.32 && %run_bare %t.32
#include "Inputs/managed.h"

#include <hip/hip_cooperative_groups.h>

typedef unsigned long long Mask;

// Kernels note the first line whose expectation fails.
__managed__ int failed_line;
#define REQUIRE(condition) ((condition) ? 0 : atomicCAS(&failed_line, 0, __LINE__))

__device__ int lane() { return threadIdx.x % warpSize; }
__device__ Mask lanes(Mask pattern) { return warpSize == 64 ? pattern : unsigned(pattern); }

__global__ void shuffles() {
  int id = threadIdx.x, first = id - lane();
  REQUIRE(__lane_id() == lane());
  REQUIRE(__shfl(id, 5) == first + 5);
  REQUIRE(__shfl_xor(id * 1e10, 3) == (id ^ 3) * 1e10);
  REQUIRE(__shfl_up(id, 2, 16) == (id % 16 < 2 ? id : id - 2));
  REQUIRE(__shfl_down(id, 1) == (lane() == warpSize - 1 ? id : id + 1));
  REQUIRE(__builtin_amdgcn_readlane(id, 7) == first + 7);
  REQUIRE(__builtin_amdgcn_ds_permute((lane() + 1) % warpSize * 4, id) == first + (lane() + warpSize - 1) % warpSize);
  REQUIRE(__builtin_amdgcn_ds_swizzle(id, 0x041f) == (id ^ 1));
  REQUIRE(__builtin_amdgcn_ds_swizzle(id, 0x801b) == (id ^ 3));
  REQUIRE(__builtin_amdgcn_update_dpp(-1, id, 0x112, 0xf, 0xf, false) == (id % 16 < 2 ? -1 : id - 2));
  REQUIRE(__builtin_amdgcn_update_dpp(-1, id, 0x101, 0x5, 0xf, true) == (id & 16 ? -1 : id % 16 == 15 ? 0
                                                                                                      : id + 1));
  REQUIRE(__builtin_amdgcn_update_dpp(-1, id, 0x140, 0xf, 0x1, true) == (id % 16 < 4 ? id ^ 15 : -1));
#ifdef __gfx1100__
  REQUIRE(__builtin_amdgcn_permlanex16(0, id, 0x76543210, 0xfedcba98, false, false) == (id ^ 16));
#else
  REQUIRE(__builtin_amdgcn_update_dpp(-1, id, 0x142, 0xa, 0xf, false) == (id & 16 ? id / 16 * 16 - 1 : -1));
#endif
}

__device__ __noinline__ Mask active() { return __ballot(1); }

__global__ void branches() {
  if (lane() % 2) {
    REQUIRE(active() == lanes(0xaaaaaaaaaaaaaaaa));
    if (lane() >= 8)
      REQUIRE(__builtin_amdgcn_readfirstlane(lane()) == 9);
    REQUIRE(__all(lane() % 2) && __any(lane() == 3) && !__any(lane() == 2));
  } else {
    REQUIRE(__ballot(lane() < 4) == 5);
    REQUIRE(__shfl(100 + lane(), 1) == 0); // an inactive lane
  }
  REQUIRE(active() == lanes(~0ull));
  if (lane() >= 3)
    return;
  REQUIRE(active() == 7);
}

__global__ void loops(int rounds) {
  for (int round = 0; round < rounds; ++round) {
    REQUIRE(__ballot(1) == lanes(~0ull));
    if (lane() % 4 != round % 4)
      continue;
    REQUIRE(__ballot(1) == lanes(0x1111111111111111ull << round % 4));
  }
  for (int i = 0; i < lane(); ++i)
    REQUIRE(active() == lanes(~1ull << i));
  REQUIRE(active() == lanes(~0ull));
}

__device__ __noinline__ int count_on_the_way_back(int depth) {
  int below = depth ? count_on_the_way_back(depth - 1) : 0;
  return below + __popcll(__ballot(1));
}

// The deepest call is made by a quarter of the lanes, the outermost by all.
__global__ void recursion() {
  int quarter = warpSize / 4, expected[] = {4 * quarter, 7 * quarter, 9 * quarter, 10 * quarter};
  REQUIRE(count_on_the_way_back(lane() % 4) == expected[lane() % 4]);
}

__global__ void lockstep() {
  __shared__ int storage[256];
  volatile int *sums = storage + threadIdx.x / warpSize * 2 * warpSize;
  sums[lane()] = lane();
  sums[lane() + warpSize] = 0;
  for (int distance = warpSize / 2; distance; distance /= 2)
    sums[lane()] += sums[lane() + distance];
  REQUIRE(sums[0] == warpSize * (warpSize - 1) / 2);
}

__global__ void lockstep_without_volatile(int far, int near) {
  __shared__ int values[128];
  values[threadIdx.x] = threadIdx.x;
  int opposite = values[threadIdx.x ^ far];
  values[threadIdx.x] = 2 * opposite;
  REQUIRE(values[threadIdx.x ^ near] == 2 * (threadIdx.x ^ 30));
}

__device__ __noinline__ int swap_in_tile(int *values, int value) {
  values[threadIdx.x] = value;
  cooperative_groups::tiled_partition<8>(cooperative_groups::this_thread_block()).sync();
  return values[threadIdx.x ^ 7];
}

__global__ void tiles(int *values) { REQUIRE(swap_in_tile(values, threadIdx.x + 1) == (threadIdx.x ^ 7) + 1); }

__global__ void partial_wave() {
  REQUIRE(__popcll(active()) == (threadIdx.x < 64 ? warpSize : 6));
  REQUIRE(__syncthreads_count(threadIdx.x % 2) == 35);
  REQUIRE(__syncthreads_or(threadIdx.x == 69) && !__syncthreads_and(threadIdx.x));
}

int main() {
  shuffles<<<2, 128>>>();
  branches<<<2, 128>>>();
  loops<<<2, 128>>>(9);
  recursion<<<2, 128>>>();
  lockstep<<<2, 128>>>();
  lockstep_without_volatile<<<2, 128>>>(31, 1);
  tiles<<<1, 128>>>(managed<int>(128));
  partial_wave<<<2, 70>>>();
  FINISH();
  if (failed_line)
    fprintf(stderr, "line %d FAILED\n", failed_line);
  return failed_line ? 3 : 0;
}
