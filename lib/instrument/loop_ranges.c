#include "loop_ranges.h"

#include <stdlib.h>

// Each loop doubles its code, and a test costs about as much as two iterations.
enum {
  MOST_LOOPS = 12,
  MOST_INSTRUCTIONS = 600,
  FEWEST_ACCESSES = 2,
  FEWEST_ITERATIONS = 8
};
// In bytes. A longer range is left to the checked loop, so that no offset
// wraps.
#define LONGEST (INT64_C(1) << 31)

static bool is_convergent(Value instruction) {
  Value callee = callee_of(instruction);
  if (LLVMIsACallInst(instruction) && !callee)
    return true;
  return callee &&
         get_attribute(callee, LLVMAttributeFunctionIndex, "convergent");
}

// Threads that take different versions could not meet at a barrier. Returns the
// accesses that still need checks, or NULL if the loop must stay one.
static MemoryOp *survey_loop(Frame *frame, Block header) {
  MemoryOp *ops = NULL;
  int size = 0;
  // Not the remainder of an unrolled loop, for one.
  unsigned iterations = bridge_most_iterations(header);
  bool splits = bridge_preheader(header) &&
                (!iterations || iterations >= FEWEST_ITERATIONS);
  FOR_EACH_BLOCK(block, frame->function) {
    if (!bridge_loop_contains(header, block))
      continue;
    splits &= bridge_loop_of(block) == header;
    for (Value instruction = LLVMGetFirstInstruction(block);
         instruction && splits;
         instruction = LLVMGetNextInstruction(instruction)) {
      MemoryOp op;
      splits = ++size <= MOST_INSTRUCTIONS && !is_convergent(instruction);
      if (classify(instruction, &op) == OP_CHECKABLE &&
          !(frame->lean && get_tag(instruction, TAG_PROVED)))
        arrput(ops, op);
    }
  }
  if (!splits)
    arrfree(ops);
  return ops;
}

static bool runs_in_every_iteration(Block header, Value instruction) {
  Block *all = predecessors(header);
  bool always = true;
  FOR_EACH(block, all)
    always &= !bridge_loop_contains(header, *block) ||
              bridge_dominates(LLVMGetInstructionParent(instruction), *block);
  arrfree(all);
  return always;
}

typedef struct {
  Value first, last; // NULL unless the pointer walks evenly
  int64_t step;
} Walk;

typedef struct {
  struct {
    Value key;
    Walk value;
  } *known;
  Value back_edges;
  uint64_t most_back_edges;
} Walks;

static Walk walk_of(Block header, Value anchor, Walks *walks) {
  if (hmgeti(walks->known, anchor) >= 0)
    return hmget(walks->known, anchor);
  Walk walk = {0};
  Value first, count;
  if (bridge_expand_walk(header, anchor, &first, &walk.step, &count) &&
      walk.step > -LONGEST && walk.step < LONGEST &&
      integer_bits(count) <= 64 && sole_root(first) == sole_root(anchor) &&
      !LLVMIsACallInst(sole_root(anchor))) {
    Builder builder =
        builder_before(LLVMGetBasicBlockTerminator(bridge_preheader(header)));
    walks->back_edges = LLVMBuildZExt(builder, count, int_type(anchor, 64), "");
    Value distance = LLVMBuildMul(builder, walks->back_edges,
                                  int_constant(anchor, 64, walk.step), "");
    walk.first = first;
    walk.last =
        LLVMBuildGEP2(builder, int_type(anchor, 8), first, &distance, 1, "");
    LLVMDisposeBuilder(builder);
    uint64_t most = LONGEST / (llabs(walk.step) + 1);
    walks->most_back_edges =
        most < walks->most_back_edges ? most : walks->most_back_edges;
  }
  hmput(walks->known, anchor, walk);
  return walk;
}

// Adds the access as it is in the loop's first and last iteration.
static bool add_ends(Frame *frame, Block header, const MemoryOp *op,
                     RangeTest *test, Walks *walks) {
  Access access = op->accesses[0];
  // A guard may be there to keep the access from the range's very ends.
  if (op->count > 1 || access.length || access.widened ||
      !sole_root(access.pointer) ||
      !runs_in_every_iteration(header, op->instruction))
    return false;
  Value anchor = strip_constant_offset(frame->instrumenter->layout,
                                       access.pointer, &access.displacement);
  Walk walk = walk_of(header, anchor, walks);
  if (!walk.first || walk.step & (access.alignment - 1))
    return false;
  access.pointer = walk.first;
  arrput(test->ends, access);
  access.pointer = walk.last;
  if (walk.step)
    arrput(test->ends, access);
  return true;
}

static bool version_loop(Frame *frame, Block header, RangeTest *test) {
  MemoryOp *ops = survey_loop(frame, header);
  Value *covered = NULL;
  Walks walks = {.most_back_edges = LONGEST};
  FOR_EACH(op, ops)
    if (add_ends(frame, header, op, test, &walks))
      arrput(covered, op->instruction);
  // With other checks left, the branches and their latency stay too.
  bool pays = arrlen(covered) >= FEWEST_ACCESSES &&
              4 * arrlen(covered) >= 3 * arrlen(ops);
  if (pays) {
    Builder builder =
        builder_before(LLVMGetBasicBlockTerminator(bridge_preheader(header)));
    test->placeholder =
        LLVMBuildFreeze(builder, int_constant(frame->function, 1, false), "");
    Value is_short = LLVMBuildICmp(
        builder, LLVMIntULT, walks.back_edges,
        int_constant(frame->function, 64, walks.most_back_edges), "");
    Value condition = LLVMBuildFreeze(
        builder, LLVMBuildAnd(builder, test->placeholder, is_short, ""), "");
    LLVMDisposeBuilder(builder);
    bridge_version_loop(header, condition);
    FOR_EACH(instruction, covered)
      add_tag(*instruction, TAG_RANGE_TESTED);
    bridge_forget(frame->function);
  }
  hmfree(walks.known);
  arrfree(covered);
  arrfree(ops);
  return pays;
}

RangeTest *version_loops(Frame *frame) {
  // A twin's returns do not fit its type yet, so no pass may run on it.
  if (!frame->instrumenter->remove_checks || !frame->kernel)
    return NULL;
  bridge_run_passes(frame->function, "loop-simplify,lcssa");
  Block *headers = NULL;
  FOR_EACH_BLOCK(block, frame->function)
    if (bridge_loop_of(block) == block)
      arrput(headers, block);
  RangeTest *tests = NULL;
  FOR_EACH(header, headers) {
    RangeTest test = {0};
    if (arrlen(tests) < MOST_LOOPS && version_loop(frame, *header, &test))
      arrput(tests, test);
    else
      arrfree(test.ends);
  }
  arrfree(headers);
  return tests;
}
