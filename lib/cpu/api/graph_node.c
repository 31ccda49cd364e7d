// Each kind of node: adding it, reading it, and changing it in a graph or in an
// executable graph.
#include "cpu/api/graph.h"

static hipError_t make_kernel_node(const hipKernelNodeParams *kernel,
                                   Command *command) {
  VALID(kernel);
  return make_launch(&(LaunchRequest){kernel->func, kernel->gridDim,
                                      kernel->blockDim, kernel->sharedMemBytes,
                                      kernel->kernelParams,
                                      .extra = kernel->extra},
                     current_device(), command);
}

static hipError_t make_linear(void *to, const void *from, size_t bytes,
                              hipMemcpyKind kind, Command *command) {
  hipMemcpy3DParms copy = linear_copy(to, from, bytes, kind);
  return make_copy(&copy, command);
}

static hipError_t make_to_symbol(const void *symbol, const void *from,
                                 size_t bytes, size_t offset,
                                 hipMemcpyKind kind, Command *command) {
  void *to;
  TRY(symbol_range(symbol, offset, bytes, &to));
  return make_linear(to, from, bytes, kind, command);
}

static hipError_t make_from_symbol(void *to, const void *symbol, size_t bytes,
                                   size_t offset, hipMemcpyKind kind,
                                   Command *command) {
  void *from;
  TRY(symbol_range(symbol, offset, bytes, &from));
  return make_linear(to, from, bytes, kind, command);
}

static hipError_t make_memset(const hipMemsetParams *rows, Command *command) {
  VALID(rows && rows->width && rows->height);
  return make_fill(&(Fill){*rows, .depth = 1}, command);
}

static hipError_t make_host(const hipHostNodeParams *host, Command *command) {
  VALID(host && host->fn);
  ANSWER(command, (Command){COMMAND_HOST, .host = *host});
}

static hipError_t make_child(hipGraph_t graph, Command *command) {
  VALID(is_handle(graph, HANDLE_GRAPH));
  ANSWER(command, (Command){COMMAND_GRAPH, .graph = clone_graph(graph)});
}

static hipError_t make_event(CommandKind kind, hipEvent_t event,
                             Command *command) {
  VALID(is_handle(event, HANDLE_EVENT));
  ANSWER(command, (Command){kind, .event = retain_event(event)});
}

static hipError_t make_free(void *address, Command *command) {
  const Allocation *allocation = find_allocation(address);
  VALID(allocation && allocation->base == address &&
        allocation->is_graph_memory);
  ANSWER(command, (Command){COMMAND_FREE, .freed = address});
}

static hipError_t make_any(hipGraphNodeParams *any, Command *command) {
  VALID(any);
  switch (any->type) {
  case hipGraphNodeTypeKernel:
    return make_kernel_node(&any->kernel, command);
  case hipGraphNodeTypeMemcpy:
    return make_copy(&any->memcpy.copyParams, command);
  case hipGraphNodeTypeMemset:
    return make_memset(&any->memset, command);
  case hipGraphNodeTypeHost:
    return make_host(&any->host, command);
  case hipGraphNodeTypeGraph:
    return make_child(any->graph.graph, command);
  case hipGraphNodeTypeEmpty:
    ANSWER(command, (Command){.kind = COMMAND_NOTHING});
  case hipGraphNodeTypeWaitEvent:
    return make_event(COMMAND_WAIT_EVENT, any->eventWait.event, command);
  case hipGraphNodeTypeEventRecord:
    return make_event(COMMAND_RECORD, any->eventRecord.event, command);
  case hipGraphNodeTypeMemAlloc:
    return make_graph_allocation(&any->alloc, command);
  case hipGraphNodeTypeMemFree:
    return make_free(any->free.dptr, command);
  default:
    return fail(hipErrorNotSupported);
  }
}

static bool has_kind(const Node *node, CommandKind kind) {
  return is_handle(node, HANDLE_NODE) && node->command.kind == kind;
}

// The new command is made first, since it may be built from the old one's data.
static hipError_t set_command(Node *node, Command command) {
  if (!has_kind(node, command.kind)) {
    drop_command(&command);
    return fail(hipErrorInvalidValue);
  }
  if (command.kind == COMMAND_LAUNCH)
    command.launch.grid.is_cooperative =
        node->command.launch.grid.is_cooperative;
  replace_command(node, command);
  return hipSuccess;
}

#define DEFINE_ADD(name, make, parameters, ...)                                \
  EXPORT hipError_t name(Node **node, hipGraph_t graph,                        \
                         Node *const *dependencies, size_t dependency_count,   \
                         UNWRAP parameters) {                                  \
    API_CALL;                                                                  \
    Command command;                                                           \
    TRY(make(__VA_ARGS__, &command));                                          \
    return add_node(node, graph, dependencies, dependency_count, command);     \
  }
#define DEFINE_SET(suffix, make, parameters, ...)                              \
  EXPORT hipError_t hipGraph##suffix(Node *node, UNWRAP parameters) {          \
    API_CALL;                                                                  \
    Command command;                                                           \
    TRY(make(__VA_ARGS__, &command));                                          \
    return set_command(node, command);                                         \
  }
#define DEFINE_EXEC_SET(suffix, make, parameters, ...)                         \
  EXPORT hipError_t hipGraphExec##suffix(hipGraphExec_t exec, Node *node,      \
                                         UNWRAP parameters) {                  \
    API_CALL;                                                                  \
    Command command;                                                           \
    TRY(find_exec_node(exec, node, &node));                                    \
    TRY(make(__VA_ARGS__, &command));                                          \
    return set_command(node, command);                                         \
  }
#define DEFINE_NODE(add, set, ...)                                             \
  DEFINE_ADD(hipGraphAdd##add, __VA_ARGS__)                                    \
  DEFINE_SET(set, __VA_ARGS__)                                                 \
  DEFINE_EXEC_SET(set, __VA_ARGS__)
#define DEFINE_GET(name, Type, kind, member)                                   \
  hipError_t name(Node *node, Type *value) {                                   \
    API_CALL;                                                                  \
    VALID(has_kind(node, kind));                                               \
    ANSWER(value, node->command.member);                                       \
  }

// clang-format off
DEFINE_NODE(Node, NodeSetParams, make_any, (hipGraphNodeParams *any), any)
DEFINE_NODE(KernelNode, KernelNodeSetParams, make_kernel_node,
            (const hipKernelNodeParams *kernel), kernel)
DEFINE_NODE(MemcpyNode1D, MemcpyNodeSetParams1D, make_linear,
            (void *to, const void *from, size_t bytes, hipMemcpyKind kind),
            to, from, bytes, kind)
DEFINE_NODE(MemcpyNodeToSymbol, MemcpyNodeSetParamsToSymbol, make_to_symbol,
            (const void *symbol, const void *from, size_t bytes, size_t offset,
             hipMemcpyKind kind),
            symbol, from, bytes, offset, kind)
DEFINE_NODE(MemcpyNodeFromSymbol, MemcpyNodeSetParamsFromSymbol,
            make_from_symbol,
            (void *to, const void *symbol, size_t bytes, size_t offset,
             hipMemcpyKind kind),
            to, symbol, bytes, offset, kind)
DEFINE_NODE(MemsetNode, MemsetNodeSetParams, make_memset,
            (const hipMemsetParams *rows), rows)
DEFINE_NODE(HostNode, HostNodeSetParams, make_host,
            (const hipHostNodeParams *host), host)
DEFINE_NODE(EventRecordNode, EventRecordNodeSetEvent, make_event,
            (hipEvent_t event), COMMAND_RECORD, event)
DEFINE_NODE(EventWaitNode, EventWaitNodeSetEvent, make_event,
            (hipEvent_t event), COMMAND_WAIT_EVENT, event)
DEFINE_ADD(hipGraphAddMemcpyNode, make_copy, (const hipMemcpy3DParms *copy),
           copy)
DEFINE_SET(MemcpyNodeSetParams, make_copy, (const hipMemcpy3DParms *copy), copy)
DEFINE_EXEC_SET(MemcpyNodeSetParams, make_copy, (hipMemcpy3DParms *copy), copy)
DEFINE_ADD(hipGraphAddChildGraphNode, make_child, (hipGraph_t child), child)
DEFINE_EXEC_SET(ChildGraphNodeSetParams, make_child, (hipGraph_t child), child)
DEFINE_ADD(hipGraphAddMemAllocNode, make_graph_allocation,
           (hipMemAllocNodeParams *allocation), allocation)
DEFINE_ADD(hipGraphAddMemFreeNode, make_free, (void *address), address)
DEFINE_ADD(hipDrvGraphAddMemFreeNode, make_free, (void *address), address)
DEFINE_GET(hipGraphMemcpyNodeGetParams, hipMemcpy3DParms, COMMAND_COPY, copy)
DEFINE_GET(hipGraphMemsetNodeGetParams, hipMemsetParams, COMMAND_FILL,
           fill.rows)
DEFINE_GET(hipGraphHostNodeGetParams, hipHostNodeParams, COMMAND_HOST, host)
DEFINE_GET(hipGraphChildGraphNodeGetGraph, hipGraph_t, COMMAND_GRAPH, graph)
DEFINE_GET(hipGraphEventRecordNodeGetEvent, hipEvent_t, COMMAND_RECORD, event)
DEFINE_GET(hipGraphEventWaitNodeGetEvent, hipEvent_t, COMMAND_WAIT_EVENT, event)
DEFINE_GET(hipGraphMemAllocNodeGetParams, hipMemAllocNodeParams,
           COMMAND_ALLOCATE, allocation)
// clang-format on

hipError_t hipGraphAddEmptyNode(Node **node, hipGraph_t graph,
                                Node *const *dependencies, size_t count) {
  API_CALL;
  return add_node(node, graph, dependencies, count,
                  (Command){.kind = COMMAND_NOTHING});
}

hipError_t hipDrvGraphAddMemcpyNode(Node **node, hipGraph_t graph,
                                    Node *const *dependencies, size_t count,
                                    const HIP_MEMCPY3D *copy,
                                    hipCtx_t context) {
  hipMemcpy3DParms converted;
  VALID(context);
  TRY(convert_copy(copy, &converted));
  return hipGraphAddMemcpyNode(node, graph, dependencies, count, &converted);
}

hipError_t hipGraphMemFreeNodeGetParams(Node *node, void *address) {
  API_CALL;
  VALID(has_kind(node, COMMAND_FREE));
  ANSWER((void **)address, node->command.freed);
}

hipError_t hipGraphKernelNodeGetParams(Node *node,
                                       hipKernelNodeParams *kernel) {
  API_CALL;
  VALID(has_kind(node, COMMAND_LAUNCH));
  const Grid *grid = &node->command.launch.grid;
  const Signature *signature = node->command.launch.kernel->signature;
  if (!node->parameters)
    node->parameters = allocate(signature->argument_count * sizeof(void *));
  for (uint32_t i = 0; i < signature->argument_count; ++i)
    node->parameters[i] =
        (char *)grid->arguments + signature->arguments[i].offset;
  const uint32_t *items = grid->items, *size = grid->block_size;
  ANSWER(kernel,
         (hipKernelNodeParams){.func = (void *)node->command.launch.function,
                               .gridDim = {(items[0] - 1) / size[0] + 1,
                                           (items[1] - 1) / size[1] + 1,
                                           (items[2] - 1) / size[2] + 1},
                               .blockDim = {size[0], size[1], size[2]},
                               .kernelParams = node->parameters,
                               .sharedMemBytes = grid->dynamic_shared_bytes});
}

hipError_t hipGraphKernelNodeGetAttribute(Node *node, hipKernelNodeAttrID name,
                                          hipKernelNodeAttrValue *value) {
  API_CALL;
  VALID(has_kind(node, COMMAND_LAUNCH));
  if (name == hipKernelNodeAttributeAccessPolicyWindow)
    ANSWER(value, node->access_window);
  if (name == hipKernelNodeAttributePriority)
    ANSWER(value, node->priority);
  VALID(name == hipKernelNodeAttributeCooperative);
  ANSWER(value, (hipKernelNodeAttrValue){
                    .cooperative = node->command.launch.grid.is_cooperative});
}

hipError_t hipGraphKernelNodeSetAttribute(Node *node, hipKernelNodeAttrID name,
                                          const hipKernelNodeAttrValue *value) {
  API_CALL;
  VALID(has_kind(node, COMMAND_LAUNCH) && value);
  if (name == hipKernelNodeAttributeAccessPolicyWindow)
    ANSWER(&node->access_window, *value);
  if (name == hipKernelNodeAttributePriority)
    ANSWER(&node->priority, *value);
  VALID(name == hipKernelNodeAttributeCooperative);
  Grid *grid = &node->command.launch.grid;
  REQUIRE(!value->cooperative || count_blocks(grid) <= grid->resident_blocks,
          hipErrorCooperativeLaunchTooLarge);
  ANSWER(&grid->is_cooperative, value->cooperative);
}

hipError_t hipGraphKernelNodeCopyAttributes(Node *from, Node *to) {
  static const hipKernelNodeAttrID names[] = {
      hipKernelNodeAttributeAccessPolicyWindow, hipKernelNodeAttributePriority,
      hipKernelNodeAttributeCooperative};
  for (size_t i = 0; i < COUNT_OF(names); ++i) {
    hipKernelNodeAttrValue value;
    TRY(hipGraphKernelNodeGetAttribute(from, names[i], &value));
    TRY(hipGraphKernelNodeSetAttribute(to, names[i], &value));
  }
  return hipSuccess;
}
