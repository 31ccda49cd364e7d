// hipsan gives up its own memory before the program goes short.
// RUN: %cc -O2 %s -o %t && env HIPSAN_CPU_MEMORY_MB=1024 %scenarios %run %t
// OPTIONS: halt_on_error=0
#include "../runtime/scenario.h"

static size_t free_bytes() {
  size_t available, total;
  OK(hipMemGetInfo(&available, &total));
  return available;
}

// Takes what is left, down to blocks of `least` bytes.
static void exhaust(size_t least) {
  void *block;
  for (size_t bytes = size_t(1) << 36; bytes >= least;)
    if (hipMalloc(&block, bytes))
      bytes /= 2;
  (void)hipGetLastError();
}

CASE(NEARLY_ALL) {
  // NEARLY_ALL-OPTIONS: quarantine_size_mb=100000
  // NEARLY_ALL-COUNT-2: ERROR: AddressSanitizer: out-of-bounds
  size_t bytes = free_bytes() / 100 * 95;
  OK(hipFree(allocate(bytes / 2)));
  EXPECT(free_bytes() >= bytes);
  char *block = allocate(bytes);
  OK(hipGetLastError());
  touch_end(block, bytes);
}

CASE(NO_ROOM_FOR_REDZONE) {
  // NO_ROOM_FOR_REDZONE-OPTIONS: redzone=268435456
  // NO_ROOM_FOR_REDZONE: hipsan: memory is short, so some allocations get no redzone
  // NO_ROOM_FOR_REDZONE: ERROR: AddressSanitizer: out-of-bounds
  // NO_ROOM_FOR_REDZONE-TWIN: hipsan: memory is short, so some allocations get no redzone
  OK(hipFree(allocate(1)));
  size_t bytes = free_bytes() - (128 << 20);
  poke<<<1, 1>>>(allocate(bytes), bytes - 1 + bug);
  OK(hipDeviceSynchronize());
}

// The shadow outgrows its memory when there is no more to be had.
CASE(NO_ROOM_FOR_SHADOW) {
  // NO_ROOM_FOR_SHADOW-OPTIONS: print_stats=1 remove_checks=0
  // NO_ROOM_FOR_SHADOW-TWIN: hipsan: kernel poke_loaded{{.*}} runs unchecked: hipsan cannot get or fill the memory that it needs
  // NO_ROOM_FOR_SHADOW-TWIN: unchecked 1
  char *block = allocate(1), **table = stored(block);
  touch(block, 0);
  for (int index = 0; index < 30000; ++index)
    allocate(16);
  exhaust(1 << 20);
  poke_loaded<<<1, 1>>>(table, 0);
  OK(hipDeviceSynchronize());
}
