// Executable graphs. The program's own graphs always hold the program's own
// kernels; checked ones are put in only while the vendor reads a graph.
// Nothing here needs a lock, unless it says so.
#ifndef HIPSAN_RUNTIME_GRAPHS_H
#define HIPSAN_RUNTIME_GRAPHS_H

#include "runtime/nodes.h"

// The vendor's call that reads `graph` goes between graph_lend() and one of the
// three functions after it. They take over `loan`, whether the call failed or
// not.
typedef struct {
  void *graph;
  Nodes nodes;
} GraphLoan;
GraphLoan graph_lend(void *graph);
void graph_instantiated(GraphLoan *loan, void *executable, Status status);
void graph_updated(GraphLoan *loan, void *executable, Status status);
void graph_child_updated(GraphLoan *loan, void *executable, void *node,
                         Status status);

// The executable's node now holds `checked`, which this takes over, and which
// is null for an unchecked kernel. Any ranges that it had are forgotten.
void graph_node_updated(void *executable, void *node, CheckedNode *checked);

// Returns false if an executable still needs the graph's nodes. It is then
// destroyed by `destroy` later.
bool graph_may_be_destroyed(void *graph, Status (*destroy)(void *graph));
void graph_node_destroyed(void *node);
// Call before the vendor's function, and pass the result to the next one.
void *graph_executable_forget(void *executable);
void graph_release(void *source);

typedef struct Executable Executable;
// Pass the result, which may be null, to the second if the replay is accepted.
Executable *graph_before_replay(void *executable, const char *api);
void graph_after_replay(const Executable *executable);

// A free that launches see by their serials. Needs the state mutex.
void graphs_note_ordered_free(void);

#endif
