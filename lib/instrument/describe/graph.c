#include "graph.h"

static Node append(Graph *graph, HipsanNode node, Home home) {
  arrput(graph->nodes, node);
  arrput(graph->homes, home);
  arrput(graph->dependences, 0);
  return arrlen(graph->nodes) - 1;
}

void graph_open(Graph *graph) {
  *graph = (Graph){0};
  append(graph, (HipsanNode){0}, (Home){0});
}

void graph_close(Graph *graph) {
  arrfree(graph->nodes);
  arrfree(graph->homes);
  arrfree(graph->dependences);
  hmfree(graph->known);
}

bool as_constant(const Graph *graph, Node node, int64_t *number) {
  HipsanNode fields = graph->nodes[node];
  *number = (int64_t)((uint64_t)fields.b << 32 | fields.a);
  return fields.kind == HIPSAN_NODE_CONSTANT;
}

Node peel_constant(const Graph *graph, Node node, int64_t *constant) {
  if (as_constant(graph, node, constant))
    return 0;
  HipsanNode fields = graph->nodes[node];
  if (fields.kind == HIPSAN_NODE_ADD && as_constant(graph, fields.b, constant))
    return fields.a;
  *constant = 0;
  return node;
}

static Node share(Graph *graph, HipsanNode node) {
  Node index = hmget(graph->known, node);
  if (!index) {
    index = append(graph, node, (Home){0});
    hmput(graph->known, node, index);
  }
  return index;
}

// Keeps an offset's constant outermost, where neighbors can be merged.
static Node make_offset_sum(Graph *graph, Node a, Node b) {
  int64_t first, second;
  a = peel_constant(graph, a, &first);
  b = peel_constant(graph, b, &second);
  int64_t constant = (int64_t)((uint64_t)first + second);
  Node rest =
      a && b ? share(graph, (HipsanNode){HIPSAN_NODE_ADD, 64, a, b, 0}) : a | b;
  if (rest && !constant)
    return rest;
  Node last = make_constant(graph, 64, constant);
  return rest ? share(graph, (HipsanNode){HIPSAN_NODE_ADD, 64, rest, last, 0})
              : last;
}

Node make(Graph *graph, HipsanNodeKind kind, unsigned bits, uint32_t a,
          uint32_t b, uint32_t c) {
  int64_t x, y;
  if (kind == HIPSAN_NODE_ADD && bits == 64)
    return make_offset_sum(graph, a, b);
  if (kind == HIPSAN_NODE_ADD && as_constant(graph, b, &y) && !y)
    return a;
  if (kind == HIPSAN_NODE_MUL && as_constant(graph, b, &y) && y == 1)
    return a;
  if (kind == HIPSAN_NODE_MUL && as_constant(graph, a, &x) &&
      (x == 0 || x == 1))
    return x ? b : a;
  if (kind == HIPSAN_NODE_TRUNC && as_constant(graph, a, &x) && x >= 0 &&
      !(x >> (bits - 1)))
    return make_constant(graph, bits, x);
  if (kind == HIPSAN_NODE_BOTH && !(a && b))
    return a | b;
  if (kind == HIPSAN_NODE_EITHER && !(a && b))
    return 0;
  return share(graph, (HipsanNode){kind, bits, a, b, c});
}

Node make_binary(Graph *graph, HipsanNodeKind kind, Node a, Node b) {
  return make(graph, kind, kind < HIPSAN_NODE_EQ ? graph->nodes[a].bits : 0, a,
              b, 0);
}

Node make_constant(Graph *graph, unsigned bits, int64_t number) {
  return share(graph, (HipsanNode){HIPSAN_NODE_CONSTANT, bits, (uint32_t)number,
                                   (uint64_t)number >> 32, 0});
}

Node make_cast(Graph *graph, Node node, unsigned bits, bool is_signed) {
  unsigned from = graph->nodes[node].bits;
  if (from == bits)
    return node;
  return make(graph,
              from > bits ? HIPSAN_NODE_TRUNC
              : is_signed ? HIPSAN_NODE_SEXT
                          : HIPSAN_NODE_ZEXT,
              bits, node, 0, 0);
}

Node make_distinct(Graph *graph, HipsanNodeKind kind, unsigned bits,
                   Home home) {
  return append(graph, (HipsanNode){kind, bits, 0, 0, 0}, home);
}

Node make_choice(Graph *graph, Home home, Node value, Node condition,
                 Node others) {
  return append(graph,
                (HipsanNode){HIPSAN_NODE_CHOICE, graph->nodes[value].bits,
                             value, condition, others},
                home);
}

typedef struct {
  Graph *graph;
  Home loop;
  Node counter, replacement;
  struct {
    Node key, value;
  } *done;
} Substitution;

static bool replace(Substitution *s, Node *node) {
  Home home = s->graph->homes[*node];
  HipsanNode fields = s->graph->nodes[*node];
  if (*node == s->counter) {
    *node = s->replacement;
    return true;
  }
  if (home.block)
    return home.call != s->loop.call ||
           !bridge_loop_contains(s->loop.block, home.block);
  if (fields.kind < HIPSAN_NODE_ADD)
    return true;
  Node result = hmget(s->done, *node);
  if (!result) {
    if (!replace(s, &fields.a) || !replace(s, &fields.b) ||
        !replace(s, &fields.c))
      return false;
    result =
        make(s->graph, fields.kind, fields.bits, fields.a, fields.b, fields.c);
    hmput(s->done, *node, result);
  }

  *node = result;
  return true;
}

bool substitute(Graph *graph, Node *node, Home loop, Node counter,
                Node replacement) {
  Substitution substitution = {graph, loop, counter, replacement, NULL};
  bool done = replace(&substitution, node);
  hmfree(substitution.done);
  return done;
}

// A counter is as good as loaded unless some limit is free of loaded data.
static unsigned counter_dependence(Graph *graph, Node counter) {
  for (Node list = graph->nodes[counter].a; list; list = graph->nodes[list].b)
    if (!(dependence(graph, graph->nodes[graph->nodes[list].a].b) &
          DEPENDS_ON_DATA))
      return DEPENDS_ON_INDEX;
  return DEPENDS_ON_INDEX | DEPENDS_ON_DATA;
}

static unsigned find_dependence(Graph *graph, Node node) {
  HipsanNode fields = graph->nodes[node];
  switch (fields.kind) {
  case HIPSAN_NODE_LOADED:
    return DEPENDS_ON_DATA;
  case HIPSAN_NODE_BLOCK:
  case HIPSAN_NODE_THREAD:
  case HIPSAN_NODE_BOUNDED:
    return DEPENDS_ON_INDEX;
  case HIPSAN_NODE_COUNTER:
    // The counter of a short loop names that loop.
    return fields.c
               ? DEPENDS_ON_INDEX | dependence(graph, graph->nodes[fields.c].c)
               : counter_dependence(graph, node);
  case HIPSAN_NODE_CHOICE:
    return dependence(graph, fields.a) | dependence(graph, fields.c);
  case HIPSAN_NODE_RECURRENCE:
    return DEPENDS_ON_INDEX | dependence(graph, fields.a) |
           dependence(graph, graph->nodes[fields.c].c);
  default:
    return fields.kind < HIPSAN_NODE_ADD
               ? 0
               : dependence(graph, fields.a) | dependence(graph, fields.b);
  }
}

unsigned dependence(Graph *graph, Node node) {
  if (!graph->dependences[node]) {
    graph->dependences[node] = DEPENDENCE_KNOWN; // ends cycles
    graph->dependences[node] |= find_dependence(graph, node);
  }
  return graph->dependences[node] & ~DEPENDENCE_KNOWN;
}
