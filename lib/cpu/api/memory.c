// Allocating and freeing, and the map from addresses to allocations.
#include "cpu/api/api.h"

#include <search.h>

#define PITCH_ALIGNMENT 256

static void *allocations;

// Overlapping ranges are equal.
static int compare_ranges(const void *left, const void *right) {
  const Allocation *a = left, *b = right;
  if (a->base < b->base)
    return -((size_t)(b->base - a->base) >= a->bytes);
  return (size_t)(a->base - b->base) >= b->bytes;
}

static Allocation *find_overlap(const void *base, size_t bytes) {
  Allocation **found =
      tfind(&(Allocation){.base = (char *)base, .bytes = bytes}, &allocations,
            compare_ranges);
  return found ? *found : NULL;
}

Allocation *find_allocation(const void *address) {
  return find_overlap(address, 1);
}

bool overlaps_allocation(const void *base, size_t bytes) {
  return find_overlap(base, bytes);
}

bool is_host_memory(const Allocation *allocation) {
  return allocation->kind == MEMORY_PINNED ||
         allocation->kind == MEMORY_REGISTERED;
}

Allocation *track(void *base, size_t bytes, MemoryKind kind, int device) {
  static uint64_t last_id;
  Allocation *allocation = allocate(sizeof *allocation);
  *allocation = (Allocation){base, bytes, kind, device, .id = ++last_id};
  if (!tsearch(allocation, &allocations, compare_ranges))
    fatal("the host is out of memory");
  return allocation;
}

static size_t free_bytes(int device) {
  return (settings()->memory_mb << 20) - devices[device].used_bytes;
}

Allocation *create_allocation(size_t bytes, MemoryKind kind, int device) {
  Region *region;
  if (bytes > (kind == MEMORY_DEVICE ? free_bytes(device) : UINT64_C(1) << 40))
    return NULL;
  void *base = heap_allocate(bytes, &region);
  if (!base)
    return NULL;
  Allocation *allocation = track(base, bytes, kind, device);
  allocation->region = region;
  if (kind == MEMORY_DEVICE)
    devices[device].used_bytes += bytes;
  return allocation;
}

void destroy_allocation(Allocation *allocation) {
  tdelete(allocation, &allocations, compare_ranges);
  if (allocation->kind == MEMORY_DEVICE)
    devices[allocation->device].used_bytes -= allocation->bytes;
  if (!allocation->is_being_freed)
    return_to_pool(allocation);
  if (allocation->kind < MEMORY_REGISTERED)
    heap_free(allocation->base, allocation->bytes, allocation->region);
  free(allocation->advice);
  free(allocation);
}

typedef ARRAY(Allocation *) Allocations;

static void collect(const void *node, VISIT order, void *all) {
  if (order == postorder || order == leaf)
    PUSH(*(Allocations *)all, *(Allocation *const *)node);
}

void destroy_allocations(int device) {
  Allocations all = {0};
  twalk_r(allocations, collect, &all);
  FOR_EACH (allocation, all) {
    if ((*allocation)->device == device &&
        (*allocation)->kind < MEMORY_VARIABLE && !(*allocation)->is_variable)
      destroy_allocation(*allocation);
  }
  CLEAR(all);
}

void *allocate_slab(int device, size_t bytes) {
  LOCKED;
  Allocation *slab = create_allocation(bytes, MEMORY_DEVICE, device);
  return slab ? slab->base : NULL;
}

void free_slab(void *slab) {
  LOCKED;
  if (find_allocation(slab))
    destroy_allocation(find_allocation(slab));
}

static hipError_t allocate_memory(void **address, size_t bytes, MemoryKind kind,
                                  unsigned flags) {
  API_CALL;
  TRY(forbid_unsafe_call());
  VALID(address);
  *address = NULL;
  if (!bytes)
    return hipSuccess;
  Allocation *allocation = create_allocation(bytes, kind, current_device()->id);
  REQUIRE(allocation, hipErrorOutOfMemory);
  allocation->flags = flags;
  ANSWER(address, allocation->base);
}

hipError_t hipMalloc(void **address, size_t bytes) {
  return allocate_memory(address, bytes, MEMORY_DEVICE, 0);
}

hipError_t hipExtMallocWithFlags(void **address, size_t bytes, unsigned flags) {
  VALID(flags <= hipDeviceMallocContiguous);
  return allocate_memory(address, bytes, MEMORY_DEVICE, flags);
}

hipError_t hipMallocManaged(void **address, size_t bytes, unsigned flags) {
  VALID(bytes && (flags == hipMemAttachGlobal || flags == hipMemAttachHost));
  return allocate_memory(address, bytes, MEMORY_MANAGED, 0);
}

hipError_t hipHostMalloc(void **address, size_t bytes, unsigned flags) {
  VALID(!(flags & hipHostMallocCoherent) ||
        !(flags & hipHostMallocNonCoherent));
  return allocate_memory(address, bytes, MEMORY_PINNED, flags);
}

hipError_t hipHostAlloc(void **address, size_t bytes, unsigned flags) {
  return hipHostMalloc(address, bytes, flags);
}

hipError_t hipMallocHost(void **address, size_t bytes) {
  return hipHostMalloc(address, bytes, 0);
}

hipError_t hipMemAllocHost(void **address, size_t bytes) {
  return hipHostMalloc(address, bytes, 0);
}

hipError_t hipMallocPitch(void **address, size_t *pitch, size_t width,
                          size_t height) {
  size_t bytes;
  VALID(pitch);
  *pitch = align_up(width, PITCH_ALIGNMENT);
  VALID(*pitch >= width && !__builtin_mul_overflow(*pitch, height, &bytes));
  return hipMalloc(address, bytes);
}

hipError_t hipMemAllocPitch(hipDeviceptr_t *address, size_t *pitch,
                            size_t width, size_t height,
                            unsigned element_bytes) {
  VALID(width && height);
  VALID(element_bytes == 4 || element_bytes == 8 || element_bytes == 16);
  return hipMallocPitch(address, pitch, width, height);
}

hipError_t hipMalloc3D(hipPitchedPtr *pitched, hipExtent extent) {
  size_t rows;
  VALID(pitched && !__builtin_mul_overflow(extent.height, extent.depth, &rows));
  *pitched = (hipPitchedPtr){.xsize = extent.width, .ysize = extent.height};
  return hipMallocPitch(&pitched->ptr, &pitched->pitch, extent.width, rows);
}

// Waits for the device, during which another thread may free the same memory.
static hipError_t release(void *address, MemoryKind first, MemoryKind last,
                          hipError_t error) {
  API_CALL;
  TRY(forbid_unsafe_call());
  Allocation *allocation = find_allocation(address);
  if (allocation) {
    finish_device(&devices[allocation->device]);
    allocation = find_allocation(address);
  }
  REQUIRE(allocation && allocation->base == address &&
              !allocation->is_variable && allocation->kind >= first &&
              allocation->kind <= last,
          error);
  allocation->is_live = false;
  if (!allocation->graph_references)
    destroy_allocation(allocation);
  return hipSuccess;
}

hipError_t hipFree(void *address) {
  API_CALL;
  if (!address)
    return forbid_unsafe_call();
  return release(address, MEMORY_DEVICE, MEMORY_PINNED, hipErrorInvalidValue);
}

// HIP does not mind which of these frees what.
hipError_t hipHostFree(void *address) { return hipFree(address); }

hipError_t hipFreeHost(void *address) { return hipFree(address); }

hipError_t hipHostRegister(void *address, size_t bytes, unsigned flags) {
  API_CALL;
  TRY(forbid_unsafe_call());
  VALID(address && bytes && flags <= 0xf);
  // HIP accepts a range that it already knows.
  if (!overlaps_allocation(address, bytes))
    track(address, bytes, MEMORY_REGISTERED, current_device()->id)->flags =
        flags;
  return hipSuccess;
}

hipError_t hipHostUnregister(void *address) {
  VALID(address);
  return release(address, MEMORY_REGISTERED, MEMORY_REGISTERED,
                 hipErrorHostMemoryNotRegistered);
}

hipError_t hipMemGetInfo(size_t *free, size_t *total) {
  API_CALL;
  if (free)
    *free = free_bytes(current_device()->id);
  if (total)
    *total = settings()->memory_mb << 20;
  return hipSuccess;
}
