// Launching a kernel on one device.
#include "cpu/api/api.h"

// Over-aligned arguments are aligned relative to the buffer.
#define ARGUMENT_ALIGNMENT 256

static void *allocate_arguments(const Kernel *kernel) {
  size_t bytes =
      align_up(kernel->signature->argument_bytes + 1, ARGUMENT_ALIGNMENT);
  void *buffer = aligned_alloc(ARGUMENT_ALIGNMENT, bytes);
  if (!buffer)
    fatal("the host is out of memory");
  return memset(buffer, 0, bytes);
}

void *copy_arguments(const Kernel *kernel, const void *arguments) {
  return memcpy(allocate_arguments(kernel), arguments,
                kernel->signature->argument_bytes);
}

static hipError_t pack_arguments(const LaunchRequest *request,
                                 const Kernel *kernel, void **packed) {
  const Signature *signature = kernel->signature;
  void **extra = request->extra;
  VALID(!request->parameters || !extra);
  VALID(request->parameters || extra || !signature->argument_count);
  VALID(!extra || (extra[0] == HIP_LAUNCH_PARAM_BUFFER_POINTER &&
                   extra[2] == HIP_LAUNCH_PARAM_BUFFER_SIZE &&
                   extra[4] == HIP_LAUNCH_PARAM_END));
  char *buffer = *packed = allocate_arguments(kernel);
  // HIP ignores the stated size, and reads as much as the kernel takes.
  if (extra && signature->argument_bytes)
    memcpy(buffer, extra[1], signature->argument_bytes);
  for (uint32_t i = 0; !extra && i < signature->argument_count; ++i)
    memcpy(buffer + signature->arguments[i].offset, request->parameters[i],
           signature->arguments[i].bytes);
  return hipSuccess;
}

static hipError_t shape_grid(const LaunchRequest *request, const Kernel *kernel,
                             Grid *grid) {
  const uint32_t blocks[] = {request->blocks.x, request->blocks.y,
                             request->blocks.z};
  const uint32_t size[] = {request->block_size.x, request->block_size.y,
                           request->block_size.z};
  uint64_t block_items = 1;
  for (int axis = 0; axis < 3; ++axis) {
    uint64_t items =
        (uint64_t)blocks[axis] * (request->counts_items ? 1 : size[axis]);
    REQUIRE(items && items <= UINT32_MAX && size[axis],
            hipErrorInvalidConfiguration);
    VALID((block_items *= size[axis]) <= MAX_BLOCK_ITEMS);
    grid->items[axis] = items;
    grid->block_size[axis] = size[axis];
  }
  REQUIRE(block_items <= kernel->signature->max_block_items,
          hipErrorLaunchFailure);
  VALID(request->shared_bytes <=
        shared_memory_limit() - kernel->resources.shared_bytes);
  grid->static_shared_bytes = kernel->resources.shared_bytes;
  grid->dynamic_shared_bytes = request->shared_bytes;
  grid->resident_blocks =
      COMPUTE_UNITS *
      blocks_per_compute_unit(kernel, block_items, request->shared_bytes);
  grid->is_cooperative = request->is_cooperative;
  REQUIRE(!grid->is_cooperative || count_blocks(grid) <= grid->resident_blocks,
          hipErrorCooperativeLaunchTooLarge);
  return hipSuccess;
}

hipError_t make_launch(const LaunchRequest *request, Device *device,
                       Command *command) {
  Launch launch = {request->function, .grid.device = device->id};
  TRY(find_kernel(request->function, device->id, &launch.kernel));
  TRY(shape_grid(request, launch.kernel, &launch.grid));
  TRY(compile_kernel(launch.kernel));
  TRY(pack_arguments(request, launch.kernel, &launch.grid.arguments));
  launch.grid.code = &launch.kernel->code;
  ANSWER(command, (Command){COMMAND_LAUNCH, .launch = launch});
}

static hipError_t launch_between(LaunchRequest request, hipStream_t stream,
                                 hipEvent_t start, hipEvent_t stop) {
  API_CALL;
  TRY(resolve_stream(&stream));
  TRY(stream->device->fault);
  VALID(!start || is_handle(start, HANDLE_EVENT));
  VALID(!stop || is_handle(stop, HANDLE_EVENT));
  Command command;
  TRY(make_launch(&request, stream->device, &command));
  if (start)
    hipEventRecord(start, stream);
  TRY(submit(stream, command));
  return stop ? hipEventRecord(stop, stream) : hipSuccess;
}

static hipError_t launch(LaunchRequest request, hipStream_t stream) {
  return launch_between(request, stream, NULL, NULL);
}

hipError_t hipExtLaunchKernel(const void *function, dim3 blocks, dim3 size,
                              void **parameters, size_t shared,
                              hipStream_t stream, hipEvent_t start,
                              hipEvent_t stop, int flags) {
  (void)flags; // only permits reordering
  return launch_between(
      (LaunchRequest){function, blocks, size, shared, .parameters = parameters},
      stream, start, stop);
}

hipError_t hipLaunchKernel(const void *function, dim3 blocks, dim3 size,
                           void **parameters, size_t shared,
                           hipStream_t stream) {
  return hipExtLaunchKernel(function, blocks, size, parameters, shared, stream,
                            NULL, NULL, 0);
}

hipError_t hipLaunchCooperativeKernel(const void *function, dim3 blocks,
                                      dim3 size, void **parameters,
                                      unsigned shared, hipStream_t stream) {
  return launch((LaunchRequest){function, blocks, size, shared, parameters,
                                .is_cooperative = true},
                stream);
}

#if HIP_VERSION_MAJOR >= 7
// The other attributes are hints.
hipError_t hipLaunchKernelExC(const hipLaunchConfig_t *config,
                              const void *function, void **parameters) {
  REQUIRE(config, hipErrorInvalidConfiguration);
  LaunchRequest request = {function, config->gridDim, config->blockDim,
                           config->dynamicSmemBytes, .parameters = parameters};
  for (unsigned i = 0; i < config->numAttrs; ++i)
    if (config->attrs[i].id == hipLaunchAttributeCooperative)
      request.is_cooperative = config->attrs[i].val.cooperative;
  return launch(request, config->stream);
}
#endif

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned x, unsigned y,
                                 unsigned z, unsigned size_x, unsigned size_y,
                                 unsigned size_z, unsigned shared,
                                 hipStream_t stream, void **parameters,
                                 void **extra) {
  REQUIRE(function, hipErrorInvalidHandle);
  return launch((LaunchRequest){function,
                                {x, y, z},
                                {size_x, size_y, size_z},
                                shared,
                                parameters,
                                .extra = extra},
                stream);
}

hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t function, unsigned x,
                                            unsigned y, unsigned z,
                                            unsigned size_x, unsigned size_y,
                                            unsigned size_z, unsigned shared,
                                            hipStream_t stream,
                                            void **parameters) {
  return hipLaunchCooperativeKernel(function, (dim3){x, y, z},
                                    (dim3){size_x, size_y, size_z}, parameters,
                                    shared, stream);
}

EXPORT hipError_t hipHccModuleLaunchKernel(
    hipFunction_t function, uint32_t x, uint32_t y, uint32_t z, uint32_t size_x,
    uint32_t size_y, uint32_t size_z, size_t shared, hipStream_t stream,
    void **parameters, void **extra, hipEvent_t start, hipEvent_t stop) {
  REQUIRE(function, hipErrorInvalidHandle);
  return launch_between((LaunchRequest){function,
                                        {x, y, z},
                                        {size_x, size_y, size_z},
                                        shared,
                                        parameters,
                                        extra,
                                        .counts_items = true},
                        stream, start, stop);
}

// The Ext call adds flags, which only permit reordering. Both have C++ names
// too.
#define DEFINE_ALIAS(name)                                                     \
  EXPORT __attribute__((alias(                                                 \
      "hipHccModuleLaunchKernel"))) __typeof__(hipHccModuleLaunchKernel) name;
DEFINE_ALIAS(hipExtModuleLaunchKernel)
DEFINE_ALIAS(
    _Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j)
DEFINE_ALIAS(
    _Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_)
