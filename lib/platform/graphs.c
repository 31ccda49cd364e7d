// Stream capture, and the making, changing and replaying of graphs.
#include "runtime/graphs.h"
#include "platform/types.h"
#include "runtime/allocations.h"

#include <string.h>

static Status began_capture(Status status) {
  if (status)
    captures_end();
  return status;
}

INTERCEPT(begin_capture,
          (hipStreamBeginCapture, hipStreamBeginCapture_spt,
           cudaStreamBeginCapture, cudaStreamBeginCapture_ptsz,
           cuStreamBeginCapture_v2, cuStreamBeginCapture_v2_ptsz),
          (void *, stream), (int, mode)) {
  captures_begin();
  return began_capture(real(stream, mode));
}

INTERCEPT(begin_capture_to_graph,
          (hipStreamBeginCaptureToGraph, cudaStreamBeginCaptureToGraph,
           cudaStreamBeginCaptureToGraph_ptsz),
          (void *, stream), (void *, graph), (const void *, dependencies),
          (const void *, edges), (size_t, count), (int, mode)) {
  captures_begin();
  return began_capture(real(stream, graph, dependencies, edges, count, mode));
}

INTERCEPT(end_capture,
          (hipStreamEndCapture, hipStreamEndCapture_spt, cudaStreamEndCapture,
           cudaStreamEndCapture_ptsz, cuStreamEndCapture,
           cuStreamEndCapture_ptsz),
          (void *, stream), (void **, graph)) {
  enum { CAPTURE_INVALIDATED = 901, CAPTURE_UNJOINED = 904 };
  Status status = real(stream, graph);
  if (!status || status == CAPTURE_INVALIDATED || status == CAPTURE_UNJOINED)
    captures_end();
  return status;
}

static void note_kernel(const Entry *entry, const KernelNode *node) {
  if (!node)
    return;
  KernelCall call = kernel_node_to_call(node, entry->is_driver);
  Launch launch;
  if (launch_open(&launch, &call, platform_current_device(), entry->name,
                  false))
    captures_note_kernel(&launch, false, false);
  launch_close(&launch);
}

INTERCEPT(add_kernel_node,
          (hipGraphAddKernelNode, cudaGraphAddKernelNode,
           cuGraphAddKernelNode_v2),
          (void **, node), (void *, graph), (const void *, dependencies),
          (size_t, count), (const KernelNode *, kernel)) {
  note_kernel(entry, kernel);
  return real(node, graph, dependencies, count, kernel);
}

INTERCEPT(set_kernel_node,
          (hipGraphKernelNodeSetParams, cudaGraphKernelNodeSetParams,
           cuGraphKernelNodeSetParams_v2),
          (void *, node), (const KernelNode *, kernel)) {
  note_kernel(entry, kernel);
  return real(node, kernel);
}

// The vendor reports its choice of address in the description.
static void note_allocation(const AllocationNode *allocation) {
  allocation_record_in_graph(
      (Range){address_of(allocation->pointer), allocation->bytes});
}

INTERCEPT(add_allocation_node,
          (hipGraphAddMemAllocNode, cudaGraphAddMemAllocNode,
           cuGraphAddMemAllocNode),
          (void **, node), (void *, graph), (const void *, dependencies),
          (size_t, count), (AllocationNode *, allocation)) {
  Status status = real(node, graph, dependencies, count, allocation);
  if (!status)
    note_allocation(allocation);
  return status;
}

// The description comes fifth or sixth, depending on the name and on CUDA's
// version, so the new node is asked instead.
INTERCEPT(add_any_node,
          (hipGraphAddNode, cudaGraphAddNode, cudaGraphAddNode_v2),
          (void **, node), (void *, graph), (const void *, dependencies),
          (void *, fourth), (void *, fifth), (void *, sixth)) {
  Status status = real(node, graph, dependencies, fourth, fifth, sixth);
  if (status)
    return status;
  PlatformScope scope = platform_enter(platform_current_device());
  NodeKind kind = platform_node_kind(*node);
  KernelNode kernel;
  Range ranges[2] = {0};
  if (kind == NODE_KERNEL && !RUNTIME(GraphKernelNodeGetParams, *node, &kernel))
    note_kernel(entry, &kernel);
  if (kind == NODE_ALLOCATION) {
    platform_node_ranges(*node, kind, ranges);
    allocation_record_in_graph(ranges[0]);
  }
  platform_leave(scope);
  return status;
}

static Status instantiated(GraphLoan *loan, void *const *executable,
                           Status status) {
  graph_instantiated(loan, status ? NULL : *executable, status);
  return status;
}

INTERCEPT(instantiate_with_log, (hipGraphInstantiate), (void **, executable),
          (void *, graph), (void *, error_node), (char *, log),
          (size_t, log_bytes)) {
  GraphLoan loan = graph_lend(graph);
  return instantiated(&loan, executable,
                      real(executable, graph, error_node, log, log_bytes));
}

// The last parameter is flags or a pointer.
INTERCEPT(instantiate,
          (hipGraphInstantiateWithFlags, hipGraphInstantiateWithParams,
           cudaGraphInstantiate, cudaGraphInstantiateWithFlags,
           cudaGraphInstantiateWithParams, cudaGraphInstantiateWithParams_ptsz,
           cuGraphInstantiateWithFlags, cuGraphInstantiateWithParams,
           cuGraphInstantiateWithParams_ptsz),
          (void **, executable), (void *, graph), (uint64_t, options)) {
  GraphLoan loan = graph_lend(graph);
  return instantiated(&loan, executable, real(executable, graph, options));
}

// CUDA has one result where HIP has two.
INTERCEPT(update,
          (hipGraphExecUpdate, cudaGraphExecUpdate, cuGraphExecUpdate_v2),
          (void *, executable), (void *, graph), (void *, result),
          (void *, second_result)) {
  GraphLoan loan = graph_lend(graph);
  Status status = real(executable, graph, result, second_result);
  graph_updated(&loan, executable, status);
  return status;
}

INTERCEPT(update_child,
          (hipGraphExecChildGraphNodeSetParams,
           cudaGraphExecChildGraphNodeSetParams),
          (void *, executable), (void *, node), (void *, graph)) {
  GraphLoan loan = graph_lend(graph);
  Status status = real(executable, node, graph);
  graph_child_updated(&loan, executable, node, status);
  return status;
}

// Changes `kernel` into the call that hipsan makes.
static CheckedNode *check_node(const Entry *entry, KernelNode *kernel) {
  note_kernel(entry, kernel);
  KernelCall call = kernel_node_to_call(kernel, entry->is_driver);
  CheckedNode *checked = checked_node_create(&call);
  if (checked)
    kernel_node_from_call(kernel, &checked->launch.call);
  return checked;
}

static Status updated_node(Status status, void *executable, void *node,
                           CheckedNode *checked) {
  if (status)
    checked_node_destroy(checked);
  else
    graph_node_updated(executable, node, checked);
  return status;
}

INTERCEPT(update_kernel_node,
          (hipGraphExecKernelNodeSetParams, cudaGraphExecKernelNodeSetParams,
           cuGraphExecKernelNodeSetParams_v2),
          (void *, executable), (void *, node), (const KernelNode *, kernel)) {
  if (!kernel)
    return real(executable, node, kernel);
  AnyNode changed = {0};
  memcpy(&changed.kernel, kernel,
         sizeof *kernel + (entry->is_driver ? 2 * sizeof(void *) : 0));
  CheckedNode *checked = check_node(entry, &changed.kernel);
  return updated_node(real(executable, node, &changed.kernel), executable, node,
                      checked);
}

INTERCEPT(update_any_node,
          (hipGraphExecNodeSetParams, cudaGraphExecNodeSetParams),
          (void *, executable), (void *, node),
          (const AnyNode *, description)) {
  if (!description)
    return real(executable, node, description);
  if (description->type == NODE_TYPE_GRAPH) {
    GraphLoan loan = graph_lend(description->graph);
    Status status = real(executable, node, description);
    graph_child_updated(&loan, executable, node, status);
    return status;
  }
  AnyNode changed = *description;
  CheckedNode *checked = changed.type == NODE_TYPE_KERNEL
                             ? check_node(entry, &changed.kernel)
                             : NULL;
  return updated_node(real(executable, node, &changed), executable, node,
                      checked);
}

INTERCEPT(replay,
          (hipGraphLaunch, hipGraphLaunch_spt, cudaGraphLaunch,
           cudaGraphLaunch_ptsz, cuGraphLaunch, cuGraphLaunch_ptsz),
          (void *, executable), (void *, stream)) {
  const Executable *known = graph_before_replay(executable, entry->name);
  Status status = real(executable, stream);
  if (!status)
    graph_after_replay(known);
  return status;
}

INTERCEPT(destroy_graph, (hipGraphDestroy, cudaGraphDestroy, cuGraphDestroy),
          (void *, graph)) {
  return graph_may_be_destroyed(graph, real) ? real(graph) : STATUS_SUCCESS;
}

INTERCEPT(destroy_node,
          (hipGraphDestroyNode, cudaGraphDestroyNode, cuGraphDestroyNode),
          (void *, node)) {
  graph_node_destroyed(node);
  return real(node);
}

INTERCEPT(destroy_executable,
          (hipGraphExecDestroy, cudaGraphExecDestroy, cuGraphExecDestroy),
          (void *, executable)) {
  void *source = graph_executable_forget(executable);
  Status status = real(executable);
  graph_release(source);
  return status;
}
