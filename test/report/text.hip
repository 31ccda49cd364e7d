// The form of a report: frames, source line, objects, hints and colour.
// RUN: %cc -O2 %s -o %t
#include "test.h"

__device__ void store(float *values, long index) {
  values[index] = 1;
  // FORM:      =={{[0-9]+}}==ERROR: AddressSanitizer: out-of-bounds on device address 0x[[#%x,AT:]]
  // FORM-NEXT: WRITE of size 4 in kernel fill(float*), block (3,0,0) thread (4,0,0){{$}}
  // FORM-NEXT: {{^}}    #0 in store(float*, long) {{.*}}text.hip:[[@LINE-3]]:17
  // FORM-NEXT: {{^}}    #1 in fill(float*) {{.*}}text.hip:[[@LINE+5]]:3
  // FORM-NEXT: {{^ *}}[[@LINE-5]] |   values[index] = 1;
  // FORM-NEXT: {{^ *}} |                 ^
}
__global__ void fill(float *values) {
  store(values, blockIdx.x == 3 && threadIdx.x == 4 ? 100 : threadIdx.x);
}

__global__ void fill_each(float *values, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count)
    values[i] = 1;
}

__global__ void store_before(float *values, unsigned index) {
  values[index - 1] = 1;
}

__global__ void store_in_row(float *values, int row, int width) {
  values[(int)((unsigned)row * width)] = 1;
}

__global__ void store_vector(float4 *values) { values[threadIdx.x] = {}; }

__global__ void add(float *values) { atomicAdd(values + 100, 1.0f); }

__device__ int counters[8];

__global__ void variables(float *values, int index) {
  __shared__ float tile[8];
  float window[8] = {};
  tile[index] = 1;
  window[index] = 1;
  counters[index] = 1;
  __syncthreads();
  *values = tile[threadIdx.x] + window[threadIdx.x];
}

__global__ void stage(float *values) {
  extern __shared__ float staged[];
  staged[threadIdx.x] = 1;
  __syncthreads();
  *values = staged[0];
}

int main(int argc, char **argv) {
  float *values;
  OK(hipMalloc(&values, 400));
  // FORM-EMPTY:
  // FORM-NEXT: 0x[[#AT]] is 0 bytes after a 400-byte device allocation [0x[[#AT-400]],0x[[#AT]]), kernel argument 1
  // FORM-NEXT: allocated here:
  // FORM-NEXT: #0 in main {{.*}}text.hip:[[@LINE-4]]:
  if (SCENARIO("form"))
    fill<<<4, 32>>>(values);
  // FORM-NEXT: launched here, with grid (4,1,1) and block (32,1,1):
  // FORM-NEXT: #0 in main {{.*}}text.hip:[[@LINE-2]]:
  // FORM-NEXT: HINT: in elements of 4 bytes, this is index 100 of 100
  // FORM-EMPTY:
  // FORM-NEXT: SUMMARY: AddressSanitizer: out-of-bounds {{.*}}text.hip:6:17 in store(float*, long)
  // RUN: not %run %t form 2>&1 | FileCheck %s --check-prefix=FORM --strict-whitespace

  // At -O0 the stub and HIP's templates are frames of their own.
  // RUN: %cc -O0 %s -o %t.0
  // RUN: not %run %t.0 form 2>&1 | FileCheck %s --check-prefix=FORM --strict-whitespace

  // RUN: %cc -O0 -g0 %s -o %t.bare
  // RUN: not %run %t.bare form 2>&1 | FileCheck %s --check-prefix=BARE
  // BARE:      WRITE of size 4 in kernel fill(float*)
  // BARE:      0 bytes after a 400-byte device allocation
  // BARE-NEXT: allocated here:
  // BARE:      #{{[0-2]}} in main ({{.*}}.bare+0x

  // RUN: env HIPSAN_OPTIONS=color=always not %run %t form 2>&1 | cat -v | FileCheck %s --check-prefix=COLOR
  // RUN: env TERM=xterm not script -qec '%run %t form' /dev/null | cat -v | FileCheck %s --check-prefix=COLOR
  // RUN: env TERM=xterm NO_COLOR=1 not script -qec '%run %t form' /dev/null | cat -v | FileCheck %s --check-prefix=PLAIN
  // COLOR: {{\^\[\[}}1;31m=={{.*}}ERROR
  // PLAIN: {{^==.*}}ERROR

  // RUN: not %run %t elements 2>&1 | FileCheck %s --check-prefix=ELEMENTS
  // RUN: not %run %t copy 2>&1 | FileCheck %s --check-prefix=ELEMENTS
  // ELEMENTS: HINT: the size, 400, may have been given in elements; that many of 4 bytes need 1600
  if (SCENARIO("elements"))
    fill_each<<<4, 128>>>(values, 400);
  static float host[400];
  if (SCENARIO("copy"))
    (void)hipMemcpy(values, host, sizeof host, hipMemcpyHostToDevice);

  // RUN: not %run %t unsigned 2>&1 | FileCheck %s --check-prefix=UNSIGNED
  // UNSIGNED: HINT: offset 4294967295 is -1 wrapped around in 32-bit unsigned arithmetic
  if (SCENARIO("unsigned"))
    store_before<<<1, 1>>>(values, 0);

  // RUN: not %run %t signed 2>&1 | FileCheck %s --check-prefix=SIGNED
  // SIGNED: HINT: offset -1794967296 may be 2500000000 wrapped around in a 32-bit int
  if (SCENARIO("signed"))
    store_in_row<<<1, 1>>>(values, 50000, 50000);

  // RUN: not %run %t tail 2>&1 | FileCheck %s --check-prefix=TAIL
  // TAIL: is 32 bytes inside a 40-byte device allocation
  // TAIL: the access ends 8 bytes after it
  // TAIL: HINT: the size is not a multiple of 16, so the last 8 bytes need narrower accesses
  if (SCENARIO("tail")) {
    OK(hipMalloc(&values, 40));
    store_vector<<<1, 3>>>((float4 *)values);
  }

  // The summary names the user's line, not the one in HIP's header.
  // RUN: not %run %t header 2>&1 | FileCheck %s --check-prefix=HEADER
  // HEADER: atomic WRITE of size 4
  // HEADER: SUMMARY: AddressSanitizer: out-of-bounds {{.*}}text.hip:{{[0-9:]+}} in add(float*)
  if (SCENARIO("header"))
    add<<<1, 1>>>(values);

  // All the sites of a launch are printed before the program is halted. Optimized NVIDIA code has no names for locals.
  // RUN: not %run %t variables 2>&1 | FileCheck %s --check-prefix=VARIABLES -DWINDOW=%if amdgcn %{" 'window'"%} %else %{" "%}
  // VARIABLES-DAG: 0 bytes after a 32-byte shared variable 'tile'
  // VARIABLES-DAG: 0 bytes after a 32-byte private variable[[WINDOW]]
  // VARIABLES-DAG: 0 bytes after a 32-byte global variable 'counters'
  if (SCENARIO("variables"))
    variables<<<1, 1>>>(values, 8);

  // RUN: not %run %t stage 2>&1 | FileCheck %s --check-prefix=STAGE
  // STAGE: HINT: the launch asks for no dynamic shared memory
  if (SCENARIO("stage"))
    stage<<<1, 32>>>(values);

  // RUN: %run %t 2>&1 | count 0
  OK(hipDeviceSynchronize());
}
