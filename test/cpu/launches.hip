// Modules, the forms of launch and their limits, and the choice of target.
// RUN: %cc_plain -O1 --cuda-device-only --offload-compress %s -o %t.bundle
// RUN: %cc_plain -O1 --offload-arch=gfx1100 %s -o %t
// RUN: env HIPSAN_CPU_ARCH=gfx942 HIPSAN_CPU_DEVICES=2 %run_bare %t all %t.bundle | FileCheck %s --check-prefix=CDNA
// CDNA: gfx942 9.4, waves of 64 and 64
// RUN: env HIPSAN_CPU_ARCH=' GFX1100' %run_bare %t | FileCheck %s --check-prefix=RDNA
// RDNA: gfx1100 11.0, waves of 32 and 32
// RUN: env HIPSAN_CPU_ARCH=gfx90a not %run_bare %t 2>&1 | FileCheck %s --check-prefix=ABSENT
// ABSENT: a module has no code for gfx90a
#include "Inputs/managed.h"

#include <hip/hip_cooperative_groups.h>
#include <hip/hip_ext.h>

struct alignas(32) Wide {
  int value;
};

__device__ int bias = 100;

extern "C" __global__ void sum(char narrow, Wide wide, int *out, short last) {
  atomicAdd(out, narrow + wide.value + last + bias);
}

__global__ __launch_bounds__(128) void bounded(int *out) {
  __shared__ int values[1000];
  values[threadIdx.x] = warpSize;
  __syncthreads();
  *out = values[0];
}

__global__ void across_devices(int *values) {
  auto grids = cooperative_groups::this_multi_grid();
  atomicAdd(&values[0], 1);
  grids.sync();
  atomicAdd(&values[1], values[0]);
}

static void modules(const char *path) {
  hipModule_t module;
  hipFunction_t function;
  void *variable;
  size_t bytes;
  EXPECT(hipModuleLoad(&module, "absent") == hipErrorFileNotFound);
  EXPECT(hipModuleLoad(&module, __FILE__) == hipErrorInvalidImage);
  OK(hipModuleLoad(&module, path));
  EXPECT(hipModuleGetFunction(&function, module, "absent") == hipErrorNotFound);
  OK(hipModuleGetFunction(&function, module, "sum"));
  OK(hipModuleGetGlobal(&variable, &bytes, module, "bias"));
  OK(hipMemsetD32(variable, 1000, bytes / 4));

  struct {
    char narrow;
    Wide wide;
    int *out;
    short last;
  } packed = {1, {20}, managed<int>(), 300};
  void *parameters[] = {&packed.narrow, &packed.wide, &packed.out, &packed.last};
  bytes = sizeof packed;
  void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &packed, HIP_LAUNCH_PARAM_BUFFER_SIZE, &bytes, HIP_LAUNCH_PARAM_END};
  OK(hipModuleLaunchKernel(function, 2, 1, 1, 1, 1, 1, 0, nullptr, parameters, nullptr));
  OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 3, 1, 0, nullptr, nullptr, extra));
  // 70 by 3 work-items, which is no multiple of the block.
  OK(hipExtModuleLaunchKernel(function, 70, 3, 1, 64, 2, 1, 0, nullptr, parameters, nullptr, nullptr, nullptr, 0));
  OK(hipModuleUnload(module));
  EXPECT(*packed.out == 1321 * (2 + 3 + 210));
}

static hipError_t try_launch(dim3 grid, dim3 block, size_t shared) {
  bounded<<<grid, block, shared>>>(managed<int>());
  return hipGetLastError();
}

static void limits() {
  OK(try_launch(1, 128, 65536 - 4000));
  EXPECT(try_launch(1, 128, 65536 - 3999) == hipErrorInvalidValue);
  EXPECT(try_launch(0, 1, 0) == hipErrorInvalidConfiguration);
  EXPECT(try_launch(1, dim3(32, 33), 0) == hipErrorInvalidValue);
  EXPECT(try_launch(1u << 26, 64, 0) == hipErrorInvalidConfiguration);
  EXPECT(try_launch(1, 129, 0) == hipErrorLaunchFailure);

  hipFuncAttributes attributes;
  int blocks, units, *out = managed<int>();
  void *parameters[] = {&out};
  OK(hipFuncGetAttributes(&attributes, (void *)bounded));
  EXPECT(attributes.maxThreadsPerBlock == 128 && attributes.sharedSizeBytes == 4000);
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 128, 28000));
  OK(hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0));
  EXPECT(blocks == 2);
  OK(hipLaunchCooperativeKernel(bounded, 2 * units, 128, parameters, 28000, nullptr));
  EXPECT(hipLaunchCooperativeKernel(bounded, 2 * units + 1, 128, parameters, 28000, nullptr) == hipErrorCooperativeLaunchTooLarge);
}

static void two_devices() {
  int *values = managed<int>(2);
  void *parameters[] = {&values};
  hipLaunchParams parts[2];
  for (int device : {1, 0}) {
    parts[device] = {(void *)across_devices, 2, 5, parameters, 0, nullptr};
    OK(hipSetDevice(device));
    OK(hipStreamCreate(&parts[device].stream));
  }
  OK(hipLaunchCooperativeKernelMultiDevice(parts, 2, 0));
  FINISH();
  EXPECT(values[1] == 20 * 20);
}

int main(int argc, char **argv) {
  hipDeviceProp_t device;
  int *lanes = managed<int>();
  OK(hipGetDeviceProperties(&device, 0));
  bounded<<<1, 1>>>(lanes);
  FINISH();
  printf("%s %d.%d, waves of %d and %d\n", device.gcnArchName, device.major, device.minor, device.warpSize, *lanes);
  if (SCENARIO("all")) {
    modules(argv[2]);
    limits();
    two_devices();
  }
}
