// What a kernel may use besides the other lanes of its wave.
// RUN: %cc_plain -O0 %s -o %t.O0 && %run_bare %t.O0 2>&1 | FileCheck %s
// RUN: %cc_plain -O2 %s -o %t.O2 && %run_bare %t.O2 2>&1 | FileCheck %s
// RUN: %cc_host -O2 %s -o %t.checked && %run %t.checked 2>&1 | FileCheck %s
#include "Inputs/managed.h"

#include <hip/hip_cooperative_groups.h>

__global__ void number(unsigned *out) {
  unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  unsigned item = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  unsigned index = block * blockDim.x * blockDim.y * blockDim.z + item;
  out[index] += index;
}

static void ids() {
  unsigned count = 2 * 3 * 4 * 5 * 6 * 7, *out = managed<unsigned>(count);
  number<<<dim3(2, 3, 4), dim3(5, 6, 7)>>>(out);
  FINISH();
  for (unsigned i = 0; i < count; ++i)
    EXPECT(out[i] == i);
}

__device__ __noinline__ void halve(int *values, int count) {
  if (threadIdx.x < count)
    values[threadIdx.x] += values[threadIdx.x + count];
  __syncthreads();
}

__global__ void reduce(int *total, int items) {
  extern __shared__ int values[];
  __shared__ int offset;
  if (threadIdx.x >= items)
    return;
  if (threadIdx.x == items - 1)
    offset = blockIdx.x;
  __syncthreads();
  values[threadIdx.x] = threadIdx.x + offset;
  __syncthreads();
  for (int count = items / 2; count; count /= 2)
    halve(values, count);
  if (!threadIdx.x)
    atomicAdd(total, values[0]);
}

static void barriers() {
  for (int items : {1024, 128, 16}) {
    int *total = managed<int>();
    reduce<<<10, 1024, items * sizeof(int)>>>(total, items);
    FINISH();
    EXPECT(*total == 10 * items * (items - 1) / 2 + 45 * items);
  }
}

struct Totals {
  float sum;
  double largest;
  unsigned wrapped, locked, lock;
  unsigned long long bits;
};

__global__ void accumulate(Totals *totals) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&totals->sum, 0.5f);
  atomicMax(&totals->largest, double(i));
  atomicInc(&totals->wrapped, 99);
  atomicOr(&totals->bits, 1ull << i % 64);
  if (threadIdx.x % 64 == 0) {
    while (atomicCAS(&totals->lock, 0, 1))
      ;
    __threadfence();
    ++*(volatile unsigned *)&totals->locked;
    __threadfence();
    atomicExch(&totals->lock, 0);
  }
}

static void atomics() {
  Totals *totals = managed<Totals>();
  accumulate<<<64, 256>>>(totals);
  FINISH();
  EXPECT(totals->sum == 8192 && totals->largest == 16383 && totals->wrapped == 84);
  EXPECT(totals->bits == ~0ull && totals->locked == 256);
}

__constant__ int factors[2] = {2, 3};
__device__ int counter = 5;
__device__ int *counter_address = &counter;
__managed__ int shared_with_host = 7;

__global__ void use_variables() { *counter_address = counter * factors[1] + shared_with_host++; }

static void variables() {
  int value = 10;
  OK(hipMemcpyToSymbol(factors, &value, sizeof value, sizeof value));
  shared_with_host += 1;
  use_variables<<<1, 1>>>();
  OK(hipMemcpyFromSymbol(&value, counter, sizeof value));
  EXPECT(value == 58 && shared_with_host == 9);
}

struct Shape {
  __device__ virtual int corners() const = 0;
};
struct Square : Shape {
  __device__ int corners() const override { return 4; }
};
struct Polygon : Shape {
  int count;
  __device__ explicit Polygon(int count) : count(count) {}
  __device__ int corners() const override { return count ? Polygon(count - 1).corners() + 1 : 0; }
};

__global__ void create(Shape **shapes) {
  shapes[threadIdx.x] = threadIdx.x % 2 ? (Shape *)new Square : new Polygon(threadIdx.x);
}
__global__ void consume(Shape **shapes, int *out) {
  out[threadIdx.x] = shapes[threadIdx.x]->corners();
  free(shapes[threadIdx.x]);
  char *large = threadIdx.x ? nullptr : (char *)malloc(5 << 20);
  if (large)
    out[0] += large[(5 << 20) - 1] = 1;
  free(large);
}

static void heap_and_virtual_calls() {
  Shape **shapes = managed<Shape *>(100);
  int *out = managed<int>(100);
  create<<<1, 100>>>(shapes);
  consume<<<1, 100>>>(shapes, out);
  FINISH();
  for (int i = 0; i < 100; ++i)
    EXPECT(out[i] == (i % 2 ? 4 : i + !i));
}

__global__ void edge_cases(int *out, int zero, int minus_one, float huge) {
  out[0] = out[1] / zero + out[1] % zero + (out[2] + INT_MIN) / minus_one;
  out[1] = int(huge);
  out[2] = unsigned(-huge);
}

static void arithmetic() {
  int *out = managed<int>(3);
  edge_cases<<<1, 1>>>(out, 0, -1, 1e20f);
  FINISH();
  EXPECT(out[1] == INT_MAX && out[2] == 0);
}

struct Cursor {
  __attribute__((address_space(3))) int *at;
  int step;
};

__global__ void narrow_pointers(int *out) {
  __shared__ int values[4];
  __shared__ Cursor cursors[2];
  values[threadIdx.x] = 10 * threadIdx.x;
  if (threadIdx.x < 2)
    cursors[threadIdx.x] = {(__attribute__((address_space(3))) int *)&values[threadIdx.x], 2};
  __syncthreads();
  out[threadIdx.x] = cursors[threadIdx.x % 2].at[cursors[threadIdx.x % 2].step];
}

static void address_spaces() {
  int *out = managed<int>(4);
  narrow_pointers<<<1, 4>>>(out);
  FINISH();
  EXPECT(out[0] == 20 && out[1] == 30 && out[2] == 20);
}

// Each block, and each wave within it, waits for the next one.
__global__ void wait_for_later(volatile int *turn) {
  if (threadIdx.x % 64)
    return;
  int mine = (gridDim.x * blockDim.x - 1 - (blockIdx.x * blockDim.x + threadIdx.x)) / 64;
  while (*turn != mine)
    ;
  *turn = mine + 1;
}

__global__ void rotate(int *values, int rounds) {
  auto grid = cooperative_groups::this_grid();
  for (int round = 0; round < rounds; ++round) {
    int next = round ? values[(grid.thread_rank() + 100) % grid.size()] : grid.thread_rank();
    grid.sync();
    values[grid.thread_rank()] = next;
    grid.sync();
  }
}

static void blocks_that_wait() {
  int *turn = managed<int>(), *values = managed<int>(1280), rounds = 4;
  wait_for_later<<<12, 128>>>(turn);
  void *arguments[] = {&values, &rounds};
  OK(hipLaunchCooperativeKernel(rotate, dim3(10), dim3(128), arguments, 0, nullptr));
  FINISH();
  EXPECT(*turn == 24);
  for (int i = 0; i < 1280; ++i)
    EXPECT(values[i] == (i + 300) % 1280);
}

__global__ void print(const char *text) {
  if (threadIdx.x % 40 == 1)
    printf("%u|%5.2f|%-*s|%lld|%c|%%|%s\n", threadIdx.x, 1.5f, 4, "ab", -(1ll << 40), 'x', text);
}

// CHECK: {{^}}1| 1.50|ab  |-1099511627776|x|%|a string that takes more than one packet of the hostcall protocol
// CHECK-NEXT: 41| 1.50|ab
// CHECK-NEXT: 81| 1.50|ab
// CHECK-NOT: hipsan
static void printing() {
  char *text = managed<char>(100);
  strcpy(text, "a string that takes more than one packet of the hostcall protocol");
  print<<<1, 100>>>(text);
  FINISH();
}

int main() {
  ids();
  barriers();
  atomics();
  variables();
  heap_and_virtual_calls();
  arithmetic();
  address_spaces();
  blocks_that_wait();
  printing();
}
