// Warp-synchronous code passes data through shared memory with no barrier, and
// counts on a wave's lanes making each access together.
#include "cpu/compiler/compiler.h"

// Sets of shared variables, one bit each, accessed since the lanes last met.
typedef struct {
  uint64_t loaded, stored;
} Accesses;

static Value address_of(Value access) {
  if (LLVMIsAStoreInst(access))
    return LLVMGetOperand(access, 1);
  return LLVMIsALoadInst(access) ? LLVMGetOperand(access, 0) : NULL;
}

static Value base_of(Value pointer) {
  while (LLVMIsAGetElementPtrInst(pointer) ||
         LLVMIsAAddrSpaceCastInst(pointer) ||
         (LLVMIsAConstantExpr(pointer) &&
          LLVMGetConstOpcode(pointer) != LLVMIntToPtr))
    pointer = LLVMGetOperand(pointer, 0);
  return pointer;
}

static uint64_t variables_of(Value access) {
  static Values variables;
  Value base = address_of(access) ? base_of(address_of(access)) : NULL;
  if (!base || !is_pointer_in(LLVMTypeOf(base), SPACE_SHARED))
    return 0;
  if (!LLVMIsAGlobalVariable(base))
    return UINT64_MAX;
  if (LLVMIsDeclaration(base))
    return 1; // they all name the dynamic memory
  size_t index = 0;
  while (index < variables.count && variables.items[index] != base)
    ++index;
  if (index == variables.count)
    PUSH(variables, base);
  return UINT64_C(2) << index % 63;
}

// Collects the accesses before which the lanes must meet.
static Accesses follow_block(LLVMBasicBlockRef block, Accesses pending,
                             bool guards_stores, Values *hazards) {
  for (Value instruction = LLVMGetFirstInstruction(block); instruction;
       instruction = LLVMGetNextInstruction(instruction)) {
    uint64_t variables = variables_of(instruction);
    bool is_store = LLVMIsAStoreInst(instruction);
    bool conflicts = is_store ? guards_stores && variables & pending.loaded
                              : variables & pending.stored;
    if (conflicts && hazards)
      PUSH(*hazards, instruction);
    if (conflicts || is_wait(instruction))
      pending = (Accesses){0};
    *(is_store ? &pending.stored : &pending.loaded) |= variables;
  }
  return pending;
}

static Values find_hazards(const BlockOrder *order, bool guards_stores) {
  Accesses *at_start = allocate(order->count * sizeof *at_start);
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = 0; i < order->count; ++i) {
      LLVMBasicBlockRef block = order->items[i].block;
      Accesses at_end = follow_block(block, at_start[i], guards_stores, NULL);
      Value branch = LLVMGetBasicBlockTerminator(block);
      for (unsigned j = 0; j < LLVMGetNumSuccessors(branch); ++j) {
        Accesses *next =
            &at_start[index_of(order, LLVMGetSuccessor(branch, j))];
        changed |=
            at_end.loaded & ~next->loaded || at_end.stored & ~next->stored;
        next->loaded |= at_end.loaded;
        next->stored |= at_end.stored;
      }
    }
  }
  Values hazards = {0};
  for (size_t i = 0; i < order->count; ++i)
    follow_block(order->items[i].block, at_start[i], guards_stores, &hazards);
  free(at_start);
  return hazards;
}

// A flat pointer may be shared too, and the next access in another function.
static void surround_volatile_stores(Value function) {
  FOR_EACH_INSTRUCTION (instruction, function) {
    if (!LLVMIsAStoreInst(instruction) || !LLVMGetVolatile(instruction))
      continue;
    if (variables_of(instruction) ||
        is_pointer_in(LLVMTypeOf(base_of(address_of(instruction))),
                      SPACE_FLAT)) {
      converge_before(instruction);
      converge_before(LLVMGetNextInstruction(instruction));
    }
  }
}

static bool belongs_to_wait(Value fence) {
  Value before = LLVMGetPreviousInstruction(fence);
  return (before && is_wait(before)) || is_wait(LLVMGetNextInstruction(fence));
}

// A cooperative group smaller than a wave synchronizes with a fence alone.
static void converge_at_fences(Value function) {
  FOR_EACH_INSTRUCTION (instruction, function) {
    if (LLVMIsAFenceInst(instruction) && !belongs_to_wait(instruction))
      converge_before(instruction);
  }
}

void mark_lockstep_accesses(Value function) {
  converge_at_fences(function);
  surround_volatile_stores(function);
  BlockOrder order = order_blocks(function);
  // A load and then a store is ordinary between barriers. A store and then a
  // load is what gives warp-synchronous code away.
  if (!find_hazards(&order, false).count)
    return;
  Values hazards = find_hazards(&order, true);
  FOR_EACH (access, hazards)
    converge_before(*access);
}
