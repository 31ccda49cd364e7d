// The original kernel compiles to the same instructions as in a plain build.
// REQUIRES: compiler
// DEFINE: %{compile} = hipsan-cc -O2 --offload-arch=gfx942 --offload-device-only --no-gpu-bundle-output -c %s
// DEFINE: %{print} = llvm-objdump --disassemble-symbols=blocked --no-leading-addr --no-show-raw-insn
// RUN: %{compile} -o %t.co && %{print} %t.co | sed '/s_nop/d; s|//.*||' > %t.plain
// RUN: %{compile} -fsanitize=address -o %t.co && %{print} %t.co | sed '/s_nop/d; s|//.*||' > %t.checked
// RUN: FileCheck %s < %t.plain
// RUN: diff %t.plain %t.checked
// CHECK: s_barrier
#include <hip/hip_runtime.h>

extern "C" __global__ void blocked(float *out, const float *in, int n) {
  __shared__ float tile[256];
  float sums[4] = {};
  for (int start = 0; start < n; start += 256) {
    tile[threadIdx.x] = in[start + threadIdx.x];
    __syncthreads();
    for (int k = 0; k < 4; ++k)
      sums[k] += tile[threadIdx.x / 4 * 4 + k];
    __syncthreads();
  }
  for (int k = 0; k < 4; ++k)
    out[(blockIdx.x * blockDim.x + threadIdx.x) * 4 + k] = sums[k];
}
