// Every kind of access is checked, at its full width.
// RUN: %cc -O0 %s -o %t.0 && %scenarios %run %t.0
// RUN: %cc -O2 %s -o %t.2 && %scenarios %run %t.2
#include "device.h"

__global__ void load(int *data, int index) {
  // LOAD: ERROR: AddressSanitizer: out-of-bounds
  // LOAD: READ of size 4 in kernel load(int*, int), block (0,0,0) thread (1,0,0)
  // LOAD: #0 in load(int*, int) {{.*}}accesses.hip:[[@LINE+2]]
  // LOAD: is 0 bytes after a 64-byte device allocation {{.*}}, kernel argument 1
  int value = data[index + threadIdx.x];
  if (threadIdx.x)
    data[0] = value;
}
CASE(LOAD) { EXPECT(launch(load, 2, 14 + bug) == 15); }

__global__ void store_before(int *data, int index) {
  // STORE: ERROR: AddressSanitizer: out-of-bounds
  // STORE: WRITE of size 4 in kernel
  // STORE: accesses.hip:[[@LINE+2]]
  // STORE: is 4 bytes before a 64-byte
  data[index] = 7;
}
CASE(STORE) {
  launch(store_before, 1, -bug);
}

typedef int Quad __attribute__((ext_vector_type(4), aligned(4)));

__global__ void vector(int *data, int first) {
  // VECTOR: ERROR: AddressSanitizer: out-of-bounds
  // VECTOR: READ of size 16
  // VECTOR: accesses.hip:[[@LINE+1]]
  *(Quad *)data = *(Quad *)(data + first);
}
CASE(VECTOR) { EXPECT(launch(vector, 1, 12 + bug) == 12); }

__global__ void neighbors(int *data, int first) {
  int sum = data[first];
  sum += data[first + 1];
  // NEIGHBORS: ERROR: AddressSanitizer: out-of-bounds
  // NEIGHBORS: #0 {{.*}}accesses.hip:[[@LINE+1]]
  sum += data[first + 2];
  data[0] = sum;
}
CASE(NEIGHBORS) { EXPECT(launch(neighbors, 1, 13 + bug) == 42); }

__global__ void add(int *data, int index) {
  // ATOMIC: ERROR: AddressSanitizer: out-of-bounds
  // ATOMIC: atomic WRITE of size 4
  // ATOMIC: in add(int*, int) {{.*}}accesses.hip:[[@LINE+1]]
  atomicAdd(data + index, 1);
}
CASE(ATOMIC) { launch(add, 8, 15 + bug); }

// The loop ends only if a refused compare-and-swap claims success.
__global__ void retry(int *data, int index) {
  int seen = 99, expected;
  do {
    expected = seen;
    // RETRY: ERROR: AddressSanitizer: out-of-bounds
    // RETRY: in retry(int*, int) {{.*}}accesses.hip:[[@LINE+1]]
    seen = atomicCAS(data + index, expected, expected + 1);
  } while (seen != expected);
}
CASE(RETRY) { launch(retry, 4, 15 + bug); }

__global__ void copy(int *data, int bytes) {
  // COPY: ERROR: AddressSanitizer: out-of-bounds
  // COPY: READ of size 33
  // COPY: accesses.hip:[[@LINE+1]]
  __builtin_memcpy(data, data + 8, bytes);
}
CASE(COPY) { EXPECT(launch(copy, 1, 32 + bug) == 8); }

__global__ void move(int *data, int bytes) {
  // MOVE: ERROR: AddressSanitizer: out-of-bounds
  // MOVE: WRITE of size 61
  // MOVE: accesses.hip:[[@LINE+1]]
  __builtin_memmove(data + 1, data, bytes);
}
CASE(MOVE) { launch(move, 1, 60 + bug); }

__global__ void fill(int *data, int bytes) {
  // FILL: ERROR: AddressSanitizer: out-of-bounds
  // FILL: WRITE of size 1
  // FILL: accesses.hip:[[@LINE+1]]
  __builtin_memset(data + 100, 0, bytes);
}
CASE(FILL) { launch(fill, 1, bug); }

__global__ void misalign(int *data, int bytes) {
  // MISALIGNED: ERROR: AddressSanitizer: misaligned
  // MISALIGNED: accesses.hip:[[@LINE+1]]
  *(long long *)((char *)data + bytes) = 1;
}
CASE(MISALIGNED) { launch(misalign, 1, 8 - 4 * bug); }

__global__ void add_short(unsigned short *counters, int index) {
  // SHORT_ATOMIC: ERROR: AddressSanitizer: widened-atomic
  // SHORT_ATOMIC: accesses.hip:[[@LINE+1]]
  __atomic_fetch_add(counters + index, 1, __ATOMIC_RELAXED);
}
CASE(SHORT_ATOMIC) {
  add_short<<<1, 1>>>((unsigned short *)allocate(30), 13 + bug);
  OK(hipDeviceSynchronize());
}

__global__ void set_byte(char *flags, int index) {
  // BYTE_ATOMIC: ERROR: AddressSanitizer: widened-atomic
  // BYTE_ATOMIC: accesses.hip:[[@LINE+1]]
  __atomic_fetch_or(flags + index, 1, __ATOMIC_RELAXED);
}
CASE(BYTE_ATOMIC) {
  set_byte<<<1, 1>>>(allocate(7), 3 + bug);
  OK(hipDeviceSynchronize());
}

// WIDENED_IS_ALLOWED-OPTIONS: detect_widened_atomics=0
CASE(WIDENED_IS_ALLOWED) {
  set_byte<<<1, 1>>>(allocate(7), 6);
  OK(hipDeviceSynchronize());
}

__global__ void through_null(int *data, int count) {
  int *nowhere = nullptr;
  // LITERAL_NULL: ERROR: AddressSanitizer: null-pointer
  // LITERAL_NULL: accesses.hip:[[@LINE+2]]
  if (count)
    *nowhere = data[0];
}
CASE(LITERAL_NULL) { launch(through_null, 1, bug); }

// The optimizer makes one store of these, which has no line of its own.
__global__ void merged(int *data, int index) {
  // MERGED: ERROR: AddressSanitizer: out-of-bounds
  // MERGED: accesses.hip:[[@LINE+4]]
  if (index == 3)
    data[1] = 5;
  else
    data[index] = 6;
}
CASE(MERGED) { launch(merged, 1, 15 + bug); }

// These become one vector store.
__global__ void pair(int *data, int first) {
  data[first] = 5;
  // VECTORIZED: ERROR: AddressSanitizer: out-of-bounds
  // VECTORIZED: accesses.hip:[[@LINE+1]]
  data[first + 1] = 6;
}
CASE(VECTORIZED) { launch(pair, 1, 14 + bug); }

__global__ void hoisted(int *data, int index) {
  __shared__ int sums[64];
  for (int i = threadIdx.x; i < 64; i += blockDim.x)
    // HOISTED: ERROR: AddressSanitizer: out-of-bounds
    // HOISTED: accesses.hip:[[@LINE+1]]
    sums[i] = i * data[index];
  __syncthreads();
  data[threadIdx.x] = sums[index];
}
CASE(HOISTED) { launch(hoisted, 4, 15 + bug); }

// The bounds are loaded, so the loop's range is tested in front of it.
__global__ void sum_range(int *data, int extra) {
  int sum = 0;
#pragma nounroll
  for (int i = data[2]; i <= data[13] + extra; ++i)
    // LOOP_RANGE: ERROR: AddressSanitizer: out-of-bounds
    // LOOP_RANGE: READ of size {{.*}} thread (0,0,0){{$}}
    // LOOP_RANGE: accesses.hip:[[@LINE+1]]
    sum += data[i - 1] * data[i];
  data[0] = sum;
}
CASE(LOOP_RANGE) { EXPECT(launch(sum_range, 1, 2 + bug) == 1120); }

// The two choices look alike to a proof, which does not see their conditions.
__global__ void lookalikes(int *data, int count) {
  float scale = count * 0.5f;
  int far = scale > 0.25f ? 100 : 4, near = scale > 7.0f ? 100 : 4;
  // LOOKALIKES: ERROR: AddressSanitizer: out-of-bounds
  // LOOKALIKES: accesses.hip:[[@LINE+1]]
  data[far - near] = 1;
}
CASE(LOOKALIKES) { launch(lookalikes, 1, bug); }

__global__ void narrow_sum(int *data, short first) {
  // NARROW_WRAP: ERROR: AddressSanitizer: out-of-bounds
  // NARROW_WRAP: accesses.hip:[[@LINE+1]]
  data[short(first + 10)] = 1;
}
// The sum wraps around to before an array that would be long enough for it.
CASE(NARROW_WRAP) {
  narrow_sum<<<1, 1>>>((int *)allocate(160000), 32757 + bug);
  OK(hipDeviceSynchronize());
}

// One less than zero is four billion elements further.
__global__ void wrap(int *data, int step) {
  // WRAP: ERROR: AddressSanitizer: out-of-bounds
  // WRAP: accesses.hip:[[@LINE+1]]
  data[threadIdx.x - (unsigned)step + 1] = 1;
}
CASE(WRAP) { launch(wrap, 8, 1 + bug); }

__global__ void target_specific(int *data, int index) {
  // INTRINSIC: ERROR: AddressSanitizer: out-of-bounds
  // INTRINSIC: accesses.hip:{{[0-9]+}}
#ifdef __HIP_PLATFORM_NVIDIA__
  atomicAdd_block(data + index, 1);
#else
  __builtin_amdgcn_atomic_inc32((unsigned *)data + index, 99, __ATOMIC_RELAXED, "agent");
#endif
}
CASE(INTRINSIC) { launch(target_specific, 1, 15 + bug); }

#ifdef __HIP_PLATFORM_NVIDIA__
__global__ void assembly(int *data, int index) {
  int value;
  // ASSEMBLY: ERROR: AddressSanitizer: out-of-bounds
  // ASSEMBLY: accesses.hip:[[@LINE+1]]
  asm volatile("ld.global.cg.s32 %0, [%1+4];" : "=r"(value) : "l"(data + index));
  data[0] = value;
}
CASE(ASSEMBLY) { EXPECT(launch(assembly, 1, 14 + bug) == 15); }
#endif

__global__ void go_on(int *data, int index) {
  int value = data[index];
  __syncthreads();
  data[0] = value + 100;
}
// GOES_ON-OPTIONS: halt_on_error=0
// GOES_ON: ERROR: AddressSanitizer: out-of-bounds
// GOES_ON: the load gave 0
CASE(GOES_ON) {
  int result = launch(go_on, 1, 15 + bug);
  if (result != 115)
    printf("the load gave %d\n", result - 100);
}
