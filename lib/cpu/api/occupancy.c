// A kernel's attributes, and how many of its blocks fit. Registers never limit.
#include "cpu/api/api.h"

int blocks_per_compute_unit(const Kernel *kernel, size_t block_items,
                            size_t dynamic_shared_bytes) {
  size_t blocks =
      ITEMS_PER_COMPUTE_UNIT / align_up(block_items, MAX_WAVE_LANES);
  size_t shared = kernel->resources.shared_bytes + dynamic_shared_bytes;
  if (block_items > MAX_BLOCK_ITEMS || shared < dynamic_shared_bytes)
    return 0;
  if (shared && shared_memory_limit() / shared < blocks)
    blocks = shared_memory_limit() / shared;
  return (int)blocks;
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks,
                                                        const void *function,
                                                        int size,
                                                        size_t shared) {
  API_CALL;
  Kernel *kernel;
  TRY(find_kernel(function, current_device()->id, &kernel));
  VALID(size > 0);
  ANSWER(blocks, blocks_per_compute_unit(kernel, size, shared));
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *blocks, const void *function, int size, size_t shared,
    unsigned flags) {
  VALID(flags <= hipOccupancyDisableCachingOverride);
  return hipOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, size,
                                                      shared);
}

hipError_t hipOccupancyMaxPotentialBlockSize(int *blocks, int *size,
                                             const void *function,
                                             size_t shared, int size_limit) {
  API_CALL;
  Kernel *kernel;
  TRY(find_kernel(function, current_device()->id, &kernel));
  VALID(size);
  *size = (int)kernel->signature->max_block_items;
  if (size_limit > 0 && size_limit < *size)
    *size = size_limit;
  ANSWER(blocks,
         COMPUTE_UNITS * blocks_per_compute_unit(kernel, *size, shared));
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
    int *blocks, hipFunction_t function, int size, size_t shared) {
  return hipOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, size,
                                                      shared);
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *blocks, hipFunction_t function, int size, size_t shared,
    unsigned flags) {
  return hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
      blocks, function, size, shared, flags);
}

hipError_t hipModuleOccupancyMaxPotentialBlockSize(int *blocks, int *size,
                                                   hipFunction_t function,
                                                   size_t shared,
                                                   int size_limit) {
  return hipOccupancyMaxPotentialBlockSize(blocks, size, function, shared,
                                           size_limit);
}

hipError_t hipModuleOccupancyMaxPotentialBlockSizeWithFlags(
    int *blocks, int *size, hipFunction_t function, size_t shared,
    int size_limit, unsigned flags) {
  VALID(flags <= hipOccupancyDisableCachingOverride);
  return hipOccupancyMaxPotentialBlockSize(blocks, size, function, shared,
                                           size_limit);
}

hipError_t hipFuncGetAttributes(hipFuncAttributes *attributes,
                                const void *function) {
  API_CALL;
  Kernel *kernel;
  hipDeviceProp_t device;
  TRY(find_kernel(function, current_device()->id, &kernel));
  TRY(hipGetDeviceProperties(&device, current_device()->id));
  ANSWER(attributes,
         (hipFuncAttributes){
             .binaryVersion = device.major * 10 + device.minor,
             .ptxVersion = device.major * 10 + device.minor,
             .localSizeBytes = kernel->resources.private_bytes,
             .maxDynamicSharedSizeBytes = kernel->max_dynamic_shared_bytes,
             .maxThreadsPerBlock = (int)kernel->signature->max_block_items,
             .numRegs = device.regsPerBlock / ITEMS_PER_COMPUTE_UNIT,
             .preferredShmemCarveout = kernel->carveout,
             .sharedSizeBytes = kernel->resources.shared_bytes});
}

hipError_t hipFuncGetAttribute(int *value, hipFunction_attribute attribute,
                               hipFunction_t function) {
  hipFuncAttributes all;
  REQUIRE(function, hipErrorInvalidHandle);
  VALID(attribute < HIP_FUNC_ATTRIBUTE_MAX);
  TRY(hipFuncGetAttributes(&all, function));
  const int in_enum_order[] = {all.maxThreadsPerBlock,
                               (int)all.sharedSizeBytes,
                               (int)all.constSizeBytes,
                               (int)all.localSizeBytes,
                               all.numRegs,
                               all.ptxVersion,
                               all.binaryVersion,
                               all.cacheModeCA,
                               all.maxDynamicSharedSizeBytes,
                               all.preferredShmemCarveout};
  ANSWER(value, in_enum_order[attribute]);
}

hipError_t hipFuncSetAttribute(const void *function, hipFuncAttribute attribute,
                               int value) {
  API_CALL;
  Kernel *kernel;
  TRY(find_kernel(function, current_device()->id, &kernel));
  if (attribute == hipFuncAttributePreferredSharedMemoryCarveout) {
    VALID(value >= -1 && value <= 100);
    ANSWER(&kernel->carveout, value);
  }
  VALID(attribute == hipFuncAttributeMaxDynamicSharedMemorySize);
  VALID((size_t)value <=
        shared_memory_limit() - kernel->resources.shared_bytes);
  ANSWER(&kernel->max_dynamic_shared_bytes, value);
}

hipError_t hipFuncSetCacheConfig(const void *function, hipFuncCache_t config) {
  REQUIRE(function, hipErrorInvalidDeviceFunction);
  return hipDeviceSetCacheConfig(config);
}

hipError_t hipFuncSetSharedMemConfig(const void *function,
                                     hipSharedMemConfig config) {
  REQUIRE(function, hipErrorInvalidDeviceFunction);
  return hipDeviceSetSharedMemConfig(config);
}
