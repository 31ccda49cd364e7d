// Sharing device memory with another process of the same user.
#include "cpu/api/api.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
  pid_t process;
  int descriptor;
  uint64_t inode, offset, bytes;
} SharedRange;
_Static_assert(sizeof(SharedRange) <= sizeof(hipIpcMemHandle_t),
               "fits a handle");

// Moves the region's pages, in place, into a file that others can map.
static bool share_region(Region *region) {
  int descriptor = memfd_create("hipIpcGetMemHandle", MFD_CLOEXEC);
  char *copy = ftruncate(descriptor, (off_t)region->bytes)
                   ? MAP_FAILED
                   : mmap(NULL, region->bytes, PROT_READ | PROT_WRITE,
                          MAP_SHARED, descriptor, 0);
  if (copy == MAP_FAILED) {
    close(descriptor);
    return false;
  }
  device_memmove(copy, region->base, region->bytes);
  region->descriptor = descriptor;
  return mremap(copy, region->bytes, region->bytes,
                MREMAP_MAYMOVE | MREMAP_FIXED, region->base) != MAP_FAILED;
}

hipError_t hipIpcGetMemHandle(hipIpcMemHandle_t *handle, void *address) {
  API_CALL;
  for (int id = 0; is_device(id); ++id)
    finish_device(&devices[id]);
  Allocation *allocation = find_allocation(address);
  VALID(handle && allocation && allocation->kind == MEMORY_DEVICE);
  Region *region = allocation->region;
  struct stat status;
  REQUIRE((region->descriptor >= 0 || share_region(region)) &&
              !fstat(region->descriptor, &status),
          hipErrorOutOfMemory);
  SharedRange range = {getpid(), region->descriptor, status.st_ino,
                       allocation->base - region->base, allocation->bytes};
  memset(handle, 0, sizeof *handle);
  memcpy(handle, &range, sizeof range);
  return hipSuccess;
}

hipError_t hipIpcOpenMemHandle(void **address, hipIpcMemHandle_t handle,
                               unsigned flags) {
  API_CALL;
  SharedRange range;
  memcpy(&range, &handle, sizeof range);
  VALID(address && flags == hipIpcMemLazyEnablePeerAccess && range.bytes);
  REQUIRE(range.process != getpid(), hipErrorInvalidContext);
  char *path = format("/proc/%d/fd/%d", range.process, range.descriptor);
  int descriptor = open(path, O_RDWR | O_CLOEXEC);
  free(path);
  struct stat status;
  size_t lead = range.offset % PAGE_BYTES;
  char *pages =
      fstat(descriptor, &status) || status.st_ino != range.inode
          ? MAP_FAILED
          : mmap(NULL, lead + range.bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                 descriptor, (off_t)(range.offset - lead));
  close(descriptor);
  REQUIRE(pages != MAP_FAILED, hipErrorInvalidDevicePointer);
  track(pages + lead, range.bytes, MEMORY_IMPORTED, current_device()->id);
  ANSWER(address, pages + lead);
}

hipError_t hipIpcCloseMemHandle(void *address) {
  API_CALL;
  finish_device(current_device());
  Allocation *allocation = find_allocation(address);
  VALID(allocation && allocation->base == address &&
        allocation->kind == MEMORY_IMPORTED);
  size_t lead = (uintptr_t)address % PAGE_BYTES;
  munmap(allocation->base - lead, lead + allocation->bytes);
  destroy_allocation(allocation);
  return hipSuccess;
}
