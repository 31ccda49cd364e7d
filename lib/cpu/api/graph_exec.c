// Executable graphs. A launch queues the nodes in one order that their
// dependencies allow.
#include "cpu/api/graph.h"

typedef struct hipGraphExec {
  HandleKind kind;
  Graph *graph;
  Nodes order;
  unsigned long long flags;
  Point last_launch;
} GraphExec;

hipError_t find_exec_node(GraphExec *exec, const Node *original, Node **node) {
  VALID(is_handle(exec, HANDLE_GRAPH_EXEC) &&
        find_clone(exec->graph, original));
  ANSWER(node, find_clone(exec->graph, original));
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t *result,
                                        hipGraph_t graph,
                                        unsigned long long flags) {
  API_CALL;
  VALID(result && is_handle(graph, HANDLE_GRAPH));
  VALID(flags < 2ull * hipGraphInstantiateFlagUseNodePriority);
  GraphExec *exec = add_handle(allocate(sizeof *exec), HANDLE_GRAPH_EXEC);
  exec->graph = clone_graph(graph);
  exec->flags = flags;
  if (sort_nodes(exec->graph, &exec->order))
    ANSWER(result, exec);
  hipGraphExecDestroy(exec);
  return fail(hipErrorInvalidValue);
}

hipError_t hipGraphInstantiate(hipGraphExec_t *exec, hipGraph_t graph,
                               Node **error_node, char *log, size_t log_bytes) {
  if (error_node)
    *error_node = NULL;
  if (log && log_bytes)
    *log = 0;
  return hipGraphInstantiateWithFlags(exec, graph, 0);
}

hipError_t
hipGraphInstantiateWithParams(hipGraphExec_t *exec, hipGraph_t graph,
                              hipGraphInstantiateParams *parameters) {
  VALID(parameters);
  hipError_t error =
      hipGraphInstantiateWithFlags(exec, graph, parameters->flags);
  parameters->errNode_out = NULL;
  parameters->result_out =
      error ? hipGraphInstantiateError : hipGraphInstantiateSuccess;
  return error;
}

hipError_t hipGraphExecDestroy(hipGraphExec_t exec) {
  API_CALL;
  VALID(is_handle(exec, HANDLE_GRAPH_EXEC));
  remove_handle(exec);
  // Queued commands are copies, but may need what the graph keeps alive.
  bool owns_resources = exec->graph->user_objects.count;
  FOR_EACH (node, exec->order) {
    owns_resources |= (*node)->command.kind == COMMAND_ALLOCATE ||
                      (*node)->command.kind == COMMAND_GRAPH;
  }
  if (owns_resources)
    wait_for(exec->last_launch);
  destroy_graph(exec->graph);
  CLEAR(exec->order);
  free(exec);
  return hipSuccess;
}

EXPORT hipError_t hipGraphExecGetFlags(hipGraphExec_t exec,
                                       unsigned long long *flags) {
  API_CALL;
  VALID(is_handle(exec, HANDLE_GRAPH_EXEC));
  ANSWER(flags, exec->flags);
}

static void enqueue_nodes(Stream *stream, const Nodes *order) {
  FOR_EACH (node, *order) {
    const Command *command = &(*node)->command;
    Nodes children = {0};
    if ((*node)->is_disabled)
      continue;
    switch (command->kind) {
    case COMMAND_GRAPH:
      sort_nodes(command->graph, &children);
      enqueue_nodes(stream, &children);
      CLEAR(children);
      break;
    case COMMAND_WAIT_EVENT:
      enqueue(stream, (Command){COMMAND_WAIT, .point = command->event->point});
      break;
    case COMMAND_ALLOCATE:
      set_graph_memory_live(command->allocation.dptr, true);
      break;
    case COMMAND_FREE:
      set_graph_memory_live(command->freed, false);
      break;
    default:
      enqueue(stream, copy_command(command));
    }
  }
}

hipError_t hipGraphLaunch(hipGraphExec_t exec, hipStream_t stream) {
  API_CALL;
  VALID(is_handle(exec, HANDLE_GRAPH_EXEC));
  TRY(resolve_stream(&stream));
  TRY(stream->device->fault);
  if (stream->capture)
    return submit(stream,
                  (Command){COMMAND_GRAPH, .graph = clone_graph(exec->graph)});
  if (exec->last_launch.stream != stream && !has_passed(exec->last_launch))
    enqueue(stream, (Command){COMMAND_WAIT, .point = exec->last_launch});
  enqueue_nodes(stream, &exec->order);
  exec->last_launch = (Point){stream, stream->submitted};
  wait_for_room(stream);
  return hipSuccess;
}

hipError_t hipGraphUpload(hipGraphExec_t exec, hipStream_t stream) {
  API_CALL;
  VALID(is_handle(exec, HANDLE_GRAPH_EXEC));
  return resolve_stream(&stream);
}

static hipGraphExecUpdateResult compare_nodes(const Node *old,
                                              const Node *new) {
  if (old->command.kind != new->command.kind)
    return hipGraphExecUpdateErrorNodeTypeChanged;
  if (old->dependencies.count != new->dependencies.count)
    return hipGraphExecUpdateErrorTopologyChanged;
  return hipGraphExecUpdateSuccess;
}

// Nodes are paired in order of creation.
hipError_t hipGraphExecUpdate(hipGraphExec_t exec, hipGraph_t graph,
                              Node **error_node,
                              hipGraphExecUpdateResult *result) {
  API_CALL;
  VALID(is_handle(exec, HANDLE_GRAPH_EXEC) && is_handle(graph, HANDLE_GRAPH) &&
        error_node && result);
  Node **old = exec->graph->nodes.items, **new = graph->nodes.items;
  size_t count = graph->nodes.count;
  *error_node = NULL;
  *result = count == exec->graph->nodes.count
                ? hipGraphExecUpdateSuccess
                : hipGraphExecUpdateErrorTopologyChanged;
  for (size_t i = 0; !*result && i < count; ++i)
    if ((*result = compare_nodes(old[i], new[i])))
      *error_node = new[i];
  REQUIRE(!*result, hipErrorGraphExecUpdateFailure);
  for (size_t i = 0; i < count; ++i)
    replace_command(old[i], copy_command(&new[i]->command));
  return hipSuccess;
}

static hipError_t find_switchable(GraphExec *exec, Node **node) {
  TRY(find_exec_node(exec, *node, node));
  CommandKind kind = (*node)->command.kind;
  VALID(kind == COMMAND_LAUNCH || kind == COMMAND_COPY || kind == COMMAND_FILL);
  return hipSuccess;
}

hipError_t hipGraphNodeSetEnabled(hipGraphExec_t exec, Node *node,
                                  unsigned is_enabled) {
  API_CALL;
  TRY(find_switchable(exec, &node));
  ANSWER(&node->is_disabled, !is_enabled);
}

hipError_t hipGraphNodeGetEnabled(hipGraphExec_t exec, Node *node,
                                  unsigned *is_enabled) {
  API_CALL;
  TRY(find_switchable(exec, &node));
  ANSWER(is_enabled, !node->is_disabled);
}
