// Every way to launch a kernel of the program's own is checked.
// RUN: %cc -O2 %s -o %t %link_driver && %scenarios %run %t
// RUN: %cc -O0 -DHIP_API_PER_THREAD_DEFAULT_STREAM -DCUDA_API_PER_THREAD_DEFAULT_STREAM %s -o %t.per_thread %link_driver && %scenarios %run %t.per_thread
#include "scenario.h"

#include <hip/hip_cooperative_groups.h>
#ifdef __HIP_PLATFORM_AMD__
#include <hip/hip_ext.h>
#endif

struct Arguments {
  char *block = allocate(100);
  long offset = 99 + bug;
  void *list[2] = {&block, &offset};
  ~Arguments() {
    OK(hipDeviceSynchronize());
    EXPECT(byte_at(block + 99) == 1);
  }
};

CASE(CHEVRONS) {
  // CHEVRONS: ERROR: AddressSanitizer: out-of-bounds
  // CHEVRONS: block (0,0,0) thread (0,0,0)
  // CHEVRONS: launched here, with grid (1,1,1) and block (1,1,1)
  // CHEVRONS: launches.hip:[[@LINE+2]]
  Arguments arguments;
  poke<<<1, 1>>>(arguments.block, arguments.offset);
}

CASE(FUNCTION) {
  // FUNCTION: ERROR: AddressSanitizer: out-of-bounds
  // FUNCTION: , and 23 more times
  // FUNCTION: launched here, with grid (2,1,3) and block (1,4,1)
  Arguments arguments;
  OK(hipLaunchKernel((void *)poke, dim3(2, 1, 3), dim3(1, 4), arguments.list, 0, new_stream()));
}

CASE(PER_THREAD_STREAM) {
  // PER_THREAD_STREAM: ERROR: AddressSanitizer: out-of-bounds
  Arguments arguments;
  poke<<<1, 1, 0, hipStreamPerThread>>>(arguments.block, arguments.offset);
  OK(hipStreamSynchronize(hipStreamPerThread));
}

__global__ void poke_together(char *const *table, long offset) {
  (*table)[offset] = 1;
  cooperative_groups::this_grid().sync();
}

// The largest grid that the occupancy query allows runs checked.
CASE(COOPERATIVE) {
  // COOPERATIVE: ERROR: AddressSanitizer: out-of-bounds
  NEEDS(attribute(hipDeviceAttributeCooperativeLaunch), "no cooperative launches");
  Arguments arguments;
  char **table = stored(arguments.block);
  arguments.list[0] = &table;
  int blocks;
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, poke_together, 256, 0));
  blocks *= on_nvidia ? attribute(hipDeviceAttributeMultiprocessorCount) : 1;
  OK(hipLaunchCooperativeKernel((void *)poke_together, dim3(blocks), dim3(256), arguments.list, 0, 0));
}

#ifdef __HIP_PLATFORM_AMD__
CASE(WITH_EVENTS) {
  // WITH_EVENTS: ERROR: AddressSanitizer: out-of-bounds
  Arguments arguments;
  hipEvent_t start, stop;
  OK(hipEventCreate(&start));
  OK(hipEventCreate(&stop));
  hipExtLaunchKernelGGL(poke, 1, 1, 0, 0, start, stop, 0, arguments.block, arguments.offset);
  OK(hipEventSynchronize(stop));
}

CASE(ON_SEVERAL_DEVICES) {
  // ON_SEVERAL_DEVICES: ERROR: AddressSanitizer: out-of-bounds
  Arguments arguments;
  hipLaunchParams launch = {(void *)poke, 1, 1, arguments.list, 0, new_stream()};
  OK(hipExtLaunchMultiKernelMultiDevice(&launch, 1, 0));
}

CASE(BY_HANDLE) {
  // BY_HANDLE: ERROR: AddressSanitizer: out-of-bounds
  Arguments arguments;
  hipFunction_t handle;
  OK(hipGetFuncBySymbol(&handle, (void *)poke));
  OK(hipModuleLaunchKernel(handle, 1, 1, 1, 1, 1, 1, 0, 0, arguments.list, nullptr));
}
CASE(LOOKED_UP) {
  // LOOKED_UP: ERROR: AddressSanitizer: out-of-bounds
  Arguments arguments;
  void *launch;
  NEEDS(!hipGetProcAddress("hipLaunchKernel", &launch, HIP_VERSION_MAJOR * 100, 0, nullptr), "no hipGetProcAddress");
  OK(((hipError_t (*)(const void *, dim3, dim3, void **, size_t, hipStream_t))launch)((void *)poke, 1, 1, arguments.list, 0, 0));
}
#else
CASE(CONFIGURED) {
  // CONFIGURED: ERROR: AddressSanitizer: out-of-bounds
  Arguments arguments;
  cudaLaunchConfig_t config = {};
  config.gridDim = config.blockDim = dim3(1);
  EXPECT(!cudaLaunchKernelExC(&config, (void *)poke, arguments.list));
}
#endif

__global__ void fill_shared(char *const *table, long bytes) {
  extern __shared__ char tile[];
  tile[bytes - 1 - threadIdx.x] = 1;
  __syncthreads();
  **table = tile[bytes - 2];
}

// NVIDIA refuses more than 48 KiB unless the attribute reaches the checked copy.
CASE(ATTRIBUTES) {
  // ATTRIBUTES: ERROR: AddressSanitizer: out-of-bounds
  // ATTRIBUTES: 65536-byte dynamic shared
  OK(hipFuncSetAttribute((void *)fill_shared, hipFuncAttributeMaxDynamicSharedMemorySize, 65536));
  fill_shared<<<1, 1024, 65536>>>(stored(allocate(1)), 65536 + bug);
  OK(hipGetLastError());
  OK(hipDeviceSynchronize());
}

CASE(KEPT_APART) {
  // KEPT_APART-OPTIONS: halt_on_error=0
  // KEPT_APART: ERROR: AddressSanitizer: out-of-bounds
  // KEPT_APART: , and 4 more times
  // KEPT_APART: 105-byte device allocation
  // KEPT_APART: with grid (5,1,1)
  char *blocks[8];
  for (int index = 1; index < 8; ++index)
    blocks[index] = allocate(100 + index);
  for (int index = 1; index < 8; ++index)
    poke<<<index, 1, 0, new_stream()>>>(blocks[index], 99 + index + (bug && index == 5));
  OK(hipDeviceSynchronize());
}

__global__ void two_sites(volatile char *first, volatile char *second, long offset) {
  first[offset] = 1;
  second[offset] = 2;
}

CASE(SEVERAL_SITES) {
  // SEVERAL_SITES: ERROR: AddressSanitizer: out-of-bounds
  // SEVERAL_SITES: kernel argument 1
  // SEVERAL_SITES: ERROR: AddressSanitizer: out-of-bounds
  // SEVERAL_SITES: kernel argument 2
  // SEVERAL_SITES-NOT: went on
  two_sites<<<1, 1>>>(allocate(8), allocate(8), 7 + bug);
  OK(hipDeviceSynchronize());
  if (bug)
    puts("went on");
}

struct ManyPointers {
  char *pointers[40];
};

__global__ void poke_all(ManyPointers many, long offset) {
#pragma unroll
  for (int index = 0; index < 40; ++index)
    many.pointers[index][offset] = 1;
}

CASE(MANY_SLOTS) {
  // MANY_SLOTS: ERROR: AddressSanitizer: out-of-bounds
  // MANY_SLOTS: 7-byte device allocation
  ManyPointers many;
  for (int index = 0; index < 40; ++index)
    many.pointers[index] = allocate(8 - (bug && index == 39));
  poke_all<<<1, 1>>>(many, 7);
  OK(hipDeviceSynchronize());
}

struct NearlyAll {
  char bytes[4080];
};
__global__ void no_room(NearlyAll padding, char *const *table) { **table = padding.bytes[4079]; }

// Whether or not there is room for hipsan's argument, the kernel runs.
CASE(NO_ROOM) {
  // NO_ROOM-OPTIONS: print_stats=1
  // NO_ROOM-TWIN: {{kernel no_room.* runs unchecked: its arguments leave no room|proved 0, checked 1}}
  NearlyAll padding = {};
  padding.bytes[4079] = 7;
  char *block = allocate(1);
  no_room<<<1, 1>>>(padding, stored(block));
  EXPECT(byte_at(block) == 7);
}

__device__ __noinline__ int descend(const int *values, int depth) {
  return depth ? descend(values + 1, depth - 1) ^ *values * depth : *values;
}
__global__ void recurse(int *values, int depth) { *values = descend(values, depth); }

// Checked frames are larger, and the program does not see the larger stack.
CASE(RECURSION) {
  // RECURSION: ERROR: AddressSanitizer: out-of-bounds
  size_t before, after;
  OK(hipDeviceSetLimit(hipLimitStackSize, 2048));
  OK(hipDeviceGetLimit(&before, hipLimitStackSize));
  recurse<<<1, 1>>>((int *)allocate(21 * sizeof(int)), 20 + bug);
  OK(hipDeviceSynchronize());
  OK(hipDeviceGetLimit(&after, hipLimitStackSize));
  EXPECT(after == before);
}

static void launch_twice() {
  touch(allocate(8), 0);
}

CASE(COUNTS) {
  // COUNTS-OPTIONS: print_stats=2 remove_checks=0
  // COUNTS-TWIN-DAG: hipsan: kernel _Z4pokePcl: launches 1, proved 0, lean 0, checked 1, unchecked 0
  // COUNTS-TWIN-DAG: hipsan: launches 2, proved 0, checked 2, unchecked 0
  launch_twice();
}

CASE(EXCLUDED) {
  // EXCLUDED-OPTIONS: print_stats=1 remove_checks=0 exclude_kernels=poke_loaded
  // EXCLUDED-TWIN: hipsan: launches 2, proved 0, checked 1, unchecked 1
  launch_twice();
}

CASE(SWITCHED_OFF) {
  // SWITCHED_OFF-OPTIONS: report=0
  // The vendor rounds the block up, so this harms nothing.
  touch(allocate(8), 8);
}

CASE(ALL_FIRM) {
  // ALL_FIRM-OPTIONS: strict_bounds=all halt_on_error=0
  // ALL_FIRM-COUNT-2: ERROR: AddressSanitizer: out-of-bounds
  // ALL_FIRM: SUMMARY
  char *block = allocate(64), *other = allocate(64);
  touch(block + 8, bug ? other - block : 0);
}

CASE(NONE_FIRM) {
  // NONE_FIRM-OPTIONS: strict_bounds=none
  char *block = allocate(64), *other = allocate(64);
  touch(block, other - block);
}

__global__ void serve(char *volatile *mailbox) {
  while (!*mailbox)
    ;
  **mailbox = 1;
}

CASE(ALLOCATED_WHILE_RUNNING) {
  char *volatile *mailbox;
  OK(hipHostMalloc((void **)&mailbox, sizeof *mailbox, hipHostMallocMapped));
  *mailbox = nullptr;
  allocate(8);
  hipStream_t stream = new_stream();
  serve<<<1, 1, 0, stream>>>(mailbox);
  char *block = *mailbox = allocate(8);
  OK(hipStreamSynchronize(stream));
  EXPECT(byte_at(block) == 1);
}
