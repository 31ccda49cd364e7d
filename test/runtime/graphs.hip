// Graphs are checked as of each replay, and look to the program as it made them.
// RUN: %cc -O2 %s -o %t && %scenarios %run %t
#include "scenario.h"

#include <sanitizer/hipsan_interface.h>

static hipStream_t stream() {
  static hipStream_t made = new_stream();
  return made;
}

template <class Work>
static hipGraph_t capture(Work work) {
  hipGraph_t graph;
  OK(hipStreamBeginCapture(stream(), hipStreamCaptureModeGlobal));
  work();
  OK(hipStreamEndCapture(stream(), &graph));
  return graph;
}

static hipGraph_t poking(char *block, long offset) {
  return capture([&] { poke<<<1, 1, 0, stream()>>>(block, offset); });
}

static hipGraphExec_t instantiate(hipGraph_t graph) {
  hipGraphExec_t executable;
  OK(hipGraphInstantiateWithFlags(&executable, graph, 0));
  return executable;
}

static void replay(hipGraphExec_t executable) {
  OK(hipGraphLaunch(executable, stream()));
  OK(hipStreamSynchronize(stream()));
}

struct Poke {
  char *block;
  long offset;
  void *list[2] = {&block, &offset};
  hipKernelNodeParams node() {
    hipKernelNodeParams parameters = {};
    parameters.func = (void *)poke;
    parameters.gridDim = parameters.blockDim = dim3(1);
    parameters.kernelParams = list;
    return parameters;
  }
};

static hipGraphNode_t add(hipGraph_t *graph, Poke poke) {
  hipGraphNode_t node;
  hipKernelNodeParams parameters = poke.node();
  OK(hipGraphCreate(graph, 0));
  OK(hipGraphAddKernelNode(&node, *graph, nullptr, 0, &parameters));
  return node;
}

// This is also the first launch, so the table is read during the capture.
CASE(CAPTURED) {
  // CAPTURED: ERROR: AddressSanitizer: out-of-bounds
  // CAPTURED: launched here
  // CAPTURED: graphs.hip:[[@LINE+2]]
  char *block = allocate(100);
  hipGraph_t graph = capture([&] { poke<<<1, 1, 0, stream()>>>(block, 99 + bug); });
  replay(instantiate(graph));
  EXPECT(byte_at(block + 99) == 1);
}

CASE(EXPLICIT) {
  // EXPLICIT: ERROR: AddressSanitizer: out-of-bounds
  hipGraph_t graph, clone;
  add(&graph, {allocate(100), 99 + bug});
  OK(hipGraphClone(&clone, graph));
  OK(hipGraphDestroy(graph));
  replay(instantiate(clone));
}

CASE(GETTERS) {
  hipGraph_t graph;
  char *block = allocate(100);
  hipGraphNode_t node = add(&graph, {block, 7});
  hipGraphExec_t executable = instantiate(graph);
  hipKernelNodeParams parameters;
  OK(hipGraphKernelNodeGetParams(node, &parameters));
  EXPECT(parameters.func == (void *)poke);
  EXPECT(*(char **)parameters.kernelParams[0] == block && *(long *)parameters.kernelParams[1] == 7);
  replay(executable);
  OK(hipGraphExecDestroy(executable));
  OK(hipGraphDestroy(graph));
}

CASE(NODE_CHANGED) {
  // NODE_CHANGED: ERROR: AddressSanitizer: out-of-bounds
  // NODE_CHANGED: 50-byte
  hipGraph_t graph;
  hipGraphNode_t node = add(&graph, {allocate(100), 99});
  Poke changed = {allocate(50), 49 + bug};
  hipKernelNodeParams parameters = changed.node();
  OK(hipGraphKernelNodeSetParams(node, &parameters));
  replay(instantiate(graph));
}

CASE(EXECUTABLE_CHANGED) {
  // EXECUTABLE_CHANGED: ERROR: AddressSanitizer: out-of-bounds
  // EXECUTABLE_CHANGED: 50-byte
  hipGraph_t graph;
  char *first = allocate(100);
  hipGraphNode_t node = add(&graph, {first, 99});
  hipGraphExec_t executable = instantiate(graph);
  replay(executable);
  Poke changed = {allocate(50), 49 + bug};
  hipKernelNodeParams parameters = changed.node();
  OK(hipGraphExecKernelNodeSetParams(executable, node, &parameters));
  OK(hipFree(first));
  replay(executable);
  EXPECT(byte_at(changed.block + 49) == 1);
}

static void update(hipGraphExec_t executable, hipGraph_t graph) {
  hipGraphNode_t culprit;
  hipGraphExecUpdateResult result;
  OK(hipGraphExecUpdate(executable, graph, &culprit, &result));
  OK(hipGraphDestroy(graph));
}

CASE(UPDATED) {
  // UPDATED: ERROR: AddressSanitizer: out-of-bounds
  // UPDATED: 50-byte
  hipGraphExec_t executable = instantiate(poking(allocate(100), 99));
  replay(executable);
  update(executable, poking(allocate(50), 49 + bug));
  replay(executable);
}

CASE(UPDATED_THEN_FREED) {
  // UPDATED_THEN_FREED: ERROR: AddressSanitizer: use-after-free
  // UPDATED_THEN_FREED: freed 50-byte
  char *first = allocate(100), *second = allocate(50);
  hipGraphExec_t executable = instantiate(poking(first, 0));
  update(executable, poking(second, 0));
  OK(hipFree(bug ? second : first));
  replay(executable);
}

CASE(SOURCE_DESTROYED) {
  // SOURCE_DESTROYED: ERROR: AddressSanitizer: use-after-free
  char *block = allocate(100), *other = allocate(100);
  hipGraph_t graph = poking(block, 0);
  hipGraphExec_t executable = instantiate(graph);
  OK(hipGraphDestroy(graph));
  replay(executable);
  OK(hipFree(bug ? block : other));
  replay(executable);
  OK(hipGraphExecDestroy(executable));
}

CASE(CHILD) {
  // CHILD: ERROR: AddressSanitizer: use-after-free
  char *block = allocate(100), *other = allocate(100);
  hipGraph_t graph;
  hipGraphNode_t node;
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphAddChildGraphNode(&node, graph, nullptr, 0, poking(block, 99)));
  hipGraphExec_t executable = instantiate(graph);
  replay(executable);
  OK(hipFree(bug ? block : other));
  replay(executable);
  EXPECT(byte_at(block + 99) == 1);
}

static hipGraphExec_t poking_loaded(char **table) {
  return instantiate(capture([&] { poke_loaded<<<1, 1, 0, stream()>>>(table, 0); }));
}

CASE(LOADED_AFTER_FREE) {
  // LOADED_AFTER_FREE: ERROR: AddressSanitizer: use-after-free
  char *block = allocate(100), **table = stored(block);
  hipGraphExec_t executable = poking_loaded(table);
  replay(executable);
  OK(hipFree(block));
  if (!bug) {
    block = allocate(100);
    OK(hipMemcpyAsync(table, &block, sizeof block, hipMemcpyHostToDevice, stream()));
  }
  replay(executable);
}

CASE(LOADED_AFTER_FREE_IN_ORDER) {
  // LOADED_AFTER_FREE_IN_ORDER: ERROR: AddressSanitizer: use-after-free
  char *block;
  OK(hipMallocAsync((void **)&block, 100, stream()));
  hipGraphExec_t executable = poking_loaded(stored(block));
  OK(hipGraphLaunch(executable, stream()));
  OK(hipFreeAsync(block, stream()));
  if (bug)
    OK(hipGraphLaunch(executable, stream()));
  OK(hipStreamSynchronize(stream()));
}

CASE(FILL_AFTER_FREE) {
  // FILL_AFTER_FREE: ERROR: AddressSanitizer: use-after-free
  // FILL_AFTER_FREE: WRITE of size 100 in {{hip|cuda}}GraphLaunch
  char *block = allocate(100), *other = allocate(100);
  hipGraphExec_t executable = instantiate(capture([&] { OK(hipMemsetAsync(block, 0, 100, stream())); }));
  replay(executable);
  OK(hipFree(bug ? block : other));
  replay(executable);
}

static hipGraph_t with_own_memory(long offset, bool frees_first) {
  return capture([&] {
    char *block;
    OK(hipMallocAsync((void **)&block, 100, stream()));
    if (frees_first)
      OK(hipFreeAsync(block, stream()));
    poke<<<1, 1, 0, stream()>>>(block, offset);
    if (!frees_first)
      OK(hipFreeAsync(block, stream()));
  });
}

CASE(OWN_MEMORY) {
  // OWN_MEMORY: ERROR: AddressSanitizer: out-of-bounds
  // OWN_MEMORY: 100-byte device allocation
  hipGraphExec_t executable = instantiate(with_own_memory(99 + bug, false));
  replay(executable);
  replay(executable);
}

CASE(OWN_MEMORY_FREED) {
  // OWN_MEMORY_FREED: ERROR: AddressSanitizer: use-after-free
  replay(instantiate(with_own_memory(0, bug)));
}

CASE(ALLOCATION_NODE) {
  // ALLOCATION_NODE: ERROR: AddressSanitizer: use-after-free
  hipGraph_t graph;
  hipGraphNode_t node;
  hipMemAllocNodeParams parameters = {};
  parameters.poolProps.allocType = hipMemAllocationTypePinned;
  parameters.poolProps.location.type = hipMemLocationTypeDevice;
  parameters.bytesize = 100;
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphAddMemAllocNode(&node, graph, nullptr, 0, &parameters));
  hipGraphExec_t executable = instantiate(graph);
  // Each replay brings the block back, for the program to use and free.
  for (int round = 0; round < 2; ++round) {
    replay(executable);
    poke<<<1, 1, 0, stream()>>>((char *)parameters.dptr, 99);
    OK(hipFreeAsync(parameters.dptr, stream()));
  }
  if (bug)
    poke<<<1, 1, 0, stream()>>>((char *)parameters.dptr, 99);
  OK(hipStreamSynchronize(stream()));
}

CASE(KEEPS_ITS_PIECES) {
  // KEEPS_ITS_PIECES: ERROR: AddressSanitizer: out-of-bounds
  // KEEPS_ITS_PIECES: 64-byte pool piece
  char *pool = allocate(256), **table = stored(pool);
  hipsan_pool_create(pool, 256);
  hipGraph_t graph = capture([&] {
    hipsan_pool_alloc(pool, 64);
    poke<<<1, 1, 0, stream()>>>(pool, 63 + bug);
    poke_loaded<<<1, 1, 0, stream()>>>(table, 63);
    hipsan_pool_free(pool);
    hipsan_pool_alloc(pool, 16);
    poke<<<1, 1, 0, stream()>>>(pool, 15);
    hipsan_pool_free(pool);
  });
  replay(instantiate(graph));
  hipsan_pool_destroy(pool);
}

CASE(COUNTS) {
  // COUNTS-OPTIONS: print_stats=1 remove_checks=0
  // COUNTS-TWIN: hipsan: launches 3, proved 0, checked 3, unchecked 0
  hipGraphExec_t executable = instantiate(poking(allocate(1), 0));
  for (int round = 0; round < 3; ++round)
    replay(executable);
}
