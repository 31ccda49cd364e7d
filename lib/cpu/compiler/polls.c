// Finds loops that wait for another work-item to change memory. They must let
// the rest of the block, and other blocks, run.
#include "cpu/compiler/compiler.h"

// How many instructions deep an address or a use is followed.
#define MAX_DEPTH 6
// So that the first value seen counts as a change.
#define UNLIKELY_VALUE UINT64_C(0x9e3779b97f4a7c15)

typedef struct {
  const BlockOrder *order;
  int header;
} Loop;

static bool is_inside(Loop loop, Value value) {
  return is_in_loop(loop.order, loop.header, value);
}

static bool watches_memory(Value instruction) {
  if (LLVMIsALoadInst(instruction))
    return LLVMGetVolatile(instruction) ||
           LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic;
  return LLVMIsAAtomicRMWInst(instruction) ||
         LLVMIsAAtomicCmpXchgInst(instruction);
}

static bool is_invariant(Loop loop, Value value, int depth) {
  if (!is_inside(loop, value))
    return true;
  if (depth == MAX_DEPTH || LLVMIsAPHINode(value) || watches_memory(value))
    return false;
  for (int i = 0; i < LLVMGetNumOperands(value); ++i)
    if (!is_invariant(loop, LLVMGetOperand(value, i), depth + 1))
      return false;
  return true;
}

static bool decides_branch(Loop loop, Value value, int depth) {
  if (LLVMIsATerminatorInst(value))
    return true;
  if (depth == MAX_DEPTH)
    return false;
  FOR_EACH_USE (use, value) {
    Value user = LLVMGetUser(use);
    if (is_inside(loop, user) && decides_branch(loop, user, depth + 1))
      return true;
  }
  return false;
}

// A compare-and-swap that expects the value it last saw waits for nobody.
static bool is_poll(Loop loop, Value instruction) {
  return watches_memory(instruction) &&
         is_invariant(loop, LLVMGetOperand(instruction, 0), 0) &&
         (!LLVMIsAAtomicCmpXchgInst(instruction) ||
          is_invariant(loop, LLVMGetOperand(instruction, 1), 0)) &&
         decides_branch(loop, instruction, 0);
}

// Whether nothing but memory changes from one iteration to the next.
static bool only_waits(Loop loop) {
  const OrderedBlock *header = &loop.order->items[loop.header];
  if (LLVMIsAPHINode(LLVMGetFirstInstruction(header->block)))
    return false;
  for (unsigned i = loop.header; i < header->loop_end; ++i)
    for (Value instruction =
             LLVMGetFirstInstruction(loop.order->items[i].block);
         instruction; instruction = LLVMGetNextInstruction(instruction))
      if (LLVMIsAStoreInst(instruction))
        return false;
  return true;
}

static void mark_poll(Loop loop, Value poll) {
  insert_at_entry(function_of(poll));
  Value last = LLVMBuildAlloca(builder, i64_type, "");
  LLVMBuildStore(builder, constant_i64(UNLIKELY_VALUE), last);
  insert_before(LLVMGetNextInstruction(poll));
  Value seen = LLVMIsAAtomicCmpXchgInst(poll)
                   ? LLVMBuildExtractValue(builder, poll, 0, "")
                   : poll;
  CALL_BUILTIN("cpu_poll", constant_i64(POSITION_ALONE), last, seen,
               constant_i32(only_waits(loop) ? POLL_STUCK : POLL_SAME));
}

void mark_polls(Value function) {
  BlockOrder order = order_blocks(function);
  FOR_EACH (item, order) {
    if (item->loop < 0)
      continue;
    Loop loop = {&order, item->loop};
    for (Value instruction = LLVMGetFirstInstruction(item->block); instruction;
         instruction = LLVMGetNextInstruction(instruction))
      if (is_poll(loop, instruction))
        mark_poll(loop, instruction);
  }
}
