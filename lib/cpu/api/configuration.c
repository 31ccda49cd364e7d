// How the code that clang emits for <<<>>> hands over a launch's shape.
#include "cpu/api/api.h"

#define MAX_NESTED_CONFIGURATIONS 16
#define MAX_ARGUMENT_BYTES 4096

// A stack, because evaluating a launch's arguments may launch another kernel.
static _Thread_local hipLaunchParams configurations[MAX_NESTED_CONFIGURATIONS];
static _Thread_local unsigned configuration_count;

hipError_t __hipPushCallConfiguration(dim3 blocks, dim3 size, size_t shared,
                                      hipStream_t stream) {
  REQUIRE(configuration_count < MAX_NESTED_CONFIGURATIONS, hipErrorOutOfMemory);
  configurations[configuration_count++] =
      (hipLaunchParams){NULL, blocks, size, NULL, shared, stream};
  return hipSuccess;
}

hipError_t __hipPopCallConfiguration(dim3 *blocks, dim3 *size, size_t *shared,
                                     hipStream_t *stream) {
  REQUIRE(configuration_count, hipErrorMissingConfiguration);
  const hipLaunchParams *top = &configurations[--configuration_count];
  *blocks = top->gridDim;
  *size = top->blockDim;
  *shared = top->sharedMem;
  ANSWER(stream, top->stream);
}

// The three calls of -fno-hip-new-launch-api.
static _Thread_local char arguments[MAX_ARGUMENT_BYTES];

hipError_t hipConfigureCall(dim3 blocks, dim3 size, size_t shared,
                            hipStream_t stream) {
  return __hipPushCallConfiguration(blocks, size, shared, stream);
}

hipError_t hipSetupArgument(const void *value, size_t bytes, size_t offset) {
  VALID(offset <= sizeof arguments && bytes <= sizeof arguments - offset);
  memcpy(arguments + offset, value, bytes);
  return hipSuccess;
}

hipError_t hipLaunchByPtr(const void *function) {
  dim3 blocks, size;
  size_t shared, bytes = sizeof arguments;
  hipStream_t stream;
  TRY(__hipPopCallConfiguration(&blocks, &size, &shared, &stream));
  void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, arguments,
                   HIP_LAUNCH_PARAM_BUFFER_SIZE, &bytes, HIP_LAUNCH_PARAM_END};
  return hipModuleLaunchKernel((hipFunction_t)function, blocks.x, blocks.y,
                               blocks.z, size.x, size.y, size.z, shared, stream,
                               NULL, extra);
}
