// Questions about addresses, and hints for managed memory.
#include "cpu/api/api.h"

// Memory never moves, so hints are only remembered, for a whole allocation.
typedef struct Advice {
  int read_mostly, preferred_location, last_prefetch, is_coarse;
  uint32_t accessed_by; // bit 0 is the host
} Advice;

static hipMemoryType type_of(const Allocation *allocation) {
  return allocation->kind == MEMORY_MANAGED ? hipMemoryTypeManaged
         : is_host_memory(allocation)       ? hipMemoryTypeHost
                                            : hipMemoryTypeDevice;
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t *attributes,
                                   const void *address) {
  API_CALL;
  VALID(address);
  const Allocation *allocation = find_allocation(address);
  if (!allocation)
    ANSWER(attributes, (hipPointerAttribute_t){.device = hipInvalidDeviceId});
  hipMemoryType type = type_of(allocation);
  ANSWER(attributes,
         (hipPointerAttribute_t){.type = type,
                                 .device = allocation->device,
                                 .devicePointer = (void *)address,
                                 .hostPointer = type == hipMemoryTypeDevice
                                                    ? NULL
                                                    : (void *)address,
                                 .isManaged = type == hipMemoryTypeManaged,
                                 .allocationFlags = allocation->flags});
}

hipError_t hipPointerGetAttribute(void *data, hipPointer_attribute attribute,
                                  hipDeviceptr_t address) {
  API_CALL;
  const Allocation *allocation = find_allocation(address);
  VALID(allocation);
  switch (attribute) {
  case HIP_POINTER_ATTRIBUTE_CONTEXT:
    ANSWER((hipCtx_t *)data, &devices[allocation->device]);
  case HIP_POINTER_ATTRIBUTE_MEMORY_TYPE:
    ANSWER((unsigned *)data, allocation->kind == MEMORY_MANAGED
                                 ? hipMemoryTypeHost
                                 : type_of(allocation));
  case HIP_POINTER_ATTRIBUTE_HOST_POINTER:
    VALID(type_of(allocation) != hipMemoryTypeDevice);
    ANSWER((void **)data, address);
  case HIP_POINTER_ATTRIBUTE_DEVICE_POINTER:
    ANSWER((void **)data, address);
  case HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS:
    ANSWER((bool *)data, false);
  case HIP_POINTER_ATTRIBUTE_BUFFER_ID:
    ANSWER((uint32_t *)data, allocation->id);
  case HIP_POINTER_ATTRIBUTE_IS_MANAGED:
    ANSWER((uint32_t *)data, allocation->kind == MEMORY_MANAGED);
  case HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
    ANSWER((int *)data, allocation->device);
  case HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    ANSWER((void **)data, allocation->base);
  case HIP_POINTER_ATTRIBUTE_RANGE_SIZE:
    ANSWER((uint32_t *)data, allocation->bytes); // 32 bits, as in HIP
  case HIP_POINTER_ATTRIBUTE_MAPPED:
    ANSWER((uint32_t *)data, 1);
  case HIP_POINTER_ATTRIBUTE_ACCESS_FLAGS:
    ANSWER((uint32_t *)data, allocation->flags);
  case HIP_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
    ANSWER((hipMemPool_t *)data, allocation->pool);
  default:
    return fail(hipErrorNotSupported);
  }
}

hipError_t hipDrvPointerGetAttributes(unsigned count,
                                      hipPointer_attribute *attributes,
                                      void **data, hipDeviceptr_t address) {
  VALID(count && attributes && data);
  for (unsigned i = 0; i < count; ++i)
    TRY(hipPointerGetAttribute(data[i], attributes[i], address));
  return hipSuccess;
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t *base, size_t *bytes,
                                 hipDeviceptr_t address) {
  API_CALL;
  const Allocation *allocation = find_allocation(address);
  REQUIRE(allocation, hipErrorNotFound);
  if (base)
    *base = allocation->base;
  if (bytes)
    *bytes = allocation->bytes;
  return hipSuccess;
}

hipError_t hipMemPtrGetInfo(void *address, size_t *bytes) {
  API_CALL;
  VALID(!address || find_allocation(address));
  ANSWER(bytes, address ? find_allocation(address)->bytes : 0);
}

hipError_t hipHostGetDevicePointer(void **device_address, void *address,
                                   unsigned flags) {
  API_CALL;
  VALID(!flags && find_allocation(address));
  ANSWER(device_address, address);
}

hipError_t hipHostGetFlags(unsigned *flags, void *address) {
  API_CALL;
  VALID(find_allocation(address));
  ANSWER(flags, find_allocation(address)->flags);
}

static Advice *advice_for(const void *address, size_t bytes) {
  Allocation *allocation = find_allocation(address);
  if (!allocation || !bytes || !fits_allocation(address, bytes))
    return NULL;
  if (!allocation->advice)
    allocation->advice =
        duplicate(&(Advice){.preferred_location = hipInvalidDeviceId,
                            .last_prefetch = hipInvalidDeviceId},
                  sizeof(Advice));
  return allocation->advice;
}

static bool is_location(int id) {
  return id == hipCpuDeviceId || is_device(id);
}

hipError_t hipMemPrefetchAsync(const void *address, size_t bytes, int device,
                               hipStream_t stream) {
  API_CALL;
  TRY(resolve_stream(&stream));
  REQUIRE(!address || find_allocation(address), hipErrorNotSupported);
  Advice *advice = advice_for(address, bytes);
  VALID(advice);
  REQUIRE(is_location(device), hipErrorInvalidDevice);
  ANSWER(&advice->last_prefetch, device);
}

hipError_t hipMemAdvise(const void *address, size_t bytes, hipMemoryAdvise hint,
                        int device) {
  API_CALL;
  if (address && bytes && !find_allocation(address))
    return hipSuccess;
  Advice *advice = advice_for(address, bytes);
  VALID(advice);
  if (hint == hipMemAdviseSetReadMostly || hint == hipMemAdviseUnsetReadMostly)
    ANSWER(&advice->read_mostly, hint == hipMemAdviseSetReadMostly);
  REQUIRE(is_location(device), hipErrorInvalidDevice);
  switch (hint) {
  case hipMemAdviseSetPreferredLocation:
    ANSWER(&advice->preferred_location, device);
  case hipMemAdviseUnsetPreferredLocation:
    ANSWER(&advice->preferred_location, hipInvalidDeviceId);
  case hipMemAdviseSetAccessedBy:
    ANSWER(&advice->accessed_by, advice->accessed_by | 1u << (device + 1));
  case hipMemAdviseUnsetAccessedBy:
    ANSWER(&advice->accessed_by, advice->accessed_by & ~(1u << (device + 1)));
  case hipMemAdviseSetCoarseGrain:
  case hipMemAdviseUnsetCoarseGrain:
    ANSWER(&advice->is_coarse, hint == hipMemAdviseSetCoarseGrain);
  default:
    return fail(hipErrorInvalidValue);
  }
}

hipError_t hipMemRangeGetAttribute(void *data, size_t data_bytes,
                                   hipMemRangeAttribute attribute,
                                   const void *address, size_t bytes) {
  API_CALL;
  const Advice *advice = advice_for(address, bytes);
  int *values = data;
  VALID(advice && values && data_bytes && data_bytes % sizeof(int) == 0);
  switch (attribute) {
  case hipMemRangeAttributeReadMostly:
    ANSWER(values, advice->read_mostly);
  case hipMemRangeAttributePreferredLocation:
    ANSWER(values, advice->preferred_location);
  case hipMemRangeAttributeLastPrefetchLocation:
    ANSWER(values, advice->last_prefetch);
  case hipMemRangeAttributeCoherencyMode:
    ANSWER(values, advice->is_coarse);
  case hipMemRangeAttributeAccessedBy:
    for (uint32_t i = 0, rest = advice->accessed_by;
         i < data_bytes / sizeof(int); ++i, rest &= rest - 1)
      values[i] = rest ? __builtin_ctz(rest) - 1 : hipInvalidDeviceId;
    return hipSuccess;
  default:
    return fail(hipErrorInvalidValue);
  }
}

hipError_t hipMemRangeGetAttributes(void **data, size_t *data_bytes,
                                    hipMemRangeAttribute *attributes,
                                    size_t count, const void *address,
                                    size_t bytes) {
  VALID(count && data && data_bytes && attributes);
  for (size_t i = 0; i < count; ++i)
    TRY(hipMemRangeGetAttribute(data[i], data_bytes[i], attributes[i], address,
                                bytes));
  return hipSuccess;
}

hipError_t hipStreamAttachMemAsync(hipStream_t stream, void *address,
                                   size_t bytes, unsigned flags) {
  API_CALL;
  (void)flags;
  TRY(resolve_stream(&stream));
  VALID(advice_for(address, bytes ?: 1));
  return hipSuccess;
}
