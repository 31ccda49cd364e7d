// Bad frees, use after free, and leaks.
// RUN: %cc -O2 %s -o %t && %scenarios %run %t
#include "scenario.h"

#include <sys/mman.h>

CASE(AFTER_FREE) {
  // AFTER_FREE-OPTIONS: halt_on_error=0
  // AFTER_FREE: ERROR: AddressSanitizer: use-after-free
  // AFTER_FREE: 5 bytes inside a freed 100-byte device allocation
  // AFTER_FREE: freed here:
  // AFTER_FREE: frees.hip:[[@LINE+6]]
  // AFTER_FREE: allocated here:
  // AFTER_FREE: ERROR: AddressSanitizer: use-after-free
  // AFTER_FREE: in kernel poke_loaded
  char *block = allocate(100);
  if (bug)
    OK(hipFree(block));
  char *newcomer = allocate(100);
  OK(hipMemset(newcomer, 0, 100));
  touch(block, 5);
  EXPECT(byte_at(newcomer + 5) == 0);
}

CASE(TOO_LARGE_TO_HOLD) {
  // TOO_LARGE_TO_HOLD-OPTIONS: quarantine_size_mb=1
  // TOO_LARGE_TO_HOLD: ERROR: AddressSanitizer: use-after-free
  // TOO_LARGE_TO_HOLD: freed 8388608-byte device allocation
  char *block = allocate(8 << 20);
  // Otherwise the vendor may load the kernel at the freed address.
  touch(block, 0);
  if (bug)
    OK(hipFree(block));
  poke<<<1, 1>>>(block, 0);
  OK(hipDeviceSynchronize());
}

CASE(LONG_AFTER_FREE) {
  // LONG_AFTER_FREE: ERROR: AddressSanitizer: use-after-free
  char *block = allocate(100);
  if (bug)
    OK(hipFree(block));
  for (int round = 0; round < 10000; ++round)
    OK(hipFree(allocate(round < 8 ? 100 << 20 : 100)));
  poke<<<1, 1>>>(block, 0);
  OK(hipDeviceSynchronize());
}

// A full quarantine hands its oldest block out again, with new bounds and history.
CASE(RECYCLED) {
  // RECYCLED-OPTIONS: quarantine_size_mb=1 halt_on_error=0
  // RECYCLED-COUNT-2: ERROR: AddressSanitizer: use-after-free
  // RECYCLED: freed here:
  // RECYCLED: frees.hip:[[@LINE+7]]
  const size_t bytes = 200000;
  char *blocks[20];
  for (int round = 0; round < 20; ++round) {
    blocks[round] = allocate(bytes);
    touch(blocks[round], bytes - 1);
    EXPECT(round < 1 || blocks[round] != blocks[round - 1]);
    OK(hipFree(blocks[round]));
  }
  EXPECT(blocks[19] == blocks[14]);
  touch(bug ? blocks[18] : allocate(bytes), 0);
}

CASE(PINNED_AFTER_FREE) {
  // PINNED_AFTER_FREE: ERROR: AddressSanitizer: use-after-free
  // PINNED_AFTER_FREE: freed 100-byte pinned
  char *block;
  OK(hipHostMalloc((void **)&block, 100, 0));
  if (bug)
    OK(hipHostFree(block));
  poke<<<1, 1>>>(block, 0);
  OK(hipDeviceSynchronize());
}

CASE(MANAGED_AFTER_FREE) {
  // MANAGED_AFTER_FREE: ERROR: AddressSanitizer: use-after-free
  // MANAGED_AFTER_FREE: freed 100-byte managed
  char *block;
  OK(hipMallocManaged((void **)&block, 100));
  if (bug)
    OK(hipFree(block));
  poke<<<1, 1>>>(block, 0);
  OK(hipDeviceSynchronize());
}

__global__ void poke_first(char *used, char *unused, bool both) {
  *used = 1;
  if (both)
    *unused = 1;
}

CASE(STALE_BUT_UNUSED) {
  // STALE_BUT_UNUSED: ERROR: AddressSanitizer: use-after-free
  // STALE_BUT_UNUSED: kernel argument 2
  char *stale = allocate(8), on_host;
  OK(hipFree(stale));
  poke_first<<<1, 1>>>(allocate(8), stale, bug);
  poke_first<<<1, 1>>>(allocate(8), &on_host, false);
  OK(hipDeviceSynchronize());
}

__global__ void count_slowly(volatile int *counter, int *done) {
  for (int step = 0; step < 20000; ++step)
    *counter += 1;
  *done = 1;
}

CASE(FREE_WAITS) {
  int *done;
  OK(hipHostMalloc((void **)&done, sizeof *done, 0));
  hipStream_t stream = new_stream();
  // The wait takes another path once the program has captured a stream.
  for (int round = 0; round < 2; ++round) {
    char *block = allocate(4);
    *done = 0;
    count_slowly<<<1, 1, 0, stream>>>((int *)block, done);
    OK(hipFree(block));
    EXPECT(*done);
    hipGraph_t graph;
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    OK(hipStreamEndCapture(stream, &graph));
  }
}

CASE(TWICE) {
  // TWICE-OPTIONS: halt_on_error=0
  // TWICE: ERROR: AddressSanitizer: double-free
  // TWICE: frees.hip:[[@LINE+6]]
  // TWICE: freed here:
  // TWICE: frees.hip:[[@LINE+2]]
  char *block = allocate(100);
  OK(hipFree(block));
  if (bug) {
    hipError_t status = hipFree(block);
    EXPECT(status == hipErrorInvalidValue && hipGetLastError() == status);
  }
  OK(hipFree(nullptr));
}

CASE(TWICE_WITHOUT_QUARANTINE) {
  // TWICE_WITHOUT_QUARANTINE-OPTIONS: quarantine_size_mb=0
  // TWICE_WITHOUT_QUARANTINE: ERROR: AddressSanitizer: double-free
  char *block = allocate(100);
  for (int round = 0; round <= bug; ++round)
    (void)hipFree(block);
}

CASE(INTERIOR) {
  // INTERIOR: ERROR: AddressSanitizer: invalid-free
  // INTERIOR: 8 bytes inside a 100-byte device allocation
  (void)hipFree(allocate(100) + 8 * bug);
}

CASE(NEVER_ALLOCATED) {
  // NEVER_ALLOCATED: ERROR: AddressSanitizer: invalid-free
  (void)hipFree(bug ? (char *)malloc(100) : allocate(100));
}

CASE(PINNED_AS_DEVICE) {
  // PINNED_AS_DEVICE: ERROR: AddressSanitizer: invalid-free
  // PINNED_AS_DEVICE: must be freed by {{hipHostFree|cudaFreeHost}}
  void *block;
  OK(hipHostMalloc(&block, 100, 0));
  (void)(bug ? hipFree(block) : hipHostFree(block));
}

CASE(DEVICE_AS_PINNED) {
  // DEVICE_AS_PINNED: ERROR: AddressSanitizer: invalid-free
  // DEVICE_AS_PINNED: does not free device memory
  (void)(bug ? hipHostFree(allocate(100)) : hipFree(allocate(100)));
}

CASE(REGISTERED_AS_PINNED) {
  // REGISTERED_AS_PINNED: ERROR: AddressSanitizer: invalid-free
  // REGISTERED_AS_PINNED: must be unregistered
  void *host = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  OK(hipHostRegister(host, 4096, 0));
  (void)(bug ? hipHostFree(host) : hipHostUnregister(host));
}

CASE(PINNED_AS_REGISTERED) {
  // PINNED_AS_REGISTERED: ERROR: AddressSanitizer: invalid-free
  char on_host;
  void *block;
  OK(hipHostMalloc(&block, 100, 0));
  EXPECT(hipHostUnregister(bug ? block : &on_host) != hipSuccess);
  (void)hipGetLastError();
}

__device__ int variable;

CASE(VARIABLE) {
  // VARIABLE: ERROR: AddressSanitizer: invalid-free
  // VARIABLE: 'variable'
  void *address;
  OK(hipGetSymbolAddress(&address, HIP_SYMBOL(variable)));
  if (bug)
    (void)hipFree(address);
}

CASE(IN_ORDER) {
  // IN_ORDER-OPTIONS: halt_on_error=0
  // IN_ORDER-COUNT-2: ERROR: AddressSanitizer: use-after-free
  // IN_ORDER: in kernel poke_loaded
  hipStream_t stream = new_stream();
  char *block, *newcomer;
  OK(hipMallocAsync((void **)&block, 100, stream));
  char **table = stored(block);
  if (bug) {
    OK(hipFreeAsync(block, stream));
    OK(hipMallocAsync((void **)&newcomer, 100, stream));
  }
  poke<<<1, 1, 0, stream>>>(block, 0);
  poke_loaded<<<1, 1, 0, stream>>>(table, 0);
  if (!bug)
    OK(hipFreeAsync(block, stream));
  OK(hipStreamSynchronize(stream));
  OK(hipStreamDestroy(stream));
}

__global__ void store_pointer(char **table, char *pointer) { *table = pointer; }

// The host runs far ahead, so the shadow shows later blocks at the addresses
// that earlier launches use.
static void reuse_addresses_in_order() {
  hipStream_t stream = new_stream();
  char **table = stored(nullptr);
  int *counter = (int *)allocate(8);
  count_slowly<<<1, 1, 0, stream>>>(counter, counter + 1);
  for (int round = 0; round < 100; ++round) {
    char *block;
    long bytes = 4096 - 40 * round;
    OK(hipMallocAsync((void **)&block, bytes, stream));
    store_pointer<<<1, 1, 0, stream>>>(table, block + (round % 2 ? bytes - 1 : 0));
    poke_loaded<<<1, 1, 0, stream>>>(table, round % 2 ? 0 : bytes - 1);
    OK(hipFreeAsync(block, stream));
  }
  OK(hipStreamSynchronize(stream));
}

CASE(IN_ORDER_HELD) { reuse_addresses_in_order(); }

CASE(IN_ORDER_REUSED) {
  // IN_ORDER_REUSED-OPTIONS: quarantine_size_mb=0
  reuse_addresses_in_order();
}

CASE(IN_ORDER_TWICE) {
  // IN_ORDER_TWICE: ERROR: AddressSanitizer: double-free
  char *block;
  OK(hipMallocAsync((void **)&block, 100, 0));
  for (int round = 0; round <= bug; ++round)
    (void)hipFreeAsync(block, 0);
}

CASE(MIXED_FAMILIES) {
  char *block;
  OK(hipMallocAsync((void **)&block, 100, 0));
  OK(hipStreamSynchronize(0));
  OK(hipFree(block));
  OK(hipFreeAsync(allocate(100), 0));
  OK(hipStreamSynchronize(0));
}

struct FreedAtExit {
  void *block;
  ~FreedAtExit() { (void)hipFree(block); }
} freed_at_exit;

CASE(LEAK) {
  // LEAK-OPTIONS: detect_leaks=1
  // LEAK: ERROR: AddressSanitizer: leak
  // LEAK: 300 bytes
  // LEAK: frees.hip:[[@LINE+3]]
  freed_at_exit.block = allocate(64);
  for (volatile int index = 0; index < 3; index = index + 1) {
    char *block = allocate(100);
    if (!bug)
      OK(hipFree(block));
  }
}

CASE(LEAKS_ARE_OFF_BY_DEFAULT) { allocate(100); }
