// Bourdoncle's weak topological order, since the C API has no loop analysis.
#include "cpu/compiler/compiler.h"

#include <limits.h>

#define PLACED UINT_MAX

typedef struct BlockNode {
  LLVMBasicBlockRef block;
  unsigned number;         // in the depth-first search; 0 until visited
  unsigned index;          // in the order
  struct BlockNode *below; // on the search's stack
} BlockNode;

typedef struct {
  BlockOrder order;
  BlockNode *top;
  unsigned visited, first; // the order is filled from its end
} Search;

static int compare_nodes(const void *left, const void *right) {
  uintptr_t a = (uintptr_t)((const BlockNode *)left)->block;
  uintptr_t b = (uintptr_t)((const BlockNode *)right)->block;
  return (a > b) - (a < b);
}

static BlockNode *node_of(const BlockOrder *order, LLVMBasicBlockRef block) {
  return bsearch(&(BlockNode){.block = block}, order->nodes, order->node_count,
                 sizeof(BlockNode), compare_nodes);
}

static unsigned visit(Search *search, BlockNode *node);

// Returns the lowest number that the successors lead back to.
static unsigned visit_successors(Search *search, const BlockNode *node) {
  Value terminator = LLVMGetBasicBlockTerminator(node->block);
  unsigned lowest = PLACED;
  // Backwards, so that the order has the first successor first.
  for (unsigned i = LLVMGetNumSuccessors(terminator); i--;) {
    BlockNode *next = node_of(&search->order, LLVMGetSuccessor(terminator, i));
    unsigned reached = next->number ?: visit(search, next);
    lowest = reached < lowest ? reached : lowest;
  }
  return lowest;
}

static unsigned visit(Search *search, BlockNode *node) {
  node->below = search->top;
  search->top = node;
  unsigned number = node->number = ++search->visited;
  unsigned lowest = visit_successors(search, node);
  if (lowest < number)
    return lowest;
  for (; search->top != node; search->top = search->top->below)
    search->top->number = 0;
  search->top = node->below;
  node->number = PLACED;
  unsigned loop_end = 0;
  if (lowest == number) {
    loop_end = search->first;
    visit_successors(search, node);
  }
  node->index = --search->first;
  search->order.items[node->index] = (OrderedBlock){node->block, loop_end, -1};
  return PLACED;
}

BlockOrder order_blocks(Value function) {
  unsigned count = LLVMCountBasicBlocks(function);
  BlockOrder order = {allocate(count * sizeof(OrderedBlock)), count,
                      allocate(count * sizeof(BlockNode)), 0};
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
       block = LLVMGetNextBasicBlock(block))
    order.nodes[order.node_count++].block = block;
  qsort(order.nodes, count, sizeof(BlockNode), compare_nodes);
  Search search = {.order = order, .first = count};
  visit(&search, node_of(&order, LLVMGetEntryBasicBlock(function)));
  for (unsigned i = 0; i < count; ++i) // blocks that are never reached
    if (!order.nodes[i].number)
      visit(&search, &order.nodes[i]);
  for (unsigned header = 0; header < count; ++header)
    for (unsigned i = header; i < order.items[header].loop_end; ++i)
      order.items[i].loop = (int)header;
  return order;
}

unsigned index_of(const BlockOrder *order, LLVMBasicBlockRef block) {
  return node_of(order, block)->index;
}

bool is_in_loop(const BlockOrder *order, int loop, Value value) {
  if (!LLVMIsAInstruction(value))
    return false;
  unsigned index = index_of(order, LLVMGetInstructionParent(value));
  return index >= (unsigned)loop && index < order->items[loop].loop_end;
}
