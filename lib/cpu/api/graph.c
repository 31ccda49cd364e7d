// The structure of graphs.
#include "cpu/api/graph.h"

Graph *create_graph(void) {
  return add_handle(allocate(sizeof(Graph)), HANDLE_GRAPH);
}

static Node *create_node(Graph *graph, Command command) {
  static uint64_t last_id;
  Node *node = add_handle(allocate(sizeof *node), HANDLE_NODE);
  node->graph = graph;
  node->command = command;
  node->id = ++last_id;
  PUSH(graph->nodes, node);
  return node;
}

void replace_command(Node *node, Command command) {
  drop_command(&node->command);
  free((void *)node->parameters);
  node->parameters = NULL;
  node->command = command;
}

static void destroy_node(Node *node) {
  remove_handle(node);
  replace_command(node, (Command){.kind = COMMAND_NOTHING});
  CLEAR(node->dependencies);
  free(node);
}

Graph *clone_graph(const Graph *graph) {
  Graph *clone = create_graph();
  FOR_EACH (node, graph->nodes) {
    Node *copy = create_node(clone, copy_command(&(*node)->command));
    copy->original_id = (*node)->id;
    copy->access_window = (*node)->access_window;
    copy->priority = (*node)->priority;
    (*node)->clone = copy;
  }
  FOR_EACH (node, graph->nodes) {
    FOR_EACH (dependency, (*node)->dependencies) {
      PUSH((*node)->clone->dependencies, (*dependency)->clone);
    }
  }
  FOR_EACH (object, graph->user_objects) {
    hipUserObjectRetain(*object, 1);
    PUSH(clone->user_objects, *object);
  }
  return clone;
}

void destroy_graph(Graph *graph) {
  remove_handle(graph);
  FOR_EACH (node, graph->nodes) {
    destroy_node(*node);
  }
  FOR_EACH (object, graph->user_objects) {
    hipUserObjectRelease(*object, 1);
  }
  CLEAR(graph->nodes);
  CLEAR(graph->user_objects);
  free(graph);
}

static bool is_node_of(const Graph *graph, const Node *node) {
  return is_handle(node, HANDLE_NODE) && node->graph == graph;
}

static Node **find_node(const Nodes *nodes, const Node *wanted) {
  FOR_EACH (node, *nodes) {
    if (*node == wanted)
      return node;
  }
  return NULL;
}

static bool remove_node(Nodes *nodes, const Node *unwanted) {
  Node **place = find_node(nodes, unwanted);
  if (place)
    memmove((void *)place, (void *)(place + 1),
            (nodes->items + --nodes->count - place) * sizeof(Node *));
  return place;
}

hipError_t add_node(Node **node, Graph *graph, Node *const *dependencies,
                    size_t count, Command command) {
  bool is_valid =
      node && is_handle(graph, HANDLE_GRAPH) && (dependencies || !count);
  for (size_t i = 0; is_valid && i < count; ++i)
    is_valid = is_node_of(graph, dependencies[i]);
  if (!is_valid) {
    drop_command(&command);
    return fail(hipErrorInvalidValue);
  }
  // `node` may point into `dependencies`.
  Node *added = create_node(graph, command);
  for (size_t i = 0; i < count; ++i)
    PUSH(added->dependencies, dependencies[i]);
  ANSWER(node, added);
}

static int compare_original(const void *original, const void *clone) {
  uint64_t a = ((const Node *)original)->id;
  uint64_t b = (*(Node *const *)clone)->original_id ?: UINT64_MAX;
  return (a > b) - (a < b);
}

Node *find_clone(const Graph *clone, const Node *original) {
  if (!is_handle(original, HANDLE_NODE) || !clone->nodes.count)
    return NULL;
  Node **found =
      (Node **)bsearch(original, (void *)clone->nodes.items, clone->nodes.count,
                       sizeof(Node *), compare_original);
  return found ? *found : NULL;
}

// A depth-first search with its own stack, since chains of nodes get long.
bool sort_nodes(const Graph *graph, Nodes *sorted) {
  enum { UNSEEN, SORTED, SEARCHING }; // the last plus the dependencies visited
  Nodes path = {0};
  bool has_cycle = false;
  FOR_EACH (node, graph->nodes) {
    (*node)->mark = UNSEEN;
  }
  FOR_EACH (root, graph->nodes) {
    for (Node *next = *root; next || path.count;) {
      if (next && next->mark == UNSEEN)
        PUSH(path, next)->mark = SEARCHING;
      else if (next)
        has_cycle |= next->mark != SORTED;
      next = NULL;
      Node *top = path.count ? path.items[path.count - 1] : NULL;
      if (top && top->mark - SEARCHING < top->dependencies.count) {
        next = top->dependencies.items[top->mark++ - SEARCHING];
      } else if (top) {
        PUSH(*sorted, top)->mark = SORTED;
        --path.count;
      }
    }
  }
  CLEAR(path);
  return !has_cycle;
}

hipGraphNodeType node_type(const Node *node) {
  static const hipGraphNodeType types[] = {
      [COMMAND_NOTHING] = hipGraphNodeTypeEmpty,
      [COMMAND_LAUNCH] = hipGraphNodeTypeKernel,
      [COMMAND_COPY] = hipGraphNodeTypeMemcpy,
      [COMMAND_FILL] = hipGraphNodeTypeMemset,
      [COMMAND_HOST] = hipGraphNodeTypeHost,
      [COMMAND_RECORD] = hipGraphNodeTypeEventRecord,
      [COMMAND_FREE] = hipGraphNodeTypeMemFree,
      [COMMAND_WAIT_EVENT] = hipGraphNodeTypeWaitEvent,
      [COMMAND_ALLOCATE] = hipGraphNodeTypeMemAlloc,
      [COMMAND_GRAPH] = hipGraphNodeTypeGraph};
  return types[node->command.kind];
}

hipError_t hipGraphCreate(hipGraph_t *graph, unsigned flags) {
  API_CALL;
  VALID(!flags);
  ANSWER(graph, create_graph());
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
  API_CALL;
  VALID(is_handle(graph, HANDLE_GRAPH));
  destroy_graph(graph);
  return hipSuccess;
}

hipError_t hipGraphClone(hipGraph_t *clone, hipGraph_t graph) {
  API_CALL;
  VALID(is_handle(graph, HANDLE_GRAPH));
  ANSWER(clone, clone_graph(graph));
}

hipError_t hipGraphNodeFindInClone(Node **node, Node *original,
                                   hipGraph_t clone) {
  API_CALL;
  VALID(is_handle(clone, HANDLE_GRAPH) && find_clone(clone, original));
  ANSWER(node, find_clone(clone, original));
}

hipError_t hipGraphDestroyNode(Node *node) {
  API_CALL;
  VALID(is_handle(node, HANDLE_NODE));
  REQUIRE(node->command.kind != COMMAND_ALLOCATE &&
              node->command.kind != COMMAND_FREE,
          hipErrorNotSupported);
  remove_node(&node->graph->nodes, node);
  FOR_EACH (other, node->graph->nodes) {
    remove_node(&(*other)->dependencies, node);
  }
  destroy_node(node);
  return hipSuccess;
}

hipError_t hipGraphNodeGetType(Node *node, hipGraphNodeType *type) {
  API_CALL;
  VALID(is_handle(node, HANDLE_NODE));
  ANSWER(type, node_type(node));
}

hipError_t hipGraphAddDependencies(hipGraph_t graph, Node *const *from,
                                   Node *const *to, size_t count) {
  API_CALL;
  VALID(is_handle(graph, HANDLE_GRAPH) && (!count || (from && to)));
  for (size_t i = 0; i < count; ++i)
    VALID(is_node_of(graph, from[i]) && is_node_of(graph, to[i]) &&
          from[i] != to[i] && !find_node(&to[i]->dependencies, from[i]));
  for (size_t i = 0; i < count; ++i)
    PUSH(to[i]->dependencies, from[i]);
  return hipSuccess;
}

hipError_t hipGraphRemoveDependencies(hipGraph_t graph, Node *const *from,
                                      Node *const *to, size_t count) {
  API_CALL;
  VALID(is_handle(graph, HANDLE_GRAPH) && (!count || (from && to)));
  for (size_t i = 0; i < count; ++i)
    VALID(is_node_of(graph, to[i]) &&
          remove_node(&to[i]->dependencies, from[i]));
  return hipSuccess;
}

// A null array asks for the count. Entries beyond the list become null.
static hipError_t give_nodes(const Nodes *list, Node **nodes, size_t *count) {
  VALID(count);
  for (size_t i = 0; nodes && i < *count; ++i)
    nodes[i] = i < list->count ? list->items[i] : NULL;
  ANSWER(count, nodes && *count < list->count ? *count : list->count);
}

static hipError_t give_and_clear(Nodes list, Node **nodes, size_t *count) {
  hipError_t error = give_nodes(&list, nodes, count);
  CLEAR(list);
  return error;
}

hipError_t hipGraphGetNodes(hipGraph_t graph, Node **nodes, size_t *count) {
  API_CALL;
  VALID(is_handle(graph, HANDLE_GRAPH));
  return give_nodes(&graph->nodes, nodes, count);
}

hipError_t hipGraphGetRootNodes(hipGraph_t graph, Node **nodes, size_t *count) {
  API_CALL;
  VALID(is_handle(graph, HANDLE_GRAPH));
  Nodes roots = {0};
  FOR_EACH (node, graph->nodes) {
    if (!(*node)->dependencies.count)
      PUSH(roots, *node);
  }
  return give_and_clear(roots, nodes, count);
}

hipError_t hipGraphNodeGetDependencies(Node *node, Node **nodes,
                                       size_t *count) {
  API_CALL;
  VALID(is_handle(node, HANDLE_NODE));
  return give_nodes(&node->dependencies, nodes, count);
}

hipError_t hipGraphNodeGetDependentNodes(Node *node, Node **nodes,
                                         size_t *count) {
  API_CALL;
  VALID(is_handle(node, HANDLE_NODE));
  Nodes dependents = {0};
  FOR_EACH (other, node->graph->nodes) {
    if (find_node(&(*other)->dependencies, node))
      PUSH(dependents, *other);
  }
  return give_and_clear(dependents, nodes, count);
}

hipError_t hipGraphGetEdges(hipGraph_t graph, Node **from, Node **to,
                            size_t *count) {
  API_CALL;
  VALID(is_handle(graph, HANDLE_GRAPH) && count && !from == !to);
  Nodes sources = {0}, targets = {0};
  FOR_EACH (node, graph->nodes) {
    FOR_EACH (dependency, (*node)->dependencies) {
      PUSH(sources, *dependency);
      PUSH(targets, *node);
    }
  }
  give_and_clear(sources, from, &(size_t){*count});
  return give_and_clear(targets, to, count);
}
