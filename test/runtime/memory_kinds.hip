// Each kind of memory has its exact bounds, for arguments and loaded pointers.
// RUN: %cc -O2 %s -o %t %link_driver && %scenarios %run %t
// OPTIONS: halt_on_error=0
#include "scenario.h"

#include <sys/mman.h>

CASE(DEVICE) {
  // DEVICE: ERROR: AddressSanitizer: out-of-bounds
  // DEVICE: WRITE of size 1 in kernel poke(char*, long)
  // DEVICE: 0 bytes after a 100-byte device allocation {{.*}}, kernel argument 1
  // DEVICE: allocated here:
  // DEVICE: memory_kinds.hip:[[@LINE+5]]
  // DEVICE: launched here
  // DEVICE: ERROR: AddressSanitizer: out-of-bounds
  // DEVICE: in kernel poke_loaded
  // DEVICE: 0 bytes after a 100-byte device allocation
  char *block = allocate(100);
  touch_end(block, 100);
  EXPECT(bug || byte_at(block + 99) == 1);
}

CASE(BEFORE) {
  // BEFORE-COUNT-2: ERROR: AddressSanitizer: out-of-bounds
  // BEFORE: 1 byte before a 256-byte device allocation
  allocate(256);
  touch(allocate(256), -bug);
}

CASE(INTERIOR) {
  // INTERIOR-COUNT-2: ERROR: AddressSanitizer: out-of-bounds
  // INTERIOR: 0 bytes after a 4096-byte device allocation
  char *block = allocate(4096);
  allocate(4096);
  touch_end(block + 4000, 96);
}

CASE(LARGE) {
  // LARGE-COUNT-2: ERROR: AddressSanitizer: out-of-bounds
  // LARGE: 0 bytes after a 67108864-byte device allocation
  touch_end(allocate(64 << 20) + (63 << 20), 1 << 20);
}

CASE(MANAGED) {
  // MANAGED-COUNT-2: ERROR: AddressSanitizer: out-of-bounds
  // MANAGED: 0 bytes after a 100-byte managed allocation
  char *block;
  OK(hipMallocManaged((void **)&block, 100));
  touch_end(block, 100);
  EXPECT(bug || block[99] == 1);
  OK(hipFree(block));
}

CASE(PINNED) {
  // PINNED-COUNT-2: ERROR: AddressSanitizer: out-of-bounds
  // PINNED: 0 bytes after a 100-byte pinned
  char *block;
  OK(hipHostMalloc((void **)&block, 100, 0));
  touch_end(block, 100);
  EXPECT(bug || block[99] == 1);
  OK(hipHostFree(block));
}

static char *host_pages(size_t bytes) {
  return (char *)mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

CASE(REGISTERED) {
  // REGISTERED-COUNT-2: ERROR: AddressSanitizer: out-of-bounds
  // REGISTERED: 0 bytes after a 100-byte registered
  char *host = host_pages(4096), *block;
  OK(hipHostRegister(host, 100, hipHostRegisterMapped));
  OK(hipHostGetDevicePointer((void **)&block, host, 0));
  touch_end(block, 100);
  EXPECT(bug || host[99] == 1);
  OK(hipHostUnregister(host));
}

CASE(PITCHED) {
  // PITCHED-COUNT-2: ERROR: AddressSanitizer: out-of-bounds
  // PITCHED: 0 bytes after a {{[0-9]+}}-byte device allocation
  char *block;
  size_t pitch;
  OK(hipMallocPitch((void **)&block, &pitch, 100, 7));
  touch_end(block, pitch * 7);
  OK(hipFree(block));
}

CASE(THREE_DIMENSIONS) {
  // THREE_DIMENSIONS-COUNT-2: ERROR: AddressSanitizer: out-of-bounds
  // THREE_DIMENSIONS: 0 bytes after a {{[0-9]+}}-byte device allocation
  hipPitchedPtr block;
  OK(hipMalloc3D(&block, make_hipExtent(100, 3, 5)));
  EXPECT(block.xsize == 100 && block.ysize == 3);
  touch_end(block.ptr, block.pitch * 15);
  OK(hipFree(block.ptr));
}

CASE(STREAM_ORDERED) {
  // STREAM_ORDERED-COUNT-2: ERROR: AddressSanitizer: out-of-bounds
  // STREAM_ORDERED: 0 bytes after a 100-byte device allocation
  char *block;
  OK(hipMallocAsync((void **)&block, 100, 0));
  touch_end(block, 100);
  OK(hipFreeAsync(block, 0));
}

CASE(FROM_POOL) {
  // FROM_POOL-COUNT-2: ERROR: AddressSanitizer: out-of-bounds
  // FROM_POOL: 0 bytes after a 100-byte device allocation
  hipMemPoolProps properties = {};
  properties.allocType = hipMemAllocationTypePinned;
  properties.location.type = hipMemLocationTypeDevice;
  hipMemPool_t pool;
  char *block;
  OK(hipMemPoolCreate(&pool, &properties));
  OK(hipMallocFromPoolAsync((void **)&block, 100, pool, 0));
  touch_end(block, 100);
  OK(hipFreeAsync(block, 0));
  OK(hipMemPoolDestroy(pool));
}

__device__ char device_array[100];
__constant__ char constant_array[100];

CASE(VARIABLE) {
  // VARIABLE-COUNT-2: ERROR: AddressSanitizer: out-of-bounds
  // VARIABLE: 0 bytes after a 100-byte {{.*}}variable 'device_array'
  void *address;
  OK(hipGetSymbolAddress(&address, HIP_SYMBOL(device_array)));
  touch_end(address, 100);
}

__global__ void peek(const char *pointer, long offset, char *out) { *out = pointer[offset]; }

CASE(CONSTANT) {
  // CONSTANT: ERROR: AddressSanitizer: out-of-bounds
  // CONSTANT: 0 bytes after a 100-byte constant variable 'constant_array'
  void *address;
  OK(hipGetSymbolAddress(&address, HIP_SYMBOL(constant_array)));
  peek<<<1, 1>>>((char *)address, 99 + bug, allocate(1));
  OK(hipDeviceSynchronize());
}

#ifdef __HIP_PLATFORM_AMD__
__managed__ char managed_array[100];

CASE(MANAGED_VARIABLE) {
  // MANAGED_VARIABLE-COUNT-2: ERROR: AddressSanitizer: out-of-bounds
  // MANAGED_VARIABLE: 0 bytes after a 100-byte {{.*}}variable 'managed_array'
  touch_end(managed_array, 100);
}
#endif

CASE(PAGEABLE) {
  // PAGEABLE-COUNT-2: ERROR: AddressSanitizer: wild-pointer
  // PAGEABLE: SUMMARY
  NEEDS(bug != attribute(hipDeviceAttributePageableMemoryAccess), "it depends on whether the device reaches pageable memory");
  char *host = host_pages(1 << 20) + (1 << 19);
  touch(host, 0);
  EXPECT(*host == !bug);
}

CASE(NULL_WITH_OFFSET) {
  // NULL_WITH_OFFSET: ERROR: AddressSanitizer: null-pointer
  NEEDS(!attribute(hipDeviceAttributePageableMemoryAccess), "unknown addresses may be pageable memory");
  poke<<<1, 1>>>(bug ? nullptr : allocate(2 << 20), 1 << 20);
  OK(hipDeviceSynchronize());
}

CASE(SHIFTED_INTO_FREED_NEIGHBOR) {
  char *gone = allocate(4096), *block = allocate(4096);
  OK(hipFree(gone));
  touch(gone + 8, block - (gone + 8));
  EXPECT(byte_at(block) == 1);
}

// Two pieces of physical memory, mapped side by side in room for three.
static char *map_two(size_t *granule) {
  hipMemAllocationProp properties = {};
  properties.type = decltype(properties.type)(hipMemAllocationTypePinned);
  properties.location.type = decltype(properties.location.type)(hipMemLocationTypeDevice);
  hipMemAccessDesc access = {};
  access.location.type = decltype(access.location.type)(hipMemLocationTypeDevice);
  access.flags = decltype(access.flags)(hipMemAccessFlagsProtReadWrite);
  OK(hipFree(allocate(1)));
  char *base;
  if (hipMemGetAllocationGranularity(granule, &properties, hipMemAllocationGranularityMinimum) ||
      hipMemAddressReserve((hipDeviceptr_t *)&base, 3 * *granule, 0, 0, 0))
    return nullptr;
  for (int index = 1; index >= 0; --index) {
    hipMemGenericAllocationHandle_t handle;
    OK(hipMemCreate(&handle, *granule, &properties, 0));
    OK(hipMemMap(hipDeviceptr_t(base + index * *granule), *granule, 0, handle, 0));
    if (hipMemSetAccess(hipDeviceptr_t(base + index * *granule), *granule, &access, 1))
      return nullptr;
  }
  return base;
}

struct Unaligned {
  char bytes[8];
};
__global__ void copy_record(Unaligned *to, long offset) { *(Unaligned *)((char *)to + offset) = {{1, 2, 3, 4, 5, 6, 7, 8}}; }

CASE(MAPPINGS) {
  // MAPPINGS-COUNT-2: ERROR: AddressSanitizer: out-of-bounds
  // MAPPINGS: 0 bytes after a {{[0-9]+}}-byte {{.*}}mapp
  size_t granule;
  char *base = map_two(&granule);
  NEEDS(base, "no virtual memory management");
  copy_record<<<1, 1>>>((Unaligned *)base, granule - 4);
  EXPECT(byte_at(base + granule) == 5);
  touch_end(base, 2 * granule);
}

CASE(UNMAPPED) {
  // UNMAPPED-COUNT-2: ERROR: AddressSanitizer: use-after-free
  // UNMAPPED: freed here:
  size_t granule;
  char *base = map_two(&granule);
  NEEDS(base, "no virtual memory management");
  NEEDS(!bug || !attribute(hipDeviceAttributePageableMemoryAccess), "unknown addresses may be pageable memory");
  OK(hipMemUnmap((hipDeviceptr_t)base, granule));
  touch(base + (bug ? 0 : granule), 0);
}
