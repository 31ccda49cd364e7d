// The nodes of one kernel's proof, while they are being made.
#ifndef HIPSAN_DESCRIBE_GRAPH_H
#define HIPSAN_DESCRIBE_GRAPH_H

#include "hipsan/proof.h"
#include "instrument/ir.h"

typedef uint32_t Node;

// Where a value that the graph cannot compute is made: the block, in one
// particular call of its function.
typedef struct {
  const void *call;
  Block block;
} Home;

enum { DEPENDS_ON_DATA = 1, DEPENDS_ON_INDEX = 2, DEPENDENCE_KNOWN = 4 };

typedef struct {
  HipsanNode *nodes;
  Home *homes;
  uint8_t *dependences;
  struct {
    HipsanNode key;
    Node value;
  } *known;
} Graph;

void graph_open(Graph *graph);
void graph_close(Graph *graph);

// Equal nodes are shared, and some sums folded.
Node make(Graph *graph, HipsanNodeKind kind, unsigned bits, uint32_t a,
          uint32_t b, uint32_t c);
// Of the operands' width.
Node make_binary(Graph *graph, HipsanNodeKind kind, Node a, Node b);
Node make_constant(Graph *graph, unsigned bits, int64_t number);
Node make_cast(Graph *graph, Node node, unsigned bits, bool is_signed);
// A node that is never shared, and whose fields the caller may set later.
Node make_distinct(Graph *graph, HipsanNodeKind kind, unsigned bits, Home home);

// Never shared either: conditions may be described only in part, so two choices
// that look alike need not agree.
Node make_choice(Graph *graph, Home home, Node value, Node condition,
                 Node others);

bool as_constant(const Graph *graph, Node node, int64_t *number);
// Splits off a constant that is added last. Returns the rest, which may be 0.
Node peel_constant(const Graph *graph, Node node, int64_t *constant);

// The node with the counter of `loop` replaced. Fails if anything else in it
// changes from one iteration to the next.
bool substitute(Graph *graph, Node *node, Home loop, Node counter,
                Node replacement);

// DEPENDS_ON_DATA, DEPENDS_ON_INDEX, or both.
unsigned dependence(Graph *graph, Node node);

#endif
