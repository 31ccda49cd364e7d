// Annotated pools, on the device and, through host ASan, on the host.
// RUN: %cc_host -O2 %s -o %t && %scenarios %run %t
// OPTIONS: halt_on_error=0
#include "scenario.h"

#include <sanitizer/hipsan_interface.h>

struct Pool {
  char *base;
  explicit Pool(char *memory = allocate(256)) : base(memory) { hipsan_pool_create(base, 256); }
  ~Pool() { hipsan_pool_destroy(base); }
  char *take(size_t offset, size_t bytes) {
    hipsan_pool_alloc(base + offset, bytes);
    return base + offset;
  }
};

static char *pinned() {
  char *block;
  OK(hipHostMalloc((void **)&block, 256, 0));
  return block;
}

CASE(PACKED) {
  // PACKED-COUNT-2: ERROR: AddressSanitizer: out-of-bounds
  // PACKED: 0 bytes after a 5-byte pool piece
  Pool pool;
  pool.take(0, 3);
  char *piece = pool.take(3, 5);
  pool.take(8, 1);
  touch_end(piece + 1, 4);
}

CASE(END_POINTERS) {
  Pool pool;
  char *first = pool.take(0, 16), *second = pool.take(16, 16), *third = pool.take(32, 16);
  touch(first + 16, -1);
  touch(third + 16, -1);
  hipsan_pool_free(third);
  touch(second + 16, -1);
}

CASE(FREE_SPACE) {
  // FREE_SPACE-COUNT-2: ERROR: AddressSanitizer: out-of-bounds
  // FREE_SPACE: 256-byte pool
  Pool pool;
  if (!bug)
    pool.take(128, 1);
  touch(pool.base + 128, 0);
}

CASE(FREED) {
  // FREED-COUNT-2: ERROR: AddressSanitizer: use-after-free
  // FREED: freed 16-byte pool piece
  Pool pool;
  char *piece = pool.take(16, 16);
  if (bug)
    hipsan_pool_free(piece);
  touch(piece, 0);
}

__global__ void wait_for(volatile char *flag) {
  while (!*flag)
    ;
}

CASE(FREED_WHILE_QUEUED) {
  Pool pool;
  char *flag = pinned(), *piece = pool.take(0, 64), **table = stored(piece), **middle = stored(piece + 40);
  // Loading a kernel may wait for the device, so that comes first.
  touch(piece, 0);
  *flag = 0;
  wait_for<<<1, 1>>>(flag);
  poke<<<1, 1>>>(piece, 63);
  poke_loaded<<<1, 1>>>(table, 63);
  poke_loaded<<<1, 1>>>(middle, 23);
  hipsan_pool_free(piece);
  pool.take(0, 8);
  poke_loaded<<<1, 1>>>(table, 7);
  *(volatile char *)flag = 1;
  OK(hipDeviceSynchronize());
}

CASE(REPLACED) {
  // REPLACED-COUNT-2: ERROR: AddressSanitizer: out-of-bounds
  // REPLACED: 0 bytes after a 24-byte pool piece
  Pool pool;
  pool.take(0, 16);
  pool.take(16, 64);
  touch_end(pool.take(8, 24), 24);
}

CASE(DESTROYED) {
  // DESTROYED-COUNT-2: ERROR: AddressSanitizer: out-of-bounds
  // DESTROYED: 0 bytes after a 256-byte device allocation
  char *block = allocate(256);
  Pool(block).take(0, 8);
  touch_end(block, 256);
}

CASE(MEMORY_FREED) {
  // MEMORY_FREED-COUNT-2: ERROR: AddressSanitizer: use-after-free
  // MEMORY_FREED: freed 256-byte device allocation
  Pool pool;
  char *piece = pool.take(16, 16);
  if (bug)
    OK(hipFree(pool.base));
  touch(piece, 0);
}

CASE(SEVERAL_ALLOCATIONS) {
  // SEVERAL_ALLOCATIONS-COUNT-2: ERROR: AddressSanitizer: out-of-bounds
  // SEVERAL_ALLOCATIONS: 0 bytes after a 16-byte pool piece
  char *first = allocate(1 << 22), *second = allocate(1 << 22);
  if (first > second)
    std::swap(first, second);
  hipsan_pool_create(first, second + (1 << 22) - first);
  hipsan_pool_alloc(second, 16);
  touch_end(second, 16);
  OK(hipFree(first));
  hipsan_pool_destroy(first);
  touch(second, 100);
}

CASE(BAD_FREES) {
  // BAD_FREES: ERROR: AddressSanitizer: invalid-free
  // BAD_FREES: ERROR: AddressSanitizer: double-free
  // BAD_FREES: in hipsan_pool_free
  Pool pool;
  char *empty = pool.take(0, 0), *piece = pool.take(0, 16);
  hipsan_pool_free(empty);
  touch(piece, 0);
  if (bug)
    hipsan_pool_free(piece + 1);
  hipsan_pool_free(piece);
  if (bug)
    hipsan_pool_free(piece);
}

CASE(COPIES) {
  // COPIES: ERROR: AddressSanitizer: out-of-bounds
  // COPIES: WRITE of size 17 in {{hip|cuda}}Memset
  Pool pool;
  char *piece = pool.take(16, 16);
  OK(hipMemset(pool.base, 0, 256));
  OK(hipMemset(piece, 0, 16 + bug));
}

struct Record {
  long fields[6];
};

CASE(HOST_WRITE) {
  // HOST_WRITE: ERROR: AddressSanitizer: use-after-poison
  // HOST_WRITE: WRITE of size 8
  char *block = pinned();
  {
    Pool pool(block);
    ((volatile Record *)pool.take(64, bug ? 8 : sizeof(Record)))->fields[5] = 1;
  }
  memset(block, 0, 256);
}

CASE(HOST_PAST_PINNED) {
  // HOST_PAST_PINNED: ERROR: AddressSanitizer: use-after-poison
  ((volatile char *)pinned())[255 + bug] = 1;
}

CASE(HOST_AFTER_FREE) {
  // HOST_AFTER_FREE: ERROR: AddressSanitizer: use-after-poison
  char *block = pinned();
  if (bug)
    OK(hipHostFree(block));
  *(volatile char *)block = 1;
}

// Memory that the vendor gets back must be clean for its next owner.
CASE(HOST_REUSE) {
  // HOST_REUSE-OPTIONS: quarantine_size_mb=1
  for (int round = 0; round < 40; ++round) {
    char *block;
    size_t bytes = 100000 + 30000 * round;
    OK(hipHostMalloc((void **)&block, bytes, 0));
    memset(block, 0, bytes);
    hipsan_pool_create(block, bytes);
    OK(hipHostFree(block));
  }
}

CASE(HOST_SIDE_OF_COPY) {
  // HOST_SIDE_OF_COPY: ERROR: AddressSanitizer: out-of-bounds
  // HOST_SIDE_OF_COPY: READ of size 41 in {{hip|cuda}}Memcpy
  // HOST_SIDE_OF_COPY: 40-byte host object 'values'
  // HOST_SIDE_OF_COPY-OPTIONS: halt_on_error=1
  int values[10] = {};
  OK(hipMemcpy(allocate(100), values, sizeof values + bug, hipMemcpyHostToDevice));
}

CASE(FREED_HOST_SIDE) {
  // FREED_HOST_SIDE: ERROR: AddressSanitizer: use-after-free
  // FREED_HOST_SIDE: freed 40-byte host object
  // FREED_HOST_SIDE-OPTIONS: halt_on_error=1
  void *volatile values = malloc(40);
  if (bug)
    free(values);
  OK(hipMemcpy(values, allocate(100), 40, hipMemcpyDeviceToHost));
}
