// Each kind of memory, copies and fills, and several devices and processes.
// RUN: %cc_plain -O1 %s -o %t
// RUN: env HIPSAN_CPU_DEVICES=2 HIPSAN_CPU_MEMORY_MB=64 %run_bare %t
#include "Inputs/managed.h"

#include <sys/wait.h>
#include <unistd.h>

__device__ int per_device = 1;
__global__ void add(int *values, int amount) {
  *values += amount;
  ++per_device;
}

static hipMemoryType type_of(const void *address) {
  hipPointerAttribute_t attributes;
  OK(hipPointerGetAttributes(&attributes, address));
  return attributes.type;
}

static int read(const int *address) {
  int value;
  OK(hipMemcpy(&value, address, sizeof value, hipMemcpyDefault));
  return value;
}

static void kinds() {
  static int pageable[4];
  int *device, *pinned, pageable_access;
  OK(hipMalloc(&device, 100));
  OK(hipHostMalloc(&pinned, 100));
  EXPECT(type_of(device + 24) == hipMemoryTypeDevice && type_of(device + 25) == hipMemoryTypeUnregistered);
  EXPECT(type_of(pinned) == hipMemoryTypeHost && type_of(managed<int>()) == hipMemoryTypeManaged);
  OK(hipDeviceGetAttribute(&pageable_access, hipDeviceAttributePageableMemoryAccess, 0));
  EXPECT(type_of(pageable) == hipMemoryTypeUnregistered && !pageable_access);
  OK(hipHostRegister(pageable, sizeof pageable, 0));
  EXPECT(type_of(pageable) == hipMemoryTypeHost);
  OK(hipHostUnregister(pageable));
  EXPECT(hipHostUnregister(pageable) == hipErrorHostMemoryNotRegistered);

  void *base;
  size_t bytes;
  OK(hipMemGetAddressRange(&base, &bytes, device + 7));
  EXPECT(base == device && bytes == 100);
  EXPECT(hipMemcpy(pinned, device + 1, 100, hipMemcpyDeviceToHost) == hipErrorInvalidValue);
  EXPECT(hipMemset(pageable, 0, 4) == hipErrorInvalidValue);
  EXPECT(hipHostFree(pageable) == hipErrorInvalidValue);
  OK(hipFree(device));
  EXPECT(hipFree(device) == hipErrorInvalidValue);
}

static void capacity() {
  size_t before, after, total;
  void *large, *too_large;
  OK(hipMemGetInfo(&before, &total));
  OK(hipMalloc(&large, 40 << 20));
  OK(hipMemGetInfo(&after, &total));
  EXPECT(total == 64 << 20 && before - after == 40 << 20);
  EXPECT(hipMalloc(&too_large, 40 << 20) == hipErrorOutOfMemory && !too_large);
  EXPECT(hipPeekAtLastError() == hipErrorOutOfMemory && hipGetLastError() == hipErrorOutOfMemory);
  OK(hipGetLastError());
  OK(hipFree(large));
}

static void boxes() {
  hipPitchedPtr box;
  OK(hipMalloc3D(&box, make_hipExtent(10, 4, 3)));
  OK(hipMemset3D(box, 1, make_hipExtent(10, 4, 3)));
  OK(hipMemset2D(box.ptr, box.pitch, 2, 3, 6));
  OK(hipMemsetD16(box.ptr, 0x0403, 3));
  char host[2][2][3];
  hipMemcpy3DParms copy = {};
  copy.srcPtr = box;
  copy.srcPos = make_hipPos(1, 1, 0);
  copy.dstPtr = make_hipPitchedPtr(host, 3, 3, 2);
  copy.extent = make_hipExtent(3, 2, 2);
  copy.kind = hipMemcpyDeviceToHost;
  OK(hipMemcpy3D(&copy));
  EXPECT(!memcmp(host, "\2\2\1\2\2\1\2\2\1\1\1\1", sizeof host));
  OK(hipMemcpy2D(host, 6, box.ptr, box.pitch, 6, 2, hipMemcpyDeviceToHost));
  EXPECT(!memcmp(host, "\3\4\3\4\3\4\2\2\2\1\1\1", sizeof host));
  EXPECT(hipMemcpy2D(host, 2, box.ptr, box.pitch, 6, 2, hipMemcpyDeviceToHost) == hipErrorInvalidPitchValue);
}

static void pools() {
  hipMemPool_t pool;
  uint64_t used;
  int *values;
  OK(hipDeviceGetDefaultMemPool(&pool, 0));
  OK(hipMallocAsync(&values, 400, nullptr));
  OK(hipMemPoolGetAttribute(pool, hipMemPoolAttrUsedMemCurrent, &used));
  EXPECT(used == 400);
  OK(hipFreeAsync(values, nullptr));
  FINISH();
  OK(hipMemPoolGetAttribute(pool, hipMemPoolAttrUsedMemCurrent, &used));
  EXPECT(used == 0 && type_of(values) == hipMemoryTypeUnregistered);
}

// The same physical page twice in a row.
static void virtual_memory() {
  hipMemAllocationProp properties = {hipMemAllocationTypePinned, {}, {hipMemLocationTypeDevice, 0}};
  hipMemAccessDesc access = {properties.location, hipMemAccessFlagsProtReadWrite};
  hipMemGenericAllocationHandle_t page;
  size_t bytes;
  char *range;
  OK(hipMemGetAllocationGranularity(&bytes, &properties, hipMemAllocationGranularityMinimum));
  OK(hipMemCreate(&page, bytes, &properties, 0));
  OK(hipMemAddressReserve((void **)&range, 3 * bytes, 1 << 20, nullptr, 0));
  OK(hipMemMap(range, bytes, 0, page, 0));
  OK(hipMemMap(range + bytes, bytes, 0, page, 0));
  OK(hipMemRelease(page));
  OK(hipMemSetAccess(range, 2 * bytes, &access, 1));
  OK(hipMemset(range, 0, 2 * bytes));
  EXPECT(hipMemset(range, 0, 2 * bytes + 1) == hipErrorInvalidValue);
  add<<<1, 1>>>((int *)range, 7);
  EXPECT(read((int *)(range + bytes)) == 7);
  OK(hipMemUnmap(range, 2 * bytes));
  OK(hipMemAddressFree(range, 3 * bytes));
}

static void second_device() {
  int count, first, second, *near, *far;
  OK(hipGetDeviceCount(&count));
  EXPECT(count == 2 && hipSetDevice(2) == hipErrorInvalidDevice);
  OK(hipMalloc(&near, sizeof(int)));
  OK(hipMemsetD32(near, 5, 1));
  OK(hipMemcpyFromSymbol(&first, per_device, sizeof first));
  OK(hipSetDevice(1));
  OK(hipMemcpyFromSymbol(&second, per_device, sizeof second));
  EXPECT(first == 2 && second == 1);
  OK(hipDeviceEnablePeerAccess(0, 0));
  EXPECT(hipDeviceEnablePeerAccess(0, 0) == hipErrorPeerAccessAlreadyEnabled);
  OK(hipMalloc(&far, sizeof(int)));
  add<<<1, 1>>>(near, 1);
  OK(hipMemcpyPeer(far, 1, near, 0, sizeof(int)));
  EXPECT(read(far) == 6);
  OK(hipSetDevice(0));
}

static void second_process() {
  int *neighbor, *value, *imported, status;
  hipIpcMemHandle_t handle;
  OK(hipMalloc(&neighbor, sizeof(int)));
  OK(hipMalloc(&value, sizeof(int)));
  OK(hipMemsetD32(value, 30, 1));
  OK(hipIpcGetMemHandle(&handle, value));
  if (!fork()) {
    OK(hipIpcOpenMemHandle((void **)&imported, handle, hipIpcMemLazyEnablePeerAccess));
    add<<<1, 1>>>(imported, 12);
    OK(hipIpcCloseMemHandle(imported));
    _Exit(0);
  }
  wait(&status);
  EXPECT(status == 0 && read(value) == 42);
}

int main() {
  kinds();
  capacity();
  boxes();
  pools();
  virtual_memory();
  second_device();
  second_process();
}
