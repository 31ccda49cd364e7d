// The part of runtime/platform.h that reads and changes graphs.
#include "platform/types.h"

#include <stdlib.h>

KernelCall kernel_node_to_call(const KernelNode *node, bool is_driver) {
  const HipKernelNode *hip = &node->hip;
  const CudaKernelNode *cuda = &node->cuda;
  if (vendor_is_hip)
    return (KernelCall){{hip->function, false}, hip->grid,      hip->block,
                        hip->shared_bytes,      hip->arguments, hip->extra};
  return (KernelCall){
      {cuda->function, is_driver}, cuda->grid,      cuda->block,
      cuda->shared_bytes,          cuda->arguments, cuda->extra};
}

void kernel_node_from_call(KernelNode *node, const KernelCall *call) {
  if (vendor_is_hip)
    node->hip =
        (HipKernelNode){call->block, call->extra,     call->function.address,
                        call->grid,  call->arguments, call->shared_bytes};
  else
    node->cuda =
        (CudaKernelNode){call->function.address, call->grid,      call->block,
                         call->shared_bytes,     call->arguments, call->extra};
}

void **platform_graph_nodes(void *graph, size_t *count) {
  void **nodes = NULL;
  *count = 0;
  if (!graph || RUNTIME(GraphGetNodes, graph, nodes, count) || !*count)
    return NULL;
  nodes = NEW(void *, *count);
  if (RUNTIME(GraphGetNodes, graph, nodes, count))
    *count = 0;
  return nodes;
}

NodeKind platform_node_kind(void *node) {
  int type = -1;
  // The CUDA runtime refuses the types that only the driver has.
  if (vendor_is_hip)
    CALL(hipGraphNodeGetType, node, &type);
  else
    CALL(cuGraphNodeGetType, node, &type);
  switch (type) {
  case NODE_TYPE_KERNEL:
    return NODE_KERNEL;
  case NODE_TYPE_COPY:
    return NODE_COPY;
  case NODE_TYPE_FILL:
    return NODE_FILL;
  case NODE_TYPE_GRAPH:
    return NODE_CHILD_GRAPH;
  case NODE_TYPE_ALLOCATION:
    return NODE_ALLOCATION;
  case NODE_TYPE_FREE:
    return NODE_FREE;
  case NODE_TYPE_CUDA_CONDITIONAL:
    return vendor_is_hip ? NODE_OTHER : NODE_CONDITIONAL;
  default:
    return NODE_OTHER;
  }
}

void *platform_child_graph(void *node) {
  void *graph = NULL;
  return RUNTIME(GraphChildGraphNodeGetGraph, node, &graph) ? NULL : graph;
}

void platform_node_ranges(void *node, NodeKind kind, Range ranges[2]) {
  union {
    AllocationNode allocation;
    Copy3D copy;
    HipFillNode hip_fill;
    CudaFillNode cuda_fill;
  } found = {0};
  if (kind == NODE_ALLOCATION &&
      !RUNTIME(GraphMemAllocNodeGetParams, node, &found))
    ranges[0] =
        (Range){address_of(found.allocation.pointer), found.allocation.bytes};
  else if (kind == NODE_FREE)
    RUNTIME(GraphMemFreeNodeGetParams, node, &ranges[0].address);
  else if (kind == NODE_FILL &&
           !RUNTIME(GraphMemsetNodeGetParams, node, &found))
    ranges[0] = fill_node_range(&found);
  else if (kind == NODE_COPY &&
           !RUNTIME(GraphMemcpyNodeGetParams, node, &found)) {
    ranges[0] = copy_side_range(&found.copy.to, found.copy.extent);
    ranges[1] = copy_side_range(&found.copy.from, found.copy.extent);
  }
}

bool platform_get_kernel_node(void *handle, KernelCall *call) {
  KernelNode node = {0};
  // The CUDA runtime can only name the kernels that were registered with it.
  bool is_driver = RUNTIME(GraphKernelNodeGetParams, handle, &node);
  if (is_driver &&
      (vendor_is_hip || CALL(cuGraphKernelNodeGetParams, handle, &node)))
    return false;
  *call = kernel_node_to_call(&node, is_driver);
  return true;
}

bool platform_set_kernel_node(void *executable, void *handle,
                              const KernelCall *call) {
  KernelNode node;
  kernel_node_from_call(&node, call);
  if (!vendor_is_hip && call->function.is_handle)
    return !(executable ? CALL(cuGraphExecKernelNodeSetParams, executable,
                               handle, &node)
                        : CALL(cuGraphKernelNodeSetParams, handle, &node));
  return !(executable ? RUNTIME(GraphExecKernelNodeSetParams, executable,
                                handle, &node)
                      : RUNTIME(GraphKernelNodeSetParams, handle, &node));
}

bool platform_update_child_graph(void *executable, void *node, void *child) {
  return !RUNTIME(GraphExecChildGraphNodeSetParams, executable, node, child);
}
