// Bounds follow a pointer through calls, memory and the device heap.
// RUN: %cc -O0 %s -o %t.0 && %scenarios %run %t.0
// RUN: %cc -O2 %s -o %t.2 && %scenarios %run %t.2
#include "device.h"

__device__ __attribute__((noinline)) void put(int *slots, int index) {
  // CALLED: ERROR: AddressSanitizer: out-of-bounds
  // CALLED: #0 in put(int*, int) {{.*}}pointers.hip:[[@LINE+1]]
  slots[index] = index;
}
__global__ void call(int *data, int index) {
  __shared__ int tile[8];
  // CALLED: #1 in call(int*, int) {{.*}}pointers.hip:[[@LINE+2]]
  // CALLED: 32-byte shared variable
  put(tile, index);
  data[0] = tile[7];
}
CASE(CALLED) { EXPECT(launch(call, 1, 7 + bug) == 7); }

__device__ __attribute__((noinline)) int *walk(int *place, int steps, int *sum) {
  if (!steps)
    return place;
  int *end = walk(place, steps - 1, sum);
  // RECURSIVE: ERROR: AddressSanitizer: out-of-bounds
  // RECURSIVE: #0 in walk(int*, int, int*) {{.*}}pointers.hip:[[@LINE+2]]
  // RECURSIVE: kernel argument 1
  *sum += *end;
  return end + 1;
}
__global__ void recurse(int *data, int steps) {
  int sum = 0;
  // RETURNED: ERROR: AddressSanitizer: out-of-bounds
  // RETURNED: #0 in recurse(int*, int) {{.*}}pointers.hip:[[@LINE+2]]
  // RETURNED: kernel argument 1
  int last = walk(data + 14, steps & 3, &sum)[steps / 4 - 1];
  data[0] = sum + last;
}
CASE(RETURNED) { EXPECT(launch(recurse, 1, 2 + 4 * bug) == 44); }

__global__ void recurse_far(int *data, int steps) {
  int sum = 0;
  walk(data + 14, steps, &sum);
  data[0] = sum;
}
CASE(RECURSIVE) { EXPECT(launch(recurse_far, 1, 2 + bug) == 29); }

__device__ int first_of(const int *values, int) { return values[0]; }
__device__ int last_of(const int *values, int count) {
  // INDIRECT: ERROR: AddressSanitizer: out-of-bounds
  // INDIRECT: #0 in last_of(int const*, int) {{.*}}pointers.hip:[[@LINE+2]]
  // INDIRECT: private variable
  return values[count - 1];
}
__device__ int (*pickers[2])(const int *, int) = {first_of, last_of};
__global__ void indirect(int *data, int count) {
  int own[3] = {data[4], data[5], data[6]};
  data[0] = pickers[data[1]](own, count);
}
CASE(INDIRECT) { EXPECT(launch(indirect, 1, 3 + bug) == 6); }

struct Reader {
  __device__ virtual int read(const int *, int) const { return -1; }
};
struct Indexer : Reader {
  __device__ int read(const int *values, int index) const override {
    // VIRTUAL: ERROR: AddressSanitizer: out-of-bounds
    // VIRTUAL: #0 {{.*}}pointers.hip:[[@LINE+1]]
    return values[index];
  }
};
__global__ void dispatch(int *data, int index) {
  Reader plain;
  Indexer indexer;
  const Reader *reader = data[1] ? &indexer : &plain;
  data[0] = reader->read(data, index);
}
CASE(VIRTUAL) { EXPECT(launch(dispatch, 1, 15 + bug) == 15); }

__global__ void align_up(int *data, int index) {
  int *aligned = (int *)(((uintptr_t)(data + 1) + 15) & ~(uintptr_t)15);
  // THROUGH_INTEGER: ERROR: AddressSanitizer: out-of-bounds
  // THROUGH_INTEGER: pointers.hip:[[@LINE+1]]
  data[0] = aligned[index];
}
CASE(THROUGH_INTEGER) { EXPECT(launch(align_up, 1, 11 + bug) == 15); }

struct Node {
  Node *next;
  long value;
};
__global__ void chase(const Node *node, long *sum) {
  for (; node; node = node->next)
    // CHASED: ERROR: AddressSanitizer: out-of-bounds
    // CHASED: pointers.hip:[[@LINE+1]]
    *sum += node->value;
}
// The list leaves its allocation for another, whose last node may be cut short.
CASE(CHASED) {
  Node *near = (Node *)allocate(3 * sizeof(Node)), *far = (Node *)allocate(2 * sizeof(Node) - 8 * bug);
  Node list[] = {{near + 2, 1}, {far, 1}, {near + 1, 1}, {far + 1, 1}, {nullptr, 1}};
  OK(hipMemcpy(near, list, 3 * sizeof(Node), hipMemcpyHostToDevice));
  OK(hipMemcpy(far, list + 3, 2 * sizeof(Node) - 8 * bug, hipMemcpyHostToDevice));
  chase<<<1, 1>>>(near, (long *)allocate(8));
  OK(hipDeviceSynchronize());
}

struct Buffers {
  char *front, *back;
};
__constant__ Buffers constant_buffers;

__global__ void poke_constant(long offset) {
  // IN_CONSTANT_MEMORY: ERROR: AddressSanitizer: out-of-bounds
  // IN_CONSTANT_MEMORY: pointers.hip:[[@LINE+2]]
  // IN_CONSTANT_MEMORY: 0 bytes after a 20-byte device allocation
  constant_buffers.back[offset] = 1;
}
CASE(IN_CONSTANT_MEMORY) {
  Buffers buffers = {allocate(50), allocate(20)};
  OK(hipMemcpyToSymbol(HIP_SYMBOL(constant_buffers), &buffers, sizeof buffers));
  poke_constant<<<1, 1>>>(19 + bug);
  EXPECT(byte_at(buffers.back + 19) == 1);
}

__global__ void swap_buffers(Buffers *buffers) { *buffers = {buffers->back, buffers->front}; }
__global__ void poke_front(const Buffers *buffers, long offset) {
  // WRONG_GUESS: ERROR: AddressSanitizer: out-of-bounds
  // WRONG_GUESS: pointers.hip:[[@LINE+2]]
  // WRONG_GUESS: 0 bytes after a 20-byte device allocation
  buffers->front[offset] = 1;
}
// The host saw the larger buffer in front.
CASE(WRONG_GUESS) {
  Buffers buffers = {allocate(50), allocate(20)}, *stored = (Buffers *)allocate(sizeof buffers);
  OK(hipMemcpy(stored, &buffers, sizeof buffers, hipMemcpyHostToDevice));
  swap_buffers<<<1, 1>>>(stored);
  poke_front<<<1, 1>>>(stored, 19 + bug);
  EXPECT(byte_at(buffers.back + 19) == 1);
}

__device__ int *kept;
__global__ void keep_block(int *, int count) { kept = (int *)malloc(count * sizeof(int)); }
__global__ void use_block(int *data, int index) {
  // HEAP: ERROR: AddressSanitizer: out-of-bounds
  // HEAP: pointers.hip:[[@LINE+5]]
  // HEAP: is 0 bytes after a 20-byte
  //
  // HEAP_AFTER_FREE: ERROR: AddressSanitizer: use-after-free
  // HEAP_AFTER_FREE: pointers.hip:[[@LINE+1]]
  kept[index] = data[1];
}
__global__ void free_block(int *, int offset) {
  // HEAP_TWICE: ERROR: AddressSanitizer: double-free
  // HEAP_TWICE: pointers.hip:[[@LINE+3]]
  // HEAP_INTERIOR: ERROR: AddressSanitizer: invalid-free
  // HEAP_INTERIOR: pointers.hip:[[@LINE+1]]
  free(kept + offset);
}
CASE(HEAP) {
  launch(keep_block, 1, 5);
  launch(use_block, 1, 4 + bug);
  launch(free_block, 1, 0);
}
CASE(HEAP_AFTER_FREE) {
  launch(keep_block, 1, 5);
  launch(bug ? free_block : use_block, 1, 0);
  launch(bug ? use_block : free_block, 1, 0);
}
CASE(HEAP_TWICE) {
  launch(keep_block, 1, 5);
  for (int i = 0; i <= bug; ++i)
    launch(free_block, 1, 0);
}
CASE(HEAP_INTERIOR) {
  launch(keep_block, 1, 5);
  launch(free_block, 1, bug);
}

struct Counted {
  volatile int value;
  __device__ ~Counted() { value = 0; }
};
__global__ void new_and_delete(int *data, int early) {
  Counted *items = new Counted[data[3]];
  items[2].value = 8;
  if (early)
    delete[] items;
  // NEW: ERROR: AddressSanitizer: use-after-free
  // NEW: pointers.hip:[[@LINE+1]]
  data[0] = items[2].value;
  if (!early)
    delete[] items;
}
CASE(NEW) { EXPECT(launch(new_and_delete, 1, bug) == 8); }

__device__ __attribute__((no_sanitize("address"))) int peek(const int *data, int index) { return data[index]; }
__global__ void exempt(int *data, int index) {
  int unchecked = peek(data, 16);
  // EXEMPT: ERROR: AddressSanitizer: out-of-bounds
  // EXEMPT: WRITE
  // EXEMPT: pointers.hip:[[@LINE+1]]
  data[index] = unchecked;
}
CASE(EXEMPT) { launch(exempt, 1, 15 + bug); }

// PRINTING-TWIN: 3 of {{.*}}pointers.hip
__global__ void print(int *data, int index) { printf("%d of %s\n", data[index], __FILE__); }
CASE(PRINTING) {
  launch(print, 1, 3);
  OK(hipDeviceSynchronize());
}
