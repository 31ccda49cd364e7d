// Many objects, large ones, many failures, and little memory.
// RUN: %cc -O2 %s -o %t && env HIPSAN_CPU_MEMORY_MB=81920 %scenarios %run %t
#include "../runtime/scenario.h"

#include <sched.h>

__global__ void poke_each(char *const *blocks, long count, long culprit) {
  for (long index = blockIdx.x * blockDim.x + threadIdx.x; index < count; index += gridDim.x * blockDim.x)
    blocks[index][15 + (index == culprit)] = 1;
}

CASE(MILLION_ALLOCATIONS) {
  // MILLION_ALLOCATIONS-OPTIONS: remove_checks=1
  // MILLION_ALLOCATIONS: ERROR: AddressSanitizer: out-of-bounds
  // MILLION_ALLOCATIONS: block (9,0,0) thread (49,0,0){{$}}
  // MILLION_ALLOCATIONS: 0 bytes after a 16-byte device allocation
  std::vector<char *> blocks(1000000);
  for (char *&block : blocks)
    block = allocate(16);
  char **table = (char **)allocate(blocks.size() * sizeof(char *));
  OK(hipMemcpy(table, blocks.data(), blocks.size() * sizeof(char *), hipMemcpyHostToDevice));
  poke_each<<<16, 64>>>(table, blocks.size(), bug ? 900 * 1024 + 9 * 64 + 49 : -1);
  EXPECT(byte_at(blocks.back() + 15) == 1);
}

static size_t free_bytes() {
  size_t available, total;
  OK(hipMemGetInfo(&available, &total));
  return available;
}

CASE(HUGE_ALLOCATION) {
  // HUGE_ALLOCATION-OPTIONS: halt_on_error=0
  // HUGE_ALLOCATION-COUNT-2: ERROR: AddressSanitizer: out-of-bounds
  // HUGE_ALLOCATION: 0 bytes after a 68719476736-byte device allocation
  const size_t bytes = size_t(64) << 30;
  NEEDS(free_bytes() > bytes + (64 << 20), "less than 64 GiB is free");
  touch_end(allocate(bytes), bytes);
}

CASE(TEN_MILLION_LANES) {
  // TEN_MILLION_LANES: ERROR: AddressSanitizer: out-of-bounds
  // TEN_MILLION_LANES: {{10239999 more times|10240000 failures}}
  // TEN_MILLION_LANES-OPTIONS: halt_on_error=0
  poke<<<40000, 256>>>(allocate(1), bug);
  OK(hipDeviceSynchronize());
}

// Each launch fails at 64 sites, and all 80 run before the host looks. The watcher may
// come first on a slow device, but it frees no record.
template <int site>
__device__ void fail_at(volatile char *pointer, long offset) {
  pointer[offset] = site;
  if constexpr (site > 1)
    fail_at<site - 1>(pointer, offset);
}
__global__ void many_sites(char *pointer, long offset) { fail_at<64>(pointer, offset); }

CASE(MORE_SITES_THAN_RECORDS) {
  // MORE_SITES_THAN_RECORDS-OPTIONS: halt_on_error=0
  // MORE_SITES_THAN_RECORDS-COUNT-64: ERROR: AddressSanitizer: out-of-bounds
  // MORE_SITES_THAN_RECORDS: {{[1-9][0-9]*}} more faulty sites
  char *block = allocate(1);
  for (int launch = 0; launch < 80; ++launch)
    many_sites<<<1, 1>>>(block, bug);
  OK(hipDeviceSynchronize());
}

// The program never synchronizes, yet the buffer is emptied on the way.
CASE(MANY_FAULTY_LAUNCHES) {
  // MANY_FAULTY_LAUNCHES-OPTIONS: halt_on_error=0
  // MANY_FAULTY_LAUNCHES: ERROR: AddressSanitizer: out-of-bounds
  // MANY_FAULTY_LAUNCHES: ERROR: AddressSanitizer: out-of-bounds
  // MANY_FAULTY_LAUNCHES: in kernel poke_loaded
  // MANY_FAULTY_LAUNCHES: 20000 failures in 20000 launches
  char *block = allocate(1), **table = stored(block);
  volatile char *flag;
  OK(hipHostMalloc((void **)&flag, 1, hipHostMallocMapped));
  for (int batch = 0; batch < 20; ++batch) {
    *flag = 0;
    for (int launch = 0; launch < 1000; ++launch)
      poke<<<1, 1>>>(block, bug);
    poke<<<1, 1>>>((char *)flag, 0);
    while (!*flag)
      sched_yield();
  }
  poke_loaded<<<1, 1>>>(table, bug);
  OK(hipDeviceSynchronize());
}
