// What the API answers is the same with hipsan as without it.
// RUN: %cc_plain -O2 %s -o %t.plain %link_driver && %run_bare %t.plain > %t.expected
// RUN: %cc -O2 %s -o %t %link_driver
// RUN: %run %t 2>&1 | diff %t.expected -
// RUN: env HIPSAN_OPTIONS=remove_checks=0 %run %t 2>&1 | diff %t.expected -
// RUN: env HIPSAN_OPTIONS=report=0 %run %t 2>&1 | diff %t.expected -
// HIP 7 keeps the last error across successful calls, as CUDA does.
// RUN: env HIPSAN_CPU_HIP_MAJOR=7 %run_bare %t.plain > %t.expected
// RUN: env HIPSAN_CPU_HIP_MAJOR=7 HIPSAN_OPTIONS=remove_checks=0 %run %t 2>&1 | diff %t.expected -
#include "test.h"

#define SHOW(value) printf("%s: %ld\n", #value, (long)(value))

__global__ void follow(char *const *table, const char *unused) { **table = 1; }

static void show_range(char *block) {
  hipDeviceptr_t base;
  size_t bytes;
  OK(hipMemGetAddressRange(&base, &bytes, (hipDeviceptr_t)(block + 1)));
  SHOW((char *)base - block);
  SHOW(bytes);
}

static void show_sizes() {
  char *block;
  size_t bytes = 0, pitch;
  OK(hipMalloc((void **)&block, 100));
  show_range(block);
#ifdef __HIP_PLATFORM_AMD__
  OK(hipMemPtrGetInfo(block, &bytes));
  SHOW(bytes);
  OK(hipPointerGetAttribute(&bytes, HIP_POINTER_ATTRIBUTE_RANGE_SIZE, block));
#else
  EXPECT(!cuPointerGetAttribute(&bytes, CU_POINTER_ATTRIBUTE_RANGE_SIZE, (CUdeviceptr)block));
#endif
  SHOW(bytes);
  OK(hipFree(block));
  hipDeviceptr_t base;
  SHOW(hipMemGetAddressRange(&base, &bytes, (hipDeviceptr_t)block));
  SHOW(hipGetLastError());

  OK(hipMallocPitch((void **)&block, &pitch, 100, 7));
  SHOW(pitch);
  show_range(block);
  OK(hipMallocManaged((void **)&block, 100));
  show_range(block);
  SHOW(hipStreamAttachMemAsync(0, (hipDeviceptr_t *)block, 100, hipMemAttachGlobal));
  SHOW(hipMalloc((void **)&block, 0));
  SHOW(block);
}

static void show_pool() {
  hipMemPool_t pool;
  void *kept, *freed;
  uint64_t used;
  OK(hipDeviceGetDefaultMemPool(&pool, 0));
  OK(hipMallocAsync(&kept, 4096, 0));
  OK(hipMallocAsync(&freed, 8192, 0));
  OK(hipFreeAsync(freed, 0));
  OK(hipStreamSynchronize(0));
  OK(hipMemPoolGetAttribute(pool, hipMemPoolAttrUsedMemCurrent, &used));
  SHOW(used);
}

// Each step makes hipsan call the vendor, in ways that may fail.
static void show_last_error(bool has_failed_before) {
  char **table, *block, on_host;
  void *huge;
  auto begin = [&] { (void)(has_failed_before ? hipSetDevice(-1) : hipSuccess); };
  begin();
  OK(hipMalloc((void **)&table, sizeof *table));
  SHOW(hipGetLastError());
  OK(hipMalloc((void **)&block, 1));
  OK(hipMemcpy(table, &block, sizeof block, hipMemcpyHostToDevice));
  begin();
  follow<<<1, 1>>>(table, &on_host);
  SHOW(hipGetLastError());
  begin();
  follow<<<1, 4096>>>(table, &on_host);
  SHOW(hipGetLastError());
  begin();
  OK(hipFree(block));
  SHOW(hipGetLastError());
  begin();
  SHOW(hipMalloc(&huge, size_t(1) << 42));
  SHOW(hipGetLastError());
  SHOW(hipGetLastError());
}

static void show_free_during_capture() {
  hipStream_t stream;
  hipGraph_t graph;
  void *block;
  OK(hipStreamCreate(&stream));
  for (auto mode : {hipStreamCaptureModeRelaxed, hipStreamCaptureModeGlobal}) {
    hipStreamCaptureMode thread_mode = mode;
    OK(hipMalloc(&block, 100));
    OK(hipThreadExchangeStreamCaptureMode(&thread_mode));
    OK(hipStreamBeginCapture(stream, mode));
    SHOW(hipFree(block));
    SHOW(hipStreamEndCapture(stream, &graph));
  }
  SHOW(hipFree(block));
}

int main() {
  show_last_error(true);
  show_last_error(false);
  show_sizes();
  show_pool();
  show_free_during_capture();
}
