// Every way to launch a kernel.
#include "platform/types.h"
#include "runtime/stats.h"

#include <stdlib.h>

// Evaluates to the status of `real_call`, which is given `chosen`: the function
// and the arguments to pass on. The rest are LaunchOptions.
#define LAUNCH(program_call, real_call, ...)                                   \
  ({                                                                           \
    Launch launch;                                                             \
    launch_begin(&launch, &program_call,                                       \
                 &(LaunchOptions){.api = entry->name,                          \
                                  .stream = entry_stream(entry, stream),       \
                                  __VA_ARGS__});                               \
    const KernelCall chosen = launch.call;                                     \
    Status status = real_call;                                                 \
    launch_end(&launch, status);                                               \
    status;                                                                    \
  })

INTERCEPT(launch,
          (hipLaunchKernel, hipLaunchKernel_spt, cudaLaunchKernel,
           cudaLaunchKernel_ptsz, __cudaLaunchKernel, __cudaLaunchKernel_ptsz),
          (const void *, function), (Dim3, grid), (Dim3, block),
          (void **, arguments), (size_t, shared_bytes), (void *, stream)) {
  KernelCall call = {{function, false}, grid,      block,
                     shared_bytes,      arguments, NULL};
  return LAUNCH(call, real(chosen.function.address, grid, block,
                           chosen.arguments, shared_bytes, stream));
}

// HIP counts the shared memory in 32 bits here, and CUDA in 64.
INTERCEPT(launch_hip_cooperative,
          (hipLaunchCooperativeKernel, hipLaunchCooperativeKernel_spt),
          (const void *, function), (Dim3, grid), (Dim3, block),
          (void **, arguments), (unsigned, shared_bytes), (void *, stream)) {
  KernelCall call = {{function, false}, grid,      block,
                     shared_bytes,      arguments, NULL};
  return LAUNCH(call,
                real(chosen.function.address, grid, block, chosen.arguments,
                     shared_bytes, stream),
                .is_cooperative = true);
}

INTERCEPT(launch_cuda_cooperative,
          (cudaLaunchCooperativeKernel, cudaLaunchCooperativeKernel_ptsz),
          (const void *, function), (Dim3, grid), (Dim3, block),
          (void **, arguments), (size_t, shared_bytes), (void *, stream)) {
  KernelCall call = {{function, false}, grid,      block,
                     shared_bytes,      arguments, NULL};
  return LAUNCH(call,
                real(chosen.function.address, grid, block, chosen.arguments,
                     shared_bytes, stream),
                .is_cooperative = true);
}

INTERCEPT(launch_with_events, (hipExtLaunchKernel), (const void *, function),
          (Dim3, grid), (Dim3, block), (void **, arguments),
          (size_t, shared_bytes), (void *, stream), (void *, start),
          (void *, stop), (int, options)) {
  KernelCall call = {{function, false}, grid,      block,
                     shared_bytes,      arguments, NULL};
  return LAUNCH(call,
                real(chosen.function.address, grid, block, chosen.arguments,
                     shared_bytes, stream, start, stop, options));
}

static bool is_cooperative(const LaunchConfig *config) {
  for (unsigned index = 0;
       config->attributes && index < config->attribute_count; ++index)
    if (config->attributes[index].id == LAUNCH_ATTRIBUTE_COOPERATIVE)
      return config->attributes[index].value;
  return false;
}

INTERCEPT(launch_configured,
          (hipLaunchKernelExC, cudaLaunchKernelExC, cudaLaunchKernelExC_ptsz),
          (const LaunchConfig *, config), (const void *, function),
          (void **, arguments)) {
  if (!config)
    return real(config, function, arguments);
  void *stream = config->stream;
  KernelCall call = {{function, false},    config->grid, config->block,
                     config->shared_bytes, arguments,    NULL};
  return LAUNCH(call, real(config, chosen.function.address, chosen.arguments),
                .is_cooperative = is_cooperative(config));
}

INTERCEPT(launch_module_configured,
          (hipDrvLaunchKernelEx, cuLaunchKernelEx, cuLaunchKernelEx_ptsz),
          (const LaunchConfig *, config), (const void *, function),
          (void **, arguments), (void **, extra)) {
  if (!config)
    return real(config, function, arguments, extra);
  void *stream = config->stream;
  KernelCall call = {{function, true}, config->grid,
                     config->block,    config->driver_shared_bytes,
                     arguments,        extra};
  return LAUNCH(
      call,
      real(config, chosen.function.address, chosen.arguments, chosen.extra),
      .is_cooperative = is_cooperative(config));
}

#define SHAPE_PARAMETERS                                                       \
  (unsigned, x), (unsigned, y), (unsigned, z), (unsigned, block_x),            \
      (unsigned, block_y), (unsigned, block_z)
#define SHAPE x, y, z, block_x, block_y, block_z
#define MODULE_CALL(grid, extra)                                               \
  (KernelCall) {                                                               \
    {function, true}, grid, {block_x, block_y, block_z}, shared_bytes,         \
        arguments, extra                                                       \
  }

INTERCEPT(launch_module,
          (hipModuleLaunchKernel, cuLaunchKernel, cuLaunchKernel_ptsz),
          (const void *, function), SHAPE_PARAMETERS, (unsigned, shared_bytes),
          (void *, stream), (void **, arguments), (void **, extra)) {
  Dim3 grid = {x, y, z};
  KernelCall call = MODULE_CALL(grid, extra);
  return LAUNCH(call, real(chosen.function.address, SHAPE, shared_bytes, stream,
                           chosen.arguments, chosen.extra));
}

INTERCEPT(launch_module_cooperative,
          (hipModuleLaunchCooperativeKernel, cuLaunchCooperativeKernel,
           cuLaunchCooperativeKernel_ptsz),
          (const void *, function), SHAPE_PARAMETERS, (unsigned, shared_bytes),
          (void *, stream), (void **, arguments)) {
  Dim3 grid = {x, y, z};
  KernelCall call = MODULE_CALL(grid, NULL);
  return LAUNCH(call,
                real(chosen.function.address, SHAPE, shared_bytes, stream,
                     chosen.arguments),
                .is_cooperative = true);
}

static uint32_t blocks_for(uint32_t threads, uint32_t block) {
  return block ? howmany((uint64_t)threads, block) : 0;
}

// These count the grid in threads. The Hcc names lack the last parameter, which
// they ignore; old headers give both C++ linkage.
INTERCEPT(
    launch_module_by_threads,
    (hipExtModuleLaunchKernel, hipHccModuleLaunchKernel,
     _Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j,
     _Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_),
    (const void *, function), SHAPE_PARAMETERS, (size_t, shared_bytes),
    (void *, stream), (void **, arguments), (void **, extra), (void *, start),
    (void *, stop), (unsigned, options)) {
  Dim3 grid = {blocks_for(x, block_x), blocks_for(y, block_y),
               blocks_for(z, block_z)};
  KernelCall call = MODULE_CALL(grid, extra);
  return LAUNCH(call,
                real(chosen.function.address, SHAPE, shared_bytes, stream,
                     chosen.arguments, chosen.extra, start, stop, options),
                .has_partial_blocks = grid.x * block_x != x ||
                                      grid.y * block_y != y ||
                                      grid.z * block_z != z);
}

// `Item` is DeviceLaunch or DeviceModuleLaunch.
#define MULTI_DEVICE(body, Item, is_handle, names)                             \
  INTERCEPT(body, names, (Item *, list), (int, count), (unsigned, options)) {  \
    if (!list || count <= 0 || count > platform_device_count())                \
      return real(list, count, options);                                       \
    Item *items = duplicate(list, count * sizeof *list);                       \
    Launch *launches = NEW(Launch, count);                                     \
    for (int index = 0; index < count; ++index) {                              \
      Item *item = &items[index];                                              \
      launch_begin(&launches[index],                                           \
                   &(KernelCall){{item->function, is_handle},                  \
                                 item->grid,                                   \
                                 item->block,                                  \
                                 item->shared_bytes,                           \
                                 item->arguments,                              \
                                 NULL},                                        \
                   &(LaunchOptions){.api = entry->name,                        \
                                    .stream = item->stream,                    \
                                    .must_be_checked = true});                 \
      item->function = launches[index].call.function.address;                  \
      item->arguments = launches[index].call.arguments;                        \
    }                                                                          \
    Status status = real(items, count, options);                               \
    for (int index = 0; index < count; ++index)                                \
      launch_end(&launches[index], status);                                    \
    free(launches);                                                            \
    free(items);                                                               \
    return status;                                                             \
  }
MULTI_DEVICE(launch_on_devices, DeviceLaunch, false,
             (hipLaunchCooperativeKernelMultiDevice,
              hipExtLaunchMultiKernelMultiDevice))
MULTI_DEVICE(launch_module_on_devices, DeviceModuleLaunch, true,
             (hipModuleLaunchCooperativeKernelMultiDevice))

static void announce_unchecked(const Entry *entry, uint64_t launches) {
  NOTICE_ONCE("kernels that are launched by %s run unchecked", entry->name);
  while (launches--)
    stats_count(NULL);
}

// Only -fno-hip-new-launch-api makes the compiler use this.
INTERCEPT(launch_by_pointer, (hipLaunchByPtr), (const void *, function)) {
  announce_unchecked(entry, 1);
  return real(function);
}

// CUDA 12 does not tell a stream's device, and CUDA 13 has dropped this.
INTERCEPT(launch_on_cuda_devices, (cudaLaunchCooperativeKernelMultiDevice),
          (DeviceLaunch *, list), (unsigned, count), (unsigned, options)) {
  announce_unchecked(entry, count);
  return real(list, count, options);
}
