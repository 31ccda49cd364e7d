// Streams, events, graphs and captures.
// RUN: %cc_plain -O1 %s -o %t && %run_bare %t
// RUN: %cc_plain -O1 -fgpu-default-stream=per-thread -DPER_THREAD %s -o %t.spt && %run_bare %t.spt
#include "Inputs/managed.h"

// Appends a decimal digit, so that the result tells the order of the launches.
__global__ void append(int *digits, int digit) { *digits = *digits * 10 + digit; }

__global__ void hold(volatile int *gate) {
  while (!*gate)
    ;
}

static void append_nine(void *digits) { *(int *)digits = *(int *)digits * 10 + 9; }

static hipStream_t first, second;
static hipEvent_t before, after;

static void asynchrony() {
  int *gate = managed<int>(), *digits = managed<int>();
  float milliseconds;
  OK(hipEventRecord(before, first));
  hold<<<1, 1, 0, first>>>(gate);
  append<<<1, 1, 0, first>>>(digits, 2);
  int pageable = 7, *staged = managed<int>();
  OK(hipMemcpyAsync(staged, &pageable, sizeof pageable, hipMemcpyDefault, first));
  pageable = 0;
  OK(hipEventRecord(after, first));
  append<<<1, 1, 0, second>>>(digits, 1);
  OK(hipStreamSynchronize(second));
  EXPECT(hipStreamQuery(first) == hipErrorNotReady && hipEventQuery(after) == hipErrorNotReady);
  EXPECT(hipEventElapsedTime(&milliseconds, before, after) == hipErrorNotReady);
  OK(hipStreamWaitEvent(second, after, 0));
  OK(hipLaunchHostFunc(second, append_nine, digits));
#ifdef PER_THREAD
  append<<<1, 1, 0, second>>>(digits, 3);
#else
  append<<<1, 1>>>(digits, 3); // waits for both streams
#endif
  *(volatile int *)gate = 1;
  FINISH();
  OK(hipEventElapsedTime(&milliseconds, before, after));
  EXPECT(*digits == 1293 && *staged == 7 && milliseconds > 0);
}

static void stream_values() {
  int *word = managed<int>(), *digits = managed<int>();
  OK(hipStreamWaitValue32(first, word, 3, hipStreamWaitValueGte));
  append<<<1, 1, 0, first>>>(digits, 2);
  append<<<1, 1, 0, second>>>(digits, 1);
  OK(hipStreamWriteValue32(second, word, 4, 0));
  FINISH();
  EXPECT(*digits == 12);
}

static int replay(hipGraphExec_t exec, int *digits) {
  *digits = 0;
  OK(hipGraphLaunch(exec, first));
  OK(hipStreamSynchronize(first));
  return *digits;
}

static void explicit_graph() {
  int *digits = managed<int>(), digit = 1;
  void *arguments[] = {&digits, &digit};
  hipKernelNodeParams kernel = {dim3(1), nullptr, (void *)append, dim3(1), arguments, 0}, seen;
  hipHostNodeParams host = {append_nine, digits};
  hipGraph_t graph, child, clone;
  hipGraphNode_t last, middle, root, inner, cloned, failed;
  hipGraphExec_t exec;
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphCreate(&child, 0));
  OK(hipGraphAddHostNode(&inner, child, nullptr, 0, &host));
  OK(hipGraphAddChildGraphNode(&middle, graph, nullptr, 0, child));
  OK(hipGraphAddKernelNode(&last, graph, &middle, 1, &kernel));
  digit = 2;
  OK(hipGraphAddKernelNode(&root, graph, nullptr, 0, &kernel));
  OK(hipGraphAddDependencies(graph, &root, &middle, 1));
  OK(hipGraphKernelNodeGetParams(last, &seen));
  EXPECT(seen.func == kernel.func && *(int *)seen.kernelParams[1] == 1);
  OK(hipGraphInstantiate(&exec, graph, nullptr, nullptr, 0));
  EXPECT(replay(exec, digits) == 291);

  digit = 3;
  OK(hipGraphExecKernelNodeSetParams(exec, last, &kernel));
  EXPECT(replay(exec, digits) == 293);
  OK(hipGraphClone(&clone, graph));
  OK(hipGraphNodeFindInClone(&cloned, root, clone));
  OK(hipGraphKernelNodeSetParams(cloned, &kernel));
  hipGraphExecUpdateResult result;
  OK(hipGraphExecUpdate(exec, clone, &failed, &result));
  EXPECT(replay(exec, digits) == 391);
  EXPECT(hipGraphExecUpdate(exec, child, &failed, &result) == hipErrorGraphExecUpdateFailure);
  OK(hipGraphNodeSetEnabled(exec, root, 0));

  hipGraphExec_t cyclic;
  OK(hipGraphAddDependencies(graph, &last, &root, 1));
  EXPECT(hipGraphInstantiateWithFlags(&cyclic, graph, 0) == hipErrorInvalidValue);
  OK(hipGraphDestroy(graph));
  EXPECT(replay(exec, digits) == 91);
  OK(hipGraphExecDestroy(exec));
}

static void captured_graph() {
  int *digits = managed<int>(), *scratch;
  hipGraph_t graph;
  hipGraphExec_t exec;
  size_t nodes;
  OK(hipStreamBeginCapture(first, hipStreamCaptureModeGlobal));
  OK(hipMallocAsync(&scratch, sizeof(int), first));
  OK(hipMemsetAsync(scratch, 0, sizeof(int), first));
  OK(hipEventRecord(before, first));
  OK(hipStreamWaitEvent(second, before, 0));
  append<<<1, 1, 0, second>>>(scratch, 4);
  OK(hipEventRecord(after, second));
  OK(hipStreamWaitEvent(first, after, 0));
  append<<<1, 1, 0, first>>>(scratch, 5);
  OK(hipMemcpyAsync(digits, scratch, sizeof(int), hipMemcpyDefault, first));
  OK(hipFreeAsync(scratch, first));
  OK(hipStreamEndCapture(first, &graph));
  OK(hipGraphGetNodes(graph, nullptr, &nodes));
  EXPECT(nodes == 6 && *digits == 0);
  OK(hipGraphInstantiateWithFlags(&exec, graph, 0));
  OK(hipGraphDestroy(graph));
  EXPECT(replay(exec, digits) == 45 && replay(exec, digits) == 45);
  OK(hipGraphExecDestroy(exec));
}

static void spoiled_captures() {
  int *memory = managed<int>();
  hipGraph_t graph;
  OK(hipStreamBeginCapture(first, hipStreamCaptureModeGlobal));
  EXPECT(hipMalloc(&memory, 4) == hipErrorStreamCaptureUnsupported);
  EXPECT(hipStreamEndCapture(first, &graph) == hipErrorStreamCaptureInvalidated);

  OK(hipStreamBeginCapture(first, hipStreamCaptureModeRelaxed));
  OK(hipMalloc(&memory, 4));
  OK(hipEventRecord(before, first));
  OK(hipStreamWaitEvent(second, before, 0));
  append<<<1, 1, 0, second>>>(memory, 1);
  EXPECT(hipStreamEndCapture(first, &graph) == hipErrorStreamCaptureUnjoined);
}

int main() {
  OK(hipStreamCreate(&first));
  OK(hipStreamCreate(&second));
  OK(hipEventCreate(&before));
  OK(hipEventCreate(&after));
  asynchrony();
  stream_values();
  explicit_graph();
  captured_graph();
  spoiled_captures();
  OK(hipStreamDestroy(first));
  EXPECT(hipStreamSynchronize(first) == hipErrorContextIsDestroyed);
}
