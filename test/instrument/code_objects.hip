// What the back end makes of checked code, for each family of AMD GPUs.
// REQUIRES: compiler
// DEFINE: %{arch} =
// DEFINE: %{check} = hipsan-cc -fsanitize=address -O2 --offload-arch=%{arch} --offload-device-only --no-gpu-bundle-output -c %s -o %t.co && \
// DEFINE:   llvm-readelf --notes %t.co | FileCheck %s --check-prefix=NOTES --implicit-check-not=xnack+ && \
// DEFINE:   llvm-objdump -d %t.co | FileCheck %s --check-prefix=CODE
// REDEFINE: %{arch} = gfx90a
// RUN: %{check}
// REDEFINE: %{arch} = gfx942
// RUN: %{check}
// REDEFINE: %{arch} = gfx1100
// RUN: %{check}
// REDEFINE: %{arch} = gfx1201
// RUN: %{check}
#include <hip/hip_runtime.h>

// NOTES: .group_segment_fixed_size: 400
// NOTES: .name: narrow{{$}}
// NOTES: .offset: 10
// NOTES-NEXT: .size: 1
// NOTES-NEXT: .value_kind: by_value
// NOTES-NEXT: .name: __asan_launch
// NOTES-NEXT: .offset: 16
// NOTES-NEXT: .size: [[#SIZE:]]
// NOTES-NEXT: .value_kind: by_value
// NOTES-NEXT: .offset: [[#16+SIZE]]
// NOTES-NEXT: .size: 4
// NOTES-NEXT: .value_kind: hidden_block_count_x
// NOTES-NOT: hidden_hostcall_buffer
// NOTES: .group_segment_fixed_size: 400
// NOTES: .name: narrow__asan{{$}}
extern "C" __global__ void narrow(unsigned short *counters, short index, unsigned char add) {
  __shared__ int tile[100];
  tile[threadIdx.x] = add;
  __syncthreads();
  // CODE-LABEL: <narrow>:
  // CODE: global_atomic_cmpswap{{(_b32)?}} v
  // CODE-LABEL: <narrow__asan>:
  // CODE: global_atomic_cmpswap{{(_b32)?}} v
  __atomic_fetch_add(counters + index, tile[blockDim.x - 1], __ATOMIC_RELAXED);
}
