// A finding is reported however the kernel or the process ends.
// RUN: %cc -O2 %s -o %t && %scenarios %run %t
// RUN: env HIPSAN_OPTIONS=log_path=/dev/null/log not %run %t bug NO_SYNCHRONIZATION 2>&1 | FileCheck %s --check-prefix=NO_SYNCHRONIZATION
#include "scenario.h"

#include <sys/wait.h>
#include <unistd.h>

// The kernel tells the host that it is past the access, with no call of the API.
__global__ void poke_and_signal(char *pointer, long offset, volatile int *flag, bool hangs) {
  ((volatile char *)pointer)[offset] = 1;
  __threadfence_system();
  *flag = 1;
  while (hangs && *flag)
    ;
}

static void launch_and_watch(bool hangs) {
  volatile int *flag;
  OK(hipHostMalloc((void **)&flag, sizeof *flag, hipHostMallocMapped));
  *flag = 0;
  poke_and_signal<<<1, 1>>>(allocate(100), 99 + bug, flag, hangs);
  while (!*flag)
    usleep(1000);
}

CASE(HANG) {
  // HANG: ERROR: AddressSanitizer: out-of-bounds
  launch_and_watch(bug);
  OK(hipDeviceSynchronize());
}

__global__ void poke_and_trap(volatile char *pointer, long offset) {
  pointer[offset] = 1;
  if (offset == 100)
    __builtin_trap();
}

CASE(TRAP) {
  // TRAP: ERROR: AddressSanitizer: out-of-bounds
  poke_and_trap<<<1, 1>>>(allocate(100), 99 + bug);
  OK(hipDeviceSynchronize());
}

CASE(NO_SYNCHRONIZATION) {
  // NO_SYNCHRONIZATION: ERROR: AddressSanitizer: out-of-bounds
  // NO_SYNCHRONIZATION: , and 63 more times
  poke<<<1, 64>>>(allocate(100), 99 + bug);
}

CASE(ABRUPT_EXIT) {
  // ABRUPT_EXIT: ERROR: AddressSanitizer: out-of-bounds
  launch_and_watch(false);
  if (bug)
    _exit(0);
}

CASE(ABORT) {
  // ABORT: ERROR: AddressSanitizer: out-of-bounds
  launch_and_watch(false);
  if (bug)
    abort();
}

// The child neither repeats its parent's finding nor fails for it.
CASE(FORK) {
  // FORK-OPTIONS: halt_on_error=0
  // FORK: ERROR: AddressSanitizer: out-of-bounds
  launch_and_watch(false);
  int status;
  pid_t child = fork();
  if (!child)
    _exit(0);
  EXPECT(waitpid(child, &status, 0) == child && status == 0);
  OK(hipDeviceSynchronize());
}

CASE(BEFORE_RESET) {
  // BEFORE_RESET-OPTIONS: halt_on_error=0
  // BEFORE_RESET: ERROR: AddressSanitizer: out-of-bounds
  poke<<<1, 1>>>(allocate(100), 99 + bug);
  OK(hipDeviceReset());
}

__device__ char variable[100];

CASE(AFTER_RESET) {
  // AFTER_RESET-OPTIONS: halt_on_error=0 detect_leaks=1
  // AFTER_RESET-COUNT-2: ERROR: AddressSanitizer: out-of-bounds
  // AFTER_RESET: 'variable'
  char *old = allocate(100);
  touch(old, 0);
  OK(hipDeviceReset());
  (void)hipFree(old);
  void *address;
  OK(hipGetSymbolAddress(&address, HIP_SYMBOL(variable)));
  touch_end(address, 100);
}

// It is made before hipsan starts, so it ends after hipsan's exit handler.
struct Owner {
  char *block;
  ~Owner() {
    for (int round = 0; block && round <= bug; ++round)
      (void)hipFree(block);
  }
} owner;

CASE(STATIC_DESTRUCTOR) {
  // STATIC_DESTRUCTOR: ERROR: AddressSanitizer: double-free

  touch(owner.block = allocate(100), 0);
}

CASE(POLLING) {
  // POLLING: ERROR: AddressSanitizer: out-of-bounds
  // POLLING-NOT: went on
  poke<<<1, 1>>>(allocate(100), 99 + bug);
  while (hipStreamQuery(0) == hipErrorNotReady)
    usleep(1000);
  if (bug)
    fputs("went on\n", stderr);
}
