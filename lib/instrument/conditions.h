// The branch conditions that hold in a block.
#ifndef HIPSAN_INSTRUMENT_CONDITIONS_H
#define HIPSAN_INSTRUMENT_CONDITIONS_H

#include "ir.h"

// The way out of a conditional branch or a switch.
typedef struct {
  Value terminator;
  Block target;
} Edge;

// Appends the edge, if taking it says anything.
void add_edge(Edge **edges, Block from, Block to);
// The edges that every path from `top` to `block` takes, outermost first. `top`
// dominates `block`; NULL stands for the entry.
Edge *dominating_edges(Block top, Block block);

#endif
