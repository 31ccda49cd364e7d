// A graph's nodes hold commands. An executable graph is a private clone.
#ifndef HIPSAN_CPU_GRAPH_H
#define HIPSAN_CPU_GRAPH_H

#include "cpu/api/api.h"

typedef struct hipGraphNode Node;
typedef ARRAY(Node *) Nodes;

struct hipGraphNode {
  HandleKind kind;
  hipGraph_t graph;
  Command command;
  Nodes dependencies;
  uint64_t id, original_id; // the latter of the node that it is a clone of
  bool is_disabled;
  void **parameters; // what hipGraphKernelNodeGetParams last gave out
  hipLaunchAttributeValue access_window, priority;
  Node *clone;   // during clone_graph
  uint64_t mark; // during sort_nodes
};

typedef struct ihipGraph {
  HandleKind kind;
  Nodes nodes; // in order of creation, so their ids ascend
  ARRAY(hipUserObject_t) user_objects; // once for each reference
} Graph;

// graph.c
Graph *create_graph(void);
Graph *clone_graph(const Graph *graph);
void destroy_graph(Graph *graph);
// Takes over the command.
hipError_t add_node(Node **node, Graph *graph, Node *const *dependencies,
                    size_t count, Command command);
void replace_command(Node *node, Command command);
Node *find_clone(const Graph *clone, const Node *original);
bool sort_nodes(const Graph *graph, Nodes *sorted); // false if it has a cycle
hipGraphNodeType node_type(const Node *node);

// graph_exec.c
hipError_t find_exec_node(hipGraphExec_t exec, const Node *original,
                          Node **node);

// pool.c
hipError_t make_graph_allocation(hipMemAllocNodeParams *parameters,
                                 Command *command);
void retain_graph_memory(void *address);
void set_graph_memory_live(void *address, bool is_live);
void release_graph_memory(void *address);

#endif
