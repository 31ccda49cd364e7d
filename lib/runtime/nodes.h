// The nodes of an executable graph that hipsan has to keep up to date.
#ifndef HIPSAN_RUNTIME_NODES_H
#define HIPSAN_RUNTIME_NODES_H

#include "runtime/captures.h"

// A kernel's node that hipsan can check.
typedef struct {
  Launch launch;
  KernelNote *note;
  uint64_t pinned_serial;
} CheckedNode;

typedef struct {
  void *handle;
  void *parent; // the top-level node of the child graph that it is in
  NodeKind kind;
  bool is_fixed;        // it can no longer be changed through its handle
  Range ranges[2];      // as from platform_node_ranges()
  CheckedNode *checked; // NULL for other kinds, and for unchecked kernels
} Node;

typedef struct {
  Node *items;
  size_t count;
} Nodes;

// Adds every node of the graph, those of its child graphs too, in order.
void nodes_read(Nodes *nodes, void *graph, void *parent);
void nodes_destroy(Nodes *nodes);

// NULL if the kernel is not to be checked.
CheckedNode *checked_node_create(const KernelCall *call);
void checked_node_destroy(CheckedNode *node);

// Looks at the node's objects again. Returns whether its call has changed.
bool checked_node_refresh(CheckedNode *node, bool needs_new_serial);

// Puts the checked kernels into the graph that the nodes were read from, or the
// program's own back.
void nodes_swap(const Node *nodes, size_t count, bool to_checked);

#endif
