// A faster way than fibers to run a small kernel that waits. The body is cut at
// each wait into regions, and each region gets its own loop over a wave's
// lanes, which can be vectorized. Values that outlive a wait are kept for each
// item.
#include "cpu/compiler/compiler.h"

// Beyond these, compiling would cost more than a test's run gains.
#define MAX_WAITS 48
#define MAX_INSTRUCTIONS 2500
#define MAX_REGION_INSTRUCTIONS 5000
#define MAX_PRIVATE_BYTES (16u << 10)
#define MAX_RECOMPUTE_DEPTH 10

static Value body, dispatch; // the latter picks the region
static Values waits;         // each starts a block
static BlockOrder order;
static uint64_t state_bytes;

// Moves what precedes the instruction into a block of its own. That way round,
// phis in the successors stay right.
static void split_before(Value instruction) {
  LLVMBasicBlockRef tail = LLVMGetInstructionParent(instruction);
  LLVMBasicBlockRef head = LLVMInsertBasicBlockInContext(context, tail, "");
  for (LLVMUseRef use; (use = LLVMGetFirstUse(LLVMBasicBlockAsValue(tail)));) {
    Value branch = LLVMGetUser(use);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); ++i)
      if (LLVMGetSuccessor(branch, i) == tail)
        LLVMSetSuccessor(branch, i, head);
  }
  LLVMPositionBuilderAtEnd(builder, head);
  Value end = LLVMBuildBr(builder, tail);
  for (Value first; (first = LLVMGetFirstInstruction(tail)) != instruction;)
    move_before(first, end);
}

static bool starts_region(LLVMBasicBlockRef block) {
  return contains(&waits, LLVMGetFirstInstruction(block));
}

static bool collect_waits(void) {
  Value suspend = builtin("cpu_suspend");
  FOR_EACH_USE (use, suspend) {
    Value wait = LLVMGetUser(use);
    if (function_of(wait) != body ||
        !LLVMIsAConstantInt(LLVMGetOperand(wait, 0)))
      return false;
    PUSH(waits, wait);
  }
  uint64_t instructions = 0, private_bytes = 0;
  FOR_EACH_INSTRUCTION (instruction, body) {
    ++instructions;
    if (LLVMIsAAllocaInst(instruction))
      private_bytes += alloca_bytes(instruction) ?: MAX_PRIVATE_BYTES;
  }
  return waits.count <= MAX_WAITS && instructions <= MAX_INSTRUCTIONS &&
         private_bytes < MAX_PRIVATE_BYTES;
}

static uint64_t count_region(LLVMBasicBlockRef block, bool *seen) {
  uint64_t count = 0;
  seen[index_of(&order, block)] = true;
  for (Value instruction = LLVMGetFirstInstruction(block); instruction;
       instruction = LLVMGetNextInstruction(instruction))
    ++count;
  Value branch = LLVMGetBasicBlockTerminator(block);
  for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); ++i) {
    LLVMBasicBlockRef next = LLVMGetSuccessor(branch, i);
    if (!seen[index_of(&order, next)] && !starts_region(next))
      count += count_region(next, seen);
  }
  return count;
}

// Regions overlap where a wait is conditional.
static bool regions_are_small(void) {
  uint64_t total = 0;
  FOR_EACH (wait, waits) {
    total +=
        count_region(LLVMGetInstructionParent(*wait), allocate(order.count));
  }
  return total <= MAX_REGION_INSTRUCTIONS;
}

// Where the operand is read: for a phi, at the end of the incoming block.
static Value reader_of(Value user, unsigned operand) {
  return LLVMIsAPHINode(user)
             ? LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(user, operand))
             : user;
}

static bool waits_between(LLVMBasicBlockRef from, LLVMBasicBlockRef to,
                          bool *seen) {
  if (from == to || seen[index_of(&order, to)])
    return false;
  seen[index_of(&order, to)] = true;
  if (starts_region(to))
    return true;
  FOR_EACH_USE (use, LLVMBasicBlockAsValue(to)) {
    if (waits_between(from, LLVMGetInstructionParent(LLVMGetUser(use)), seen))
      return true;
  }
  return false;
}

static bool outlives_wait(Value value) {
  bool *seen = allocate(order.count), outlives = false;
  FOR_EACH_USE (use, value) {
    Value user = LLVMGetUser(use);
    for (int i = 0; !outlives && i < LLVMGetNumOperands(user); ++i)
      outlives =
          LLVMGetOperand(user, i) == value &&
          waits_between(LLVMGetInstructionParent(value),
                        LLVMGetInstructionParent(reader_of(user, i)), seen);
  }
  free(seen);
  return outlives;
}

static bool precedes_dispatch(Value value) {
  return !LLVMIsAInstruction(value) ||
         LLVMGetInstructionParent(value) == LLVMGetInstructionParent(dispatch);
}

static bool is_cheap_and_safe(Value instruction) {
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMUDiv:
  case LLVMURem:
    return LLVMIsAConstantInt(LLVMGetOperand(instruction, 1));
  case LLVMSDiv:
  case LLVMSRem:
  case LLVMFDiv:
  case LLVMFRem:
    return false;
  case LLVMGetElementPtr:
  case LLVMICmp:
  case LLVMSelect:
  case LLVMFreeze:
    return true;
  case LLVMCall: // the only assembly left reads the stack pointer
    return LLVMIsAInlineAsm(LLVMGetCalledValue(instruction));
  default:
    return LLVMIsABinaryOperator(instruction) || LLVMIsACastInst(instruction) ||
           is_argument_load(instruction);
  }
}

// An address that is computed again stays visibly consecutive across lanes.
static bool can_recompute(Value value, int depth) {
  if (precedes_dispatch(value))
    return true;
  if (depth == MAX_RECOMPUTE_DEPTH || !is_cheap_and_safe(value))
    return false;
  for (int i = 0; i < LLVMGetNumOperands(value); ++i)
    if (!can_recompute(LLVMGetOperand(value, i), depth + 1))
      return false;
  return true;
}

static void recompute(Value value) {
  if (precedes_dispatch(value))
    return;
  for (int i = 0; i < LLVMGetNumOperands(value); ++i)
    recompute(LLVMGetOperand(value, i));
  move_before(value, dispatch);
}

// The item's element in a new array.
static Value reserve(Value base, uint64_t bytes, unsigned alignment) {
  uint64_t start = align_up(state_bytes, alignment);
  bytes = align_up(bytes, alignment);
  // The extra cache line keeps the arrays out of each other's cache sets.
  state_bytes = align_up(start + bytes * MAX_BLOCK_ITEMS, 64) + 64;
  Value index = reinterpret(LLVMGetParam(body, BODY_INDEX), i64_type);
  return LLVMBuildInBoundsGEP2(builder, LLVMArrayType2(i8_type, bytes),
                               byte_offset(base, constant_i64(start)), &index,
                               1, "");
}

static void relocate_alloca(Value alloca) {
  insert_before(dispatch);
  Value memory = reserve(call_builtin("cpu_private_memory", NULL, 0),
                         alloca_bytes(alloca), LLVMGetAlignment(alloca));
  replace(alloca, reinterpret(memory, LLVMTypeOf(alloca)));
}

static void keep_in_state(Value value) {
  // A stored i1 would stop the vectorizer.
  Type type = LLVMTypeOf(value);
  Type stored = type == LLVMInt1TypeInContext(context) ? i8_type : type;
  insert_before(dispatch);
  Value slot = reserve(LLVMGetParam(body, BODY_STATE),
                       LLVMABISizeOfType(host_layout, stored),
                       LLVMABIAlignmentOfType(host_layout, stored));
  for (LLVMUseRef use; (use = LLVMGetFirstUse(value));) {
    Value user = LLVMGetUser(use);
    for (int i = 0; i < LLVMGetNumOperands(user); ++i) {
      if (LLVMGetOperand(user, i) != value)
        continue;
      insert_before(reader_of(user, i));
      LLVMSetOperand(
          user, i,
          reinterpret(LLVMBuildLoad2(builder, stored, slot, ""), type));
    }
  }
  Value after = LLVMGetNextInstruction(value);
  while (LLVMIsAPHINode(after))
    after = LLVMGetNextInstruction(after);
  insert_before(after);
  LLVMBuildStore(builder, reinterpret(value, stored), slot);
}

static void preserve_values(void) {
  Values outliving = {0}, kept = {0};
  FOR_EACH_INSTRUCTION (instruction, body) {
    if (callee_of(instruction) &&
        starts_with(name_of(callee_of(instruction)), "llvm.lifetime"))
      LLVMInstructionEraseFromParent(instruction);
  }
  FOR_EACH_INSTRUCTION (instruction, body) {
    if (LLVMIsAAllocaInst(instruction))
      relocate_alloca(instruction);
  }
  FOR_EACH_INSTRUCTION (instruction, body) {
    if (outlives_wait(instruction))
      PUSH(outliving, instruction);
  }
  FOR_EACH (value, outliving) {
    if (can_recompute(*value, 0))
      recompute(*value);
    else
      PUSH(kept, *value);
  }
  FOR_EACH (value, kept) {
    if (!precedes_dispatch(*value))
      keep_in_state(*value);
  }
}

static void add_loop(Value choice, Value position) {
  LLVMBasicBlockRef block =
      LLVMAppendBasicBlockInContext(context, function_of(choice), "");
  LLVMAddCase(choice, position, block);
  LLVMPositionBuilderAtEnd(builder, block);
  CALL_BUILTIN("cpu_run_lanes", position);
  LLVMBuildRetVoid(builder);
}

// Defines cpu_resume. With a constant position, inlining keeps one region.
static void connect_regions(void) {
  Value resume = builtin("cpu_resume");
  LLVMBasicBlockRef entry = LLVMAppendBasicBlockInContext(context, resume, "");
  LLVMBasicBlockRef never = LLVMAppendBasicBlockInContext(context, resume, "");
  LLVMPositionBuilderAtEnd(builder, never);
  LLVMBuildUnreachable(builder);
  LLVMPositionBuilderAtEnd(builder, entry);
  Value choice = LLVMBuildSwitch(builder, LLVMGetParam(resume, 0), never, 0);
  add_loop(choice, constant_i64(POSITION_START));
  FOR_EACH (wait, waits) {
    Value position = LLVMGetOperand(*wait, 0);
    LLVMBasicBlockRef region = LLVMGetInstructionParent(*wait);
    Value branch = LLVMGetUser(LLVMGetFirstUse(LLVMBasicBlockAsValue(region)));
    insert_before(branch);
    replace(branch, LLVMBuildRet(builder, position));
    LLVMInstructionEraseFromParent(*wait);
    LLVMAddCase(dispatch, position, region);
    add_loop(choice, position);
  }
}

bool cut_into_regions(Value function) {
  body = function;
  if (!collect_waits())
    return false;
  FOR_EACH (wait, waits) {
    split_before(*wait);
  }
  LLVMBasicBlockRef start = LLVMGetEntryBasicBlock(body);
  order = order_blocks(body);
  if (!regions_are_small())
    return false;
  LLVMPositionBuilderAtEnd(builder,
                           LLVMInsertBasicBlockInContext(context, start, ""));
  dispatch =
      LLVMBuildSwitch(builder, LLVMGetParam(body, BODY_POSITION), start, 0);
  order = order_blocks(body);
  add_attribute(body, BODY_STATE + 1, "noalias", 0);
  preserve_values();
  connect_regions();
  return true;
}
