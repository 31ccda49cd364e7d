// Scenarios whose kernels take an array of 16 numbers and one value.
#ifndef HIPSAN_TEST_DEVICE_H
#define HIPSAN_TEST_DEVICE_H

#include "../runtime/scenario.h"

const int kCount = 16;

// The array holds 0 to 15. Returns its first element afterwards.
inline int launch(void (*kernel)(int *, int), int threads, int value, size_t shared_bytes = 0) {
  int host[kCount], *data = (int *)allocate(sizeof host);
  for (int i = 0; i < kCount; ++i)
    host[i] = i;
  OK(hipMemcpy(data, host, sizeof host, hipMemcpyHostToDevice));
  void *arguments[] = {&data, &value};
  OK(hipLaunchKernel((void *)kernel, dim3(1), dim3(threads), arguments, shared_bytes, 0));
  OK(hipMemcpy(host, data, sizeof host, hipMemcpyDeviceToHost));
  OK(hipFree(data));
  return host[0];
}

#endif
