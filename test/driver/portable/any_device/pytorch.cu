// A PyTorch extension adds to a half through the 32-bit word around it, which for the last of 15
// elements reaches past the tensor. It is built with the system's CUDA, which PyTorch shares.
// REQUIRES: nvidia-device, pytorch, system-cuda
// RUN: %cc -O2 --cuda-path=/usr/local/cuda -shared -fPIC %s -o %t.so
// RUN: %run_preloaded python3 %inputs/add_one.py %t.so add_one_fixed 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=NOTICE,CLEAN --implicit-check-not=Sanitizer
// RUN: not %run_preloaded python3 %inputs/add_one.py %t.so add_one 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=NOTICE,CHECK --implicit-check-not=SUMMARY
// RUN: %run_bare python3 %inputs/add_one.py %t.so add_one_fixed 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=CACHING,CLEAN --implicit-check-not=Sanitizer
// RUN: not env PYTORCH_NO_CUDA_MEMORY_CACHING=1 %run_bare python3 %inputs/add_one.py %t.so add_one 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=SUMMARY
// NOTICE: caching allocator hides overflows, so it is turned off
// CACHING: caching allocator
// CLEAN: sum 15.0
#include <cuda_fp16.h>

__device__ void add_through_word(__half *values, int i) {
  // CHECK: ERROR: AddressSanitizer: out-of-bounds
  // CHECK: of size 4 in kernel add_words{{.*}} thread (14,0,0)
  // CHECK: pytorch.cu:[[@LINE+1]]
  atomicAdd(reinterpret_cast<__half2 *>(values) + i / 2, __floats2half2_rn(1 - i % 2, i % 2));
}
// CHECK: 30-byte device allocation
// CHECK: SUMMARY

__global__ void add_words(__half *values) { add_through_word(values, threadIdx.x); }

__global__ void add_words_fixed(__half *values, int count) {
  int i = threadIdx.x;
  if ((i | 1) < count)
    add_through_word(values, i);
  else
    values[i] = __hadd(values[i], __float2half(1));
}

extern "C" void add_one(__half *values, int count) { add_words<<<1, count>>>(values); }
extern "C" void add_one_fixed(__half *values, int count) { add_words_fixed<<<1, count>>>(values, count); }
