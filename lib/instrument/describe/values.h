// Turns LLVM's values into nodes. It takes no hint from flags that make
// overflow undefined: the proof must hold for what the machine computes.
#ifndef HIPSAN_DESCRIBE_VALUES_H
#define HIPSAN_DESCRIBE_VALUES_H

#include "graph.h"
#include "instrument/conditions.h"
#include "instrument/kernel.h"

typedef struct {
  void *key;
  Node value;
} NodeMap;

// The kernel, or one call of a function from it.
typedef struct Scope {
  Graph *graph;
  Kernel *kernel;
  Value function;
  struct Scope *caller;
  Value call;
  NodeMap *values, *counters, *conditions[2];
  int depth; // of the recursion
} Scope;

// Longer chains of operations are hashes and the like, not addresses.
enum { MOST_DESCRIBED_DEPTH = 64 };

void scope_close(Scope *scope);

// An integer of at most 64 bits; or a pointer that has a sole root, as its
// offset from that.
Node describe_value(Scope *scope, Value value);
// What a pointer adds to its nearest root.
Node describe_steps(Scope *scope, Value pointer);
Node describe_unknown(Scope *scope, Value value);
// A read of the launch's geometry, or 0.
Node describe_geometry(Scope *scope, Value value);

typedef struct {
  Scope *scope; // that `root` is in
  Value root;   // NULL if there are several; then `pointer` has them
  Value pointer;
  Node offset;
} Place;

// Follows a pointer through the calls that passed it.
Place describe_pointer(Scope *scope, Value pointer);
// The address of a pointer into a kernel argument's object, or 0.
Node describe_address(Place place);

// What holds if an i1 value is `truth`.
Node describe_condition(Scope *scope, Value value, bool truth);
Node describe_edge(Scope *scope, Edge edge);
// What holds if control reached `to` from `from`, since it left `top`.
Node describe_route(Scope *scope, Block top, Block from, Block to);

Node describe_loop_phi(Scope *scope, Value phi);
// If a loop's phis only swap their values, as indices of double buffers do, the
// values that they start with. Otherwise NULL.
Value *rotating_values(Value phi);
// The SHORT_LOOP of a loop that halves or doubles, otherwise 0.
Node short_loop(Scope *scope, Block header);

#endif
