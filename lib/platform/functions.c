// A kernel's attributes go to its copies too, and its occupancy is that of the
// most demanding code that may run.
#include "platform/types.h"
#include "runtime/images.h"

static LoadedKernel *checkable(const void *function) {
  Kernel *kernel = kernel_find(function);
  Device *device = kernel ? device_get(platform_current_device()) : NULL;
  LoadedKernel *loaded = device ? kernel_load(kernel, device) : NULL;
  return loaded && loaded->entry ? loaded : NULL;
}

// Evaluates `call` with `function` set to each copy, and then to the kernel.
#define FOR_KERNEL_AND_COPIES(call)                                            \
  ({                                                                           \
    const void *original = function;                                           \
    LoadedKernel *kernel = checkable(original);                                \
    Status before = platform_last_error();                                     \
    for (HipsanCopy copy = 0; kernel && copy < HIPSAN_COPY_COUNT; ++copy)      \
      if (kernel_has_copy(kernel, copy) &&                                     \
          (function = kernel_copy(kernel, copy, entry->is_driver).address))    \
        call;                                                                  \
    platform_restore_error(before);                                            \
    function = original;                                                       \
    call;                                                                      \
  })

INTERCEPT(set_attribute,
          (hipFuncSetAttribute, cudaFuncSetAttribute, cuFuncSetAttribute),
          (const void *, function), (int, attribute), (int, value)) {
  return FOR_KERNEL_AND_COPIES(real(function, attribute, value));
}

INTERCEPT(set_configuration,
          (hipFuncSetCacheConfig, hipFuncSetSharedMemConfig,
           cudaFuncSetCacheConfig, cudaFuncSetSharedMemConfig,
           cuFuncSetCacheConfig),
          (const void *, function), (int, configuration)) {
  return FOR_KERNEL_AND_COPIES(real(function, configuration));
}

// A cooperative launch that is sized from this answer fits with checks.
static Status limit_blocks(Status status, int *blocks, Function function,
                           int threads, size_t shared_bytes) {
  LoadedKernel *kernel = status ? NULL : checkable(function.address);
  if (!kernel)
    return status;
  HipsanCopy copy = kernel_copy_fits(kernel, HIPSAN_COPY_CHECKED, threads)
                        ? HIPSAN_COPY_CHECKED
                        : HIPSAN_COPY_COMPACT;
  if (!kernel_has_copy(kernel, copy))
    return status;
  Function checked = kernel_copy(kernel, copy, function.is_handle);
  PlatformScope scope = platform_enter(kernel->device->index);
  int checked_blocks = platform_resident_blocks(checked, threads, shared_bytes);
  platform_leave(scope);
  if (checked_blocks)
    *blocks = MIN(*blocks, checked_blocks);
  return status;
}

#define OCCUPANCY(body, is_handle, hip, cuda)                                  \
  INTERCEPT(body,                                                              \
            (hip##MaxActiveBlocksPerMultiprocessor,                            \
             cuda##MaxActiveBlocksPerMultiprocessor),                          \
            (int *, blocks), (const void *, function), (int, threads),         \
            (size_t, shared_bytes)) {                                          \
    return limit_blocks(real(blocks, function, threads, shared_bytes), blocks, \
                        (Function){function, is_handle}, threads,              \
                        shared_bytes);                                         \
  }                                                                            \
  INTERCEPT(body##_with_flags,                                                 \
            (hip##MaxActiveBlocksPerMultiprocessorWithFlags,                   \
             cuda##MaxActiveBlocksPerMultiprocessorWithFlags),                 \
            (int *, blocks), (const void *, function), (int, threads),         \
            (size_t, shared_bytes), (unsigned, options)) {                     \
    return limit_blocks(                                                       \
        real(blocks, function, threads, shared_bytes, options), blocks,        \
        (Function){function, is_handle}, threads, shared_bytes);               \
  }
OCCUPANCY(occupancy, false, hipOccupancy, cudaOccupancy)
OCCUPANCY(module_occupancy, true, hipModuleOccupancy, cuOccupancy)

// CUDA's headers work this out from the calls above.
static Status limit_grid(Status status, int *grid, const int *threads,
                         Function function, size_t shared_bytes) {
  int multiprocessors =
      status || !checkable(function.address)
          ? 0
          : platform_multiprocessors(platform_current_device());
  if (!multiprocessors)
    return status;
  int blocks = howmany(*grid, multiprocessors);
  limit_blocks(status, &blocks, function, *threads, shared_bytes);
  *grid = MIN(*grid, blocks * multiprocessors);
  return status;
}

INTERCEPT(best_block_size, (hipOccupancyMaxPotentialBlockSize), (int *, grid),
          (int *, threads), (const void *, function), (size_t, shared_bytes),
          (int, limit)) {
  return limit_grid(real(grid, threads, function, shared_bytes, limit), grid,
                    threads, (Function){function, false}, shared_bytes);
}

INTERCEPT(module_best_block_size, (hipModuleOccupancyMaxPotentialBlockSize),
          (int *, grid), (int *, threads), (const void *, function),
          (size_t, shared_bytes), (int, limit)) {
  return limit_grid(real(grid, threads, function, shared_bytes, limit), grid,
                    threads, (Function){function, true}, shared_bytes);
}

INTERCEPT(module_best_block_size_with_flags,
          (hipModuleOccupancyMaxPotentialBlockSizeWithFlags), (int *, grid),
          (int *, threads), (const void *, function), (size_t, shared_bytes),
          (int, limit), (unsigned, options)) {
  return limit_grid(real(grid, threads, function, shared_bytes, limit, options),
                    grid, threads, (Function){function, true}, shared_bytes);
}
