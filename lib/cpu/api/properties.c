// What a device says about itself: the limits of the AMD target it stands for.
#include "cpu/api/api.h"

#include <limits.h>
#include <stdio.h>

size_t shared_memory_limit(void) {
  return (strcmp(device_arch(), "gfx950") ? 64 : 160) << 10;
}

static hipDeviceProp_t describe(int id) {
  // gfx90a is version 9.0.10.
  char *end;
  unsigned long version = strtoul(device_arch() + strlen("gfx"), &end, 16);
  if (*end == '-') // gfx9-4-generic, gfx11-generic
    version = version << 8 | strtoul(end + 1, NULL, 10) << 4;
  int major = (int)((version >> 12) * 10 + (version >> 8 & 15));
  hipDeviceProp_t properties = {
      .name = "hipsan CPU device",
      .totalGlobalMem = settings()->memory_mb << 20,
      .sharedMemPerBlock = shared_memory_limit(),
      .sharedMemPerBlockOptin = shared_memory_limit(),
      .sharedMemPerMultiprocessor = shared_memory_limit(),
      .maxSharedMemoryPerMultiProcessor = shared_memory_limit(),
      .regsPerBlock = 65536,
      .regsPerMultiprocessor = 65536,
      .warpSize = major >= 10 ? 32 : 64,
      .memPitch = INT_MAX,
      .maxThreadsPerBlock = MAX_BLOCK_ITEMS,
      .maxThreadsDim = {MAX_BLOCK_ITEMS, MAX_BLOCK_ITEMS, MAX_BLOCK_ITEMS},
      .maxGridSize = {INT_MAX, 65536, 65536},
      .clockRate = 1000000,
      .clockInstructionRate = 1000000,
      .totalConstMem = INT_MAX,
      .major = major,
      .minor = (int)(version >> 4 & 15),
      .textureAlignment = 256,
      .texturePitchAlignment = 256,
      .deviceOverlap = 1,
      .multiProcessorCount = COMPUTE_UNITS,
      .canMapHostMemory = 1,
      .concurrentKernels = 1,
      .pciBusID = id + 1,
      .asyncEngineCount = 1,
      .unifiedAddressing = 1,
      .memoryClockRate = 1000000,
      .memoryBusWidth = 128,
      .l2CacheSize = 4 << 20,
      .maxThreadsPerMultiProcessor = ITEMS_PER_COMPUTE_UNIT,
      .maxBlocksPerMultiProcessor = ITEMS_PER_COMPUTE_UNIT / MAX_WAVE_LANES,
      .streamPrioritiesSupported = 1,
      .managedMemory = 1,
      .concurrentManagedAccess = 1,
      .hostNativeAtomicSupported = 1,
      .canUseHostPointerForRegisteredMem = 1,
      .hostRegisterSupported = 1,
      .cooperativeLaunch = 1,
      .cooperativeMultiDeviceLaunch = 1,
      .memoryPoolsSupported = 1,
      .arch = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 1, 0, 0, 1, 0}};
  snprintf(properties.gcnArchName, sizeof properties.gcnArchName, "%s",
           device_arch());
  snprintf(properties.uuid.bytes, sizeof properties.uuid.bytes, "hipsan-cpu-%d",
           (uint8_t)id);
  return properties;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int id) {
  API_CALL;
  VALID(properties);
  REQUIRE(is_device(id), hipErrorInvalidDevice);
  ANSWER(properties, describe(id));
}

// The attributes that are not zero.
#define ATTRIBUTES(X)                                                          \
  X(AsyncEngineCount, p->asyncEngineCount)                                     \
  X(CanMapHostMemory, p->canMapHostMemory)                                     \
  X(CanUseHostPointerForRegisteredMem, p->canUseHostPointerForRegisteredMem)   \
  X(CanUseStreamWaitValue, 1)                                                  \
  X(ClockInstructionRate, p->clockInstructionRate)                             \
  X(ClockRate, p->clockRate)                                                   \
  X(ComputeCapabilityMajor, p->major)                                          \
  X(ComputeCapabilityMinor, p->minor)                                          \
  X(ConcurrentKernels, p->concurrentKernels)                                   \
  X(ConcurrentManagedAccess, p->concurrentManagedAccess)                       \
  X(CooperativeLaunch, p->cooperativeLaunch)                                   \
  X(CooperativeMultiDeviceLaunch, p->cooperativeMultiDeviceLaunch)             \
  X(DeviceOverlap, p->deviceOverlap)                                           \
  X(FineGrainSupport, 1)                                                       \
  X(HostNativeAtomicSupported, p->hostNativeAtomicSupported)                   \
  X(HostRegisterSupported, p->hostRegisterSupported)                           \
  X(L2CacheSize, p->l2CacheSize)                                               \
  X(ManagedMemory, p->managedMemory)                                           \
  X(MaxBlockDimX, p->maxThreadsDim[0])                                         \
  X(MaxBlockDimY, p->maxThreadsDim[1])                                         \
  X(MaxBlockDimZ, p->maxThreadsDim[2])                                         \
  X(MaxBlocksPerMultiProcessor, p->maxBlocksPerMultiProcessor)                 \
  X(MaxGridDimX, p->maxGridSize[0])                                            \
  X(MaxGridDimY, p->maxGridSize[1])                                            \
  X(MaxGridDimZ, p->maxGridSize[2])                                            \
  X(MaxPitch, p->memPitch)                                                     \
  X(MaxRegistersPerBlock, p->regsPerBlock)                                     \
  X(MaxRegistersPerMultiprocessor, p->regsPerMultiprocessor)                   \
  X(MaxSharedMemoryPerBlock, p->sharedMemPerBlock)                             \
  X(MaxSharedMemoryPerMultiprocessor, p->maxSharedMemoryPerMultiProcessor)     \
  X(MaxThreadsDim, p->maxThreadsDim[0])                                        \
  X(MaxThreadsPerBlock, p->maxThreadsPerBlock)                                 \
  X(MaxThreadsPerMultiProcessor, p->maxThreadsPerMultiProcessor)               \
  X(MemoryBusWidth, p->memoryBusWidth)                                         \
  X(MemoryClockRate, p->memoryClockRate)                                       \
  X(MemoryPoolsSupported, p->memoryPoolsSupported)                             \
  X(MultiprocessorCount, p->multiProcessorCount)                               \
  X(PciBusId, p->pciBusID)                                                     \
  X(PhysicalMultiProcessorCount, p->multiProcessorCount)                       \
  X(SharedMemPerBlockOptin, p->sharedMemPerBlockOptin)                         \
  X(SharedMemPerMultiprocessor, p->sharedMemPerMultiprocessor)                 \
  X(StreamPrioritiesSupported, p->streamPrioritiesSupported)                   \
  X(TextureAlignment, p->textureAlignment)                                     \
  X(TexturePitchAlignment, p->texturePitchAlignment)                           \
  X(TotalConstantMemory, p->totalConstMem)                                     \
  X(TotalGlobalMem, p->totalGlobalMem < INT_MAX ? p->totalGlobalMem : INT_MAX) \
  X(UnifiedAddressing, p->unifiedAddressing)                                   \
  X(VirtualMemoryManagementSupported, 1)                                       \
  X(WallClockRate, 100000)                                                     \
  X(WarpSize, p->warpSize)

static int attribute_value(const hipDeviceProp_t *p,
                           hipDeviceAttribute_t name) {
#define RETURN_IF_NAMED(suffix, value)                                         \
  if (name == hipDeviceAttribute##suffix)                                      \
    return (int)(value);
  ATTRIBUTES(RETURN_IF_NAMED)
  return 0;
}

hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t name,
                                 int id) {
  hipDeviceProp_t properties;
  TRY(hipGetDeviceProperties(&properties, id));
  VALID(name <= hipDeviceAttributeMemoryPoolsSupported + 3 ||
        (name >= hipDeviceAttributeAmdSpecificBegin &&
         name <= hipDeviceAttributeWallClockRate));
  ANSWER(value, attribute_value(&properties, name));
}

hipError_t hipDeviceComputeCapability(int *major, int *minor, hipDevice_t id) {
  return hipDeviceGetAttribute(major, hipDeviceAttributeComputeCapabilityMajor,
                               id)
             ?: hipDeviceGetAttribute(
                    minor, hipDeviceAttributeComputeCapabilityMinor, id);
}

hipError_t hipDeviceGetName(char *name, int length, hipDevice_t id) {
  hipDeviceProp_t properties;
  TRY(hipGetDeviceProperties(&properties, id));
  VALID(name && length > 0);
  snprintf(name, length, "%s", properties.name);
  return hipSuccess;
}

hipError_t hipDeviceGetUuid(hipUUID *uuid, hipDevice_t id) {
  hipDeviceProp_t properties;
  TRY(hipGetDeviceProperties(&properties, id));
  ANSWER(uuid, properties.uuid);
}

hipError_t hipDeviceTotalMem(size_t *bytes, hipDevice_t id) {
  hipDeviceProp_t properties;
  TRY(hipGetDeviceProperties(&properties, id));
  ANSWER(bytes, properties.totalGlobalMem);
}

hipError_t hipDeviceGetPCIBusId(char *text, int length, int id) {
  hipDeviceProp_t properties;
  TRY(hipGetDeviceProperties(&properties, id));
  VALID(text && length > 0);
  VALID(snprintf(text, length, "0000:%02x:00.0", properties.pciBusID) < length);
  return hipSuccess;
}

hipError_t hipDeviceGetByPCIBusId(int *id, const char *text) {
  API_CALL;
  VALID(text && strchr(text, ':'));
  int found = (int)strtol(strchr(text, ':') + 1, NULL, 16) - 1;
  VALID(is_device(found));
  ANSWER(id, found);
}

// The one texture call that has no error code to give.
EXPORT hipChannelFormatDesc hipCreateChannelDesc(
    int x, int y, int z, int w, enum hipChannelFormatKind kind) {
  return (hipChannelFormatDesc){x, y, z, w, kind};
}
