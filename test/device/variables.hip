// Shared, private, global and constant variables each have their own bounds.
// RUN: %cc -O0 %s -o %t.0 && %scenarios %run %t.0
// RUN: %cc -O2 %s -o %t.2 && %scenarios %run %t.2
#include "device.h"

#include <sanitizer/hipsan_interface.h>

__global__ void two_shared(int *data, int index) {
  __shared__ int first[8], second[8];
  first[threadIdx.x] = second[threadIdx.x] = 0;
  __syncthreads();
  // STATIC_SHARED: ERROR: AddressSanitizer: out-of-bounds
  // STATIC_SHARED: variables.hip:[[@LINE+2]]
  // STATIC_SHARED: is 0 bytes after a 32-byte shared variable '{{.*}}first'
  first[data[index]] = 1;
  __syncthreads();
  data[threadIdx.x] = first[7 - threadIdx.x] + second[threadIdx.x];
}
CASE(STATIC_SHARED) { EXPECT(launch(two_shared, 8, 7 + bug) == 1); }

// A run of accesses to variables shares one report call; each keeps its line.
__global__ void count_twice(int *data, int limit) {
  __shared__ int counts[8];
  counts[threadIdx.x] = 0;
  __syncthreads();
  int low = data[threadIdx.x], high = low + limit;
  if (threadIdx.x == 7) {
    counts[low] += 1;
    // RUN_OF_ACCESSES: ERROR: AddressSanitizer: out-of-bounds
    // RUN_OF_ACCESSES: WRITE
    // RUN_OF_ACCESSES: variables.hip:[[@LINE+1]]
    counts[high] = 2;
    counts[low / 2] += 1;
    // RUN_OF_ACCESSES: ERROR: AddressSanitizer: out-of-bounds
    // RUN_OF_ACCESSES: READ
    // RUN_OF_ACCESSES: variables.hip:[[@LINE+1]]
    counts[0] = counts[high * 3 - 14];
  }
  __syncthreads();
  data[threadIdx.x] = counts[threadIdx.x];
}
CASE(RUN_OF_ACCESSES) { EXPECT(launch(count_twice, 8, bug) == 2); }

__global__ void never_read(int *, int index) {
  __shared__ int marks[8];
  // NEVER_READ: ERROR: AddressSanitizer: out-of-bounds
  // NEVER_READ: variables.hip:[[@LINE+1]]
  marks[index] = 1;
}
CASE(NEVER_READ) { launch(never_read, 1, 7 + bug); }

__global__ void dynamic(int *data, int) {
  extern __shared__ int tile[];
  // DYNAMIC_SHARED: ERROR: AddressSanitizer: out-of-bounds
  // DYNAMIC_SHARED: thread (7,0,0)
  // DYNAMIC_SHARED: variables.hip:[[@LINE+2]]
  // DYNAMIC_SHARED: 28-byte {{.*}}shared
  tile[threadIdx.x] = threadIdx.x + 5;
  __syncthreads();
  data[0] = tile[1];
}
CASE(DYNAMIC_SHARED) { EXPECT(launch(dynamic, 8, 0, 32 - 4 * bug) == 6); }

__global__ void sliced(int *data, int index) {
  extern __shared__ int arena[];
  int *keys = hipsan_narrow(arena, 8 * sizeof(int)), *values = hipsan_narrow(arena + 8, 8 * sizeof(int));
  values[0] = 3;
  // NARROWED: ERROR: AddressSanitizer: out-of-bounds
  // NARROWED: variables.hip:[[@LINE+2]]
  // NARROWED: is 0 bytes after a 32-byte
  keys[index] = 4;
  data[0] = values[0];
}
CASE(NARROWED) { EXPECT(launch(sliced, 1, 7 + bug, 64) == 3); }

__global__ void long_slice(int *data, int index) {
  extern __shared__ int arena[];
  // SLICE_PAST_ITS_PARENT: ERROR: AddressSanitizer: out-of-bounds
  // SLICE_PAST_ITS_PARENT: variables.hip:[[@LINE+1]]
  hipsan_narrow(arena + 8, 1000)[index] = 4;
  data[0] = arena[15];
}
CASE(SLICE_PAST_ITS_PARENT) { EXPECT(launch(long_slice, 1, 7 + bug, 64) == 4); }

__global__ void double_buffer(int *data, int index) {
  __shared__ int even[8], odd[8];
  int *buffers[2];
  buffers[0] = even;
  buffers[1] = odd;
  even[7] = odd[7] = 0;
  // DOUBLE_BUFFER: ERROR: AddressSanitizer: out-of-bounds
  // DOUBLE_BUFFER: variables.hip:[[@LINE+1]]
  buffers[data[0] & 1][index] = 9;
  data[0] = even[7] + odd[7];
}
CASE(DOUBLE_BUFFER) { EXPECT(launch(double_buffer, 1, 7 + bug) == 9); }

__global__ void private_array(int *data, int index) {
  int squares[4];
  for (int i = 0; i < 4; ++i)
    squares[i] = data[i] * data[i];
  // PRIVATE: ERROR: AddressSanitizer: out-of-bounds
  // PRIVATE: variables.hip:[[@LINE+2]]
  // PRIVATE: is 0 bytes after a 16-byte private variable
  data[0] = squares[index];
}
CASE(PRIVATE) { EXPECT(launch(private_array, 1, 3 + bug) == 9); }

// The optimizer sees the undefined behaviour, and deletes the access.
template <int Last>
__global__ void unrolled(int *data, int) {
  int sums[4], sum = 0;
  for (int i = 0; i <= Last; ++i)
    // DELETED: ERROR: AddressSanitizer: out-of-bounds
    // DELETED: variables.hip:[[@LINE+1]]
    sums[i] = sum += data[i];
  data[0] = sums[3];
}
CASE(DELETED) { EXPECT(launch(bug ? unrolled<4> : unrolled<3>, 1, 0) == 6); }

__device__ void count_up(int *list, int last) {
  for (int i = 0; i <= last; ++i)
    // IN_HELPER: ERROR: AddressSanitizer: out-of-bounds
    // IN_HELPER: #0 in count_up(int*, int) {{.*}}variables.hip:[[@LINE+1]]
    list[i] = i;
}
template <int Last>
__global__ void with_helper(int *data, int) {
  int list[4];
  // IN_HELPER: #1 {{.*}}variables.hip:[[@LINE+1]]
  count_up(list, Last);
  data[0] = list[3];
}
CASE(IN_HELPER) { EXPECT(launch(bug ? with_helper<4> : with_helper<3>, 1, 0) == 3); }

__global__ void pointer_variable(int *data, int index) {
  int three[3] = {data[1], data[2], data[3]}, *pointer = three;
  // THROUGH_POINTER: ERROR: AddressSanitizer: out-of-bounds
  // THROUGH_POINTER: variables.hip:[[@LINE+1]]
  data[0] = pointer[index];
}
CASE(THROUGH_POINTER) { EXPECT(launch(pointer_variable, 1, 2 + bug) == 3); }

// This becomes an unguarded read of a vector's element.
__global__ void guarded_by_hand(int *data, int index) {
  int four[4] = {data[1], data[2], data[3], data[4]};
  data[0] = index < 4 ? four[index] : -1;
}
CASE(GUARDED_BY_HAND) { EXPECT(launch(guarded_by_hand, 1, 9) == -1); }

__global__ void from_table(int *data, int index) {
  static constexpr int primes[] = {2, 3, 5};
  // CONSTANT_TABLE: ERROR: AddressSanitizer: out-of-bounds
  // CONSTANT_TABLE: variables.hip:[[@LINE+1]]
  data[0] = primes[index];
}
CASE(CONSTANT_TABLE) { EXPECT(launch(from_table, 1, 2 + bug) == 5); }

__device__ int totals[5];
__constant__ int weights[3] = {4, 5, 6};

__global__ void globals(int *data, int index) {
  // GLOBALS: ERROR: AddressSanitizer: out-of-bounds
  // GLOBALS: variables.hip:[[@LINE+2]]
  // GLOBALS: 12-byte {{.*}}'weights'
  int weight = weights[index];
  // GLOBALS: ERROR: AddressSanitizer: out-of-bounds
  // GLOBALS: variables.hip:[[@LINE+2]]
  // GLOBALS: 20-byte {{.*}}'totals'
  totals[index + 2] = weight;
  data[0] = weight;
}
CASE(GLOBALS) { EXPECT(launch(globals, 1, 2 + bug) == 6); }

struct Coefficients {
  int values[40];
};
__global__ void by_value(Coefficients coefficients, int index, int *out) {
  // BY_VALUE: ERROR: AddressSanitizer: out-of-bounds
  // BY_VALUE: variables.hip:[[@LINE+1]]
  *out = coefficients.values[index];
}
CASE(BY_VALUE) {
  by_value<<<1, 1>>>({}, 39 + bug, (int *)allocate(4));
  OK(hipDeviceSynchronize());
}
