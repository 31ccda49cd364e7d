// Memory of other devices and of other processes.
// RUN: %cc -O2 %s -o %t && env HIPSAN_CPU_DEVICES=2 %scenarios %run %t
// OPTIONS: halt_on_error=0
#include "scenario.h"

#include <sys/wait.h>
#include <unistd.h>

static bool has_peers() {
  int devices, can = 0;
  OK(hipGetDeviceCount(&devices));
  return devices > 1 && !hipDeviceCanAccessPeer(&can, 0, 1) && can;
}

static char *allocate_on_peer(size_t bytes) {
  OK(hipSetDevice(1));
  char *block = allocate(bytes);
  OK(hipSetDevice(0));
  return block;
}

CASE(UNREACHABLE) {
  // UNREACHABLE-COUNT-2: ERROR: AddressSanitizer: kernel-argument
  // UNREACHABLE: the memory is on device 1, and device 0, which runs the kernel, has no peer access
  NEEDS(has_peers(), "no two devices with peer access");
  char *block = allocate_on_peer(100);
  OK(hipDeviceEnablePeerAccess(1, 0));
  touch(block, 0);
  OK(hipDeviceDisablePeerAccess(1));
  if (bug)
    touch(block, 0);
}

CASE(PEER) {
  // PEER-COUNT-2: ERROR: AddressSanitizer: out-of-bounds
  // PEER: 0 bytes after a 100-byte device allocation
  NEEDS(has_peers(), "no two devices with peer access");
  OK(hipDeviceEnablePeerAccess(1, 0));
  char *block = allocate_on_peer(100);
  touch_end(block, 100);
  OK(hipFree(block));
  OK(hipDeviceDisablePeerAccess(1));
  int device;
  OK(hipGetDevice(&device));
  EXPECT(device == 0);
}

CASE(SECOND_DEVICE) {
  // SECOND_DEVICE-COUNT-2: ERROR: AddressSanitizer: out-of-bounds
  NEEDS(has_peers(), "no two devices with peer access");
  touch(allocate(100), 0);
  OK(hipSetDevice(1));
  touch_end(allocate(100), 100);
  OK(hipSetDevice(0));
}

// It forks before either process has used the GPU, so it runs alone.
CASE(IMPORTED) {
  // IMPORTED-OPTIONS: redzone=256
  // IMPORTED-COUNT-2: ERROR: AddressSanitizer: out-of-bounds
  // IMPORTED: 0 bytes after a 100-byte imported
  enum { CANNOT_IMPORT = 77 };
  int channel[2], status;
  hipIpcMemHandle_t handle;
  EXPECT(!pipe(channel));
  pid_t importer = fork();
  if (!importer) {
    void *block;
    close(channel[1]);
    if (read(channel[0], &handle, sizeof handle) != sizeof handle)
      exit(0);
    if (hipIpcOpenMemHandle(&block, handle, hipIpcMemLazyEnablePeerAccess))
      exit(CANNOT_IMPORT);
    touch_end(block, 100);
    OK(hipIpcCloseMemHandle(block));
    exit(0);
  }
  char *block = allocate(100);
  NEEDS(!hipIpcGetMemHandle(&handle, block), "no memory handles");
  EXPECT(write(channel[1], &handle, sizeof handle) == sizeof handle);
  EXPECT(waitpid(importer, &status, 0) == importer && WIFEXITED(status));
  NEEDS(WEXITSTATUS(status) != CANNOT_IMPORT, "handles cannot be opened");
  EXPECT(bug || byte_at(block + 99) == 1);
  exit(WEXITSTATUS(status));
}
