// Calls whose answers must not show the redzones or the quarantine.
#include "platform/types.h"
#include "runtime/allocations.h"
#include "runtime/frees.h"
#include "runtime/quarantine.h"

static void *unless_freed(void *pointer) {
  return allocation_is_held(pointer) ? never_allocated() : pointer;
}

INTERCEPT(get_address_range, (hipMemGetAddressRange, cuMemGetAddressRange_v2),
          (void **, base), (size_t *, bytes), (void *, pointer)) {
  Status status = real(base, bytes, unless_freed(pointer));
  if (!status && bytes)
    *bytes = allocation_size(pointer, *bytes);
  return status;
}

INTERCEPT(get_size, (hipMemPtrGetInfo), (void *, pointer), (size_t *, bytes)) {
  Status status = real(unless_freed(pointer), bytes);
  if (!status)
    *bytes = allocation_size(pointer, *bytes);
  return status;
}

INTERCEPT(get_attributes, (hipPointerGetAttributes, cudaPointerGetAttributes),
          (void *, attributes), (void *, pointer)) {
  return real(attributes, unless_freed(pointer));
}

// HIP 6 writes only 32 bits of the size.
static void correct_attribute(int attribute, void *value, void *pointer) {
  if (attribute == POINTER_RANGE_SIZE)
    allocation_correct_low_size(pointer, value);
}

INTERCEPT(get_attribute, (hipPointerGetAttribute, cuPointerGetAttribute),
          (void *, value), (int, attribute), (void *, pointer)) {
  Status status = real(value, attribute, unless_freed(pointer));
  if (!status)
    correct_attribute(attribute, value, pointer);
  return status;
}

INTERCEPT(get_attribute_list,
          (hipDrvPointerGetAttributes, cuPointerGetAttributes),
          (unsigned, count), (int *, attributes), (void **, values),
          (void *, pointer)) {
  Status status = real(count, attributes, values, unless_freed(pointer));
  for (unsigned index = 0; !status && index < count; ++index)
    correct_attribute(attributes[index], values[index], pointer);
  return status;
}

// An allocation that needs the quarantine's memory gets it.
INTERCEPT(get_free_memory, (hipMemGetInfo, cudaMemGetInfo, cuMemGetInfo_v2),
          (size_t *, free_bytes), (size_t *, total_bytes)) {
  const Device *device = device_get(platform_current_device());
  Status status = real(free_bytes, total_bytes);
  if (!status && device && free_bytes && total_bytes)
    *free_bytes =
        MIN(*free_bytes + quarantine_device_bytes(device), *total_bytes);
  return status;
}

// The length must be 0 or that of the whole block.
INTERCEPT(attach_memory,
          (hipStreamAttachMemAsync, cudaStreamAttachMemAsync,
           cudaStreamAttachMemAsync_ptsz),
          (void *, stream), (void *, pointer), (size_t, bytes),
          (unsigned, options)) {
  return real(stream, pointer, allocation_vendor_size(pointer, bytes), options);
}

static uint64_t redzones_in(void *pool) {
  void *current = NULL;
  RUNTIME(DeviceGetMemPool, &current, platform_current_device());
  return allocation_redzones_in_pool(pool) +
         (pool == current ? allocation_redzones_in_pool(NULL) : 0);
}

INTERCEPT(get_pool_attribute, (hipMemPoolGetAttribute, cudaMemPoolGetAttribute),
          (void *, pool), (int, attribute), (uint64_t *, value)) {
  if (attribute == POOL_USED_BYTES || attribute == POOL_RESERVED_BYTES)
    quarantine_release_stream_ordered();
  uint64_t redzones = attribute == POOL_USED_BYTES ? redzones_in(pool) : 0;
  Status status = real(pool, attribute, value);
  if (!status && redzones)
    *value -= MIN(*value, redzones);
  return status;
}

INTERCEPT(trim_pool, (hipMemPoolTrimTo, cudaMemPoolTrimTo), (void *, pool),
          (size_t, bytes)) {
  quarantine_release_stream_ordered();
  return real(pool, bytes);
}

INTERCEPT(destroy_pool,
          (hipMemPoolDestroy, cudaMemPoolDestroy, cuMemPoolDestroy),
          (void *, pool)) {
  quarantine_release_stream_ordered();
  return real(pool);
}

// A held block must not be handed out again as one of the new pool's.
INTERCEPT(set_pool,
          (hipDeviceSetMemPool, cudaDeviceSetMemPool, cuDeviceSetMemPool),
          (int, device), (void *, pool)) {
  Status status = real(device, pool);
  allocations_leave_pool();
  return status;
}
