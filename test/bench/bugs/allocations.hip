// Bugs in the use of memory that the host allocated.
#include "bugs.h"
#include <sanitizer/hipsan_interface.h>

__global__ void store(int *data, ptrdiff_t index) { data[index] = 1; }

static void store_and_wait(int *data, ptrdiff_t index) {
  store<<<1, 1>>>(data, index);
  CHECK(hipDeviceSynchronize());
}

BUG(past_end, "Write one element past a device allocation") {
  store_and_wait(Array<int>(100), 99 + bug);
}

BUG(before_start, "Write one element before a device allocation") {
  Array<int> below(128), data(128);
  store_and_wait(data, -bug);
}

BUG(into_other, "Index that lands inside another live allocation") {
  Array<int> data(100), other(100);
  store_and_wait(data, bug * (other.data - data.data + 50));
}

__global__ void store_in_row(int **rows, int index) { rows[0][index] = 1; }

BUG(loaded_pointer, "Overflow through a pointer loaded from memory") {
  Array<int> row(100);
  Array<int *> rows(1);
  CHECK(hipMemcpy(rows, &row.data, sizeof(int *), hipMemcpyHostToDevice));
  store_in_row<<<1, 1>>>(rows, 99 + bug);
}

__global__ void sum_vector(float *out, const float *in) {
  float4 v = *reinterpret_cast<const float4 *>(in);
  *out = v.x + v.y + v.z + v.w;
}

BUG(vector_tail, "Vector load that starts inside and ends outside") {
  Array<float> out(1), in(44 - bug);
  sum_vector<<<1, 1>>>(out, in + 40);
}

BUG(misaligned, "Misaligned vector load") {
  Array<float> out(1), in(44);
  sum_vector<<<1, 1>>>(out, in + bug);
}

BUG(managed, "Overflow of managed memory") {
  int *data;
  CHECK(hipMallocManaged((void **)&data, 400));
  store_and_wait(data, 99 + bug);
  CHECK(hipFree(data));
}

BUG(pinned, "Overflow of pinned host memory") {
  int *data;
  CHECK(hipHostMalloc((void **)&data, 400, 0));
  store_and_wait(data, 99 + bug);
  CHECK(hipHostFree(data));
}

BUG(pool_piece, "Overflow into the next piece of a pool, annotated for hipsan") {
  Array<int> pool(1024);
  hipsan_pool_create(pool, 4096);
  hipsan_pool_alloc(pool, 400);
  hipsan_pool_alloc(pool + 100, 400);
  store_and_wait(pool, 99 + bug);
  hipsan_pool_destroy(pool);
}

BUG(bare_pool, "The same in a pool that is not annotated") {
  Array<int> pool(1024);
  store_and_wait(pool, 99 + bug);
}

__global__ void add_halfword(unsigned short *data, int index) {
#ifdef __CUDA_ARCH__
  atomicCAS(data + index, 0, 1);
#else
  __atomic_fetch_add(data + index, 1, __ATOMIC_RELAXED);
#endif
}

BUG(widened_atomic, "16-bit atomic whose 32-bit word leaves the allocation") {
  Array<unsigned short> data(16 - bug);
  add_halfword<<<1, 1>>>(data, 14);
}

BUG(null_pointer, "Null pointer") {
  Array<int> data(1);
  store_and_wait(bug ? nullptr : data.data, 0);
}

BUG(host_pointer, "Pageable host memory that the device cannot reach") {
  Array<int> data(1);
  int on_host;
  store_and_wait(bug ? &on_host : data.data, 0);
}

BUG(after_free, "Use after free") {
  Array<int> live(100);
  int *freed = Array<int>(100);
  store_and_wait(bug ? freed : live.data, 0);
}

BUG(after_reuse, "Use after free, after a new allocation of the same size") {
  Array<int> first(100);
  int *freed = Array<int>(100);
  Array<int> live(100);
  store_and_wait(bug ? freed : live.data, 0);
}

BUG(after_async_free, "Use after a stream-ordered free") {
  int *data;
  CHECK(hipMallocAsync((void **)&data, 400, nullptr));
  store<<<1, 1>>>(data, 0);
  CHECK(hipFreeAsync(data, nullptr));
  if (bug)
    store<<<1, 1>>>(data, 0);
}

BUG(stale_graph, "Graph replayed after its buffer was freed") {
  hipStream_t stream;
  hipGraph_t graph;
  hipGraphExec_t replay;
  CHECK(hipStreamCreate(&stream));
  {
    Array<int> data(100);
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    store<<<1, 1, 0, stream>>>(data, 0);
    CHECK(hipStreamEndCapture(stream, &graph));
    CHECK(hipGraphInstantiate(&replay, graph, nullptr, nullptr, 0));
    CHECK(hipGraphLaunch(replay, stream));
    CHECK(hipStreamSynchronize(stream));
  }
  if (bug)
    CHECK(hipGraphLaunch(replay, stream));
}

BUG(copy_range, "Copy that overruns its source") {
  Array<char> source(400);
  char copy[800];
  CHECK(hipMemcpy(copy, source, 400 << bug, hipMemcpyDeviceToHost));
}

BUG(double_free, "Double free") {
  int *freed = Array<int>(100);
  CHECK(hipFree(bug ? freed : nullptr));
}

BUG(interior_free, "Free of an interior pointer") {
  int *data;
  CHECK(hipMalloc((void **)&data, 400));
  CHECK(hipFree(data + bug));
}

BUG(leak, "Leak") {
  int *data;
  CHECK(hipMalloc((void **)&data, 400));
  CHECK(hipFree(bug ? nullptr : data));
}

struct Record {
  int items[4], count;
};

__global__ void store_item(Record *record, int index) {
  record->items[index] = 1;
}

BUG(inside_struct, "Overflow from one member of a struct into the next") {
  store_item<<<1, 1>>>(Array<Record>(1), 3 + bug);
}

__global__ void store_in_assembly(int *data) {
#ifdef __CUDA_ARCH__
  asm volatile("st.u32 [%0], 1;" ::"l"(data) : "memory");
#elif defined(__HIP_DEVICE_COMPILE__)
  asm volatile("flat_store_dword %0, %1" ::"v"(data), "v"(1) : "memory");
#endif
}

BUG(assembly, "Overflow in inline assembly") {
  store_in_assembly<<<1, 1>>>(Array<int>(100) + 99 + bug);
}
