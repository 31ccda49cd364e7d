#include "conditions.h"

void add_edge(Edge **edges, Block from, Block to) {
  Value terminator = LLVMGetBasicBlockTerminator(from);
  unsigned ways = 0, count = LLVMGetNumSuccessors(terminator);
  for (unsigned i = 0; i < count; ++i)
    ways += LLVMGetSuccessor(terminator, i) == to;
  if (ways < count &&
      (LLVMIsABranchInst(terminator) || LLVMIsASwitchInst(terminator)))
    arrput(*edges, ((Edge){terminator, to}));
}

// Back edges do not count: they come from blocks that this one dominates.
static bool is_only_way_in(Block from, Block block) {
  Block *all = predecessors(block);
  bool only = true;
  FOR_EACH(other, all)
    only &= *other == from || bridge_dominates(block, *other);
  arrfree(all);
  return only;
}

Edge *dominating_edges(Block top, Block block) {
  Edge *edges = NULL;
  for (Block above; block != top && (above = bridge_immediate_dominator(block));
       block = above)
    if (is_only_way_in(above, block))
      add_edge(&edges, above, block);
  for (ptrdiff_t low = 0, high = arrlen(edges) - 1; low < high; ++low, --high) {
    Edge first = edges[low];
    edges[low] = edges[high];
    edges[high] = first;
  }
  return edges;
}
