#include "copies.h"

#include "access.h"
#include "guards.h"
#include "target.h"
#include "variables.h"

#include <string.h>

// In instructions per copy. Unoptimized code shrinks a lot once inlined.
enum { INLINE_BUDGET = 3000, UNOPTIMIZED_INLINE_BUDGET = 40000 };

bool needs_checked_callee(Value call, bool lean) {
  Value callee = callee_of(call);
  return callee && !LLVMIsDeclaration(callee) && !is_vendor_function(callee) &&
         !(lean && get_tag(call, TAG_PROVED));
}

Value *find_indirect_targets(LLVMModuleRef module) {
  Value *targets = NULL;
  FOR_EACH_FUNCTION(function, module) {
    bool taken = false;
    FOR_EACH_USE(use, function)
      taken |= callee_of(LLVMGetUser(use)) != function;
    if (taken && !LLVMIsDeclaration(function) && !bridge_is_kernel(function) &&
        !is_vendor_function(function))
      arrput(targets, function);
  }
  return targets;
}

Value add_relative(Value original, const char *suffix, Type type) {
  char *name = NULL;
  append_text(&name, name_of(original), strlen(name_of(original)));
  append_text(&name, suffix, strlen(suffix) + 1);
  Value function = LLVMAddFunction(LLVMGetGlobalParent(original), name, type);
  arrfree(name);
  return function;
}

static bool may_call(Value call, Value target) {
  if (LLVMGlobalGetValueType(target) != LLVMGetCalledFunctionType(call) ||
      LLVMGetFunctionCallConv(target) != LLVMGetInstructionCallConv(call))
    return false;
  unsigned byval = LLVMGetEnumAttributeKindForName("byval", 5);
  for (unsigned i = 1; i <= LLVMCountParams(target); ++i)
    if (LLVMGetCallSiteEnumAttribute(call, i, byval) !=
        get_attribute(target, i, "byval"))
      return false;
  return true;
}

// Puts `if (pointer == target) target(...) else` in front of an indirect call.
static void add_direct_call(Value call, Value target) {
  Builder builder = builder_before(call);
  Block join = bridge_split_block(LLVMGetNextInstruction(call));
  Block otherwise = open_block_before(builder, call);
  Block direct = LLVMInsertBasicBlockInContext(context_of(call), otherwise, "");
  // A virtual function's pointer is in the global address space on amdgcn.
  Value called = LLVMBuildPointerCast(builder, LLVMGetCalledValue(call),
                                      LLVMTypeOf(target), "");
  LLVMBuildCondBr(builder,
                  LLVMBuildICmp(builder, LLVMIntEQ, called, target, ""), direct,
                  otherwise);
  LLVMPositionBuilderAtEnd(builder, direct);
  Value copy = LLVMInstructionClone(call);
  LLVMSetOperand(copy, LLVMGetNumOperands(copy) - 1, target);
  LLVMInsertIntoBuilder(builder, copy);
  LLVMBuildBr(builder, join);
  if (LLVMGetFirstUse(call)) {
    position_before(builder, LLVMGetFirstInstruction(join));
    Value result = build_phi(builder, copy, direct, copy, otherwise);
    LLVMReplaceAllUsesWith(call, result);
    LLVMSetOperand(result, 1, call);
  }
  LLVMDisposeBuilder(builder);
}

static void resolve_indirect_calls(Instrumenter *instrumenter, Value function) {
  FOR_EACH_INSTRUCTION(call, function) {
    if (!LLVMIsACallInst(call) || LLVMIsAConstant(LLVMGetCalledValue(call)) ||
        LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
      continue;
    FOR_EACH(target, instrumenter->indirect_targets)
      if (may_call(call, *target))
        add_direct_call(call, *target);
  }
}

static bool reaches(Value function, Value goal, PointerSet **seen) {
  FOR_EACH_INSTRUCTION(call, function) {
    if (!needs_checked_callee(call, false))
      continue;
    Value callee = callee_of(call);
    if (callee == goal ||
        (set_insert(seen, callee) && reaches(callee, goal, seen)))
      return true;
  }
  return false;
}

bool is_recursive(Value function) {
  PointerSet *seen = NULL;
  bool recursive = reaches(function, function, &seen);
  hmfree(seen);
  return recursive;
}

typedef struct {
  Value key;
  int value; // the instruction count, or -1 for a recursive function
} InlineCost;

static int inline_cost(InlineCost **costs, Value function) {
  ptrdiff_t known = hmgeti(*costs, function);
  if (known >= 0)
    return (*costs)[known].value;
  int cost = 0;
  FOR_EACH_INSTRUCTION(instruction, function)
    ++cost;
  if (is_recursive(function))
    cost = -1;
  hmput(*costs, function, cost);
  return cost;
}

static bool inline_calls(Value function, int budget, bool lean) {
  InlineCost *costs = NULL;
  bool changed = false;
  for (bool again = true; again; changed |= again) {
    again = false;
    FOR_EACH_INSTRUCTION(call, function) {
      int cost = needs_checked_callee(call, lean)
                     ? inline_cost(&costs, callee_of(call))
                     : -1;
      if (cost >= 0 && cost <= budget && bridge_inline_call(call)) {
        budget -= cost;
        again = true;
      }
    }
  }
  hmfree(costs);
  return changed;
}

static bool may_wrap(Value index, int depth) {
  if (!LLVMIsAInstruction(index) || !depth)
    return false;
  if (LLVMIsACastInst(index))
    return may_wrap(LLVMGetOperand(index, 0), depth - 1);
  return opcode_of(index) == LLVMAdd && integer_bits(index) < 64 &&
         !LLVMGetNSW(index);
}

// Splits off constant offsets, as the back end will, so that a[i] and a[i + 1]
// share an anchor. That pass takes an in-bounds index not to have wrapped.
static void expose_neighbors(Value function) {
  FOR_EACH_INSTRUCTION(step, function)
    for (int i = 1;
         LLVMIsAGetElementPtrInst(step) && i < LLVMGetNumOperands(step); ++i)
      if (may_wrap(LLVMGetOperand(step, i), 3))
        LLVMSetIsInBounds(step, false);
  bridge_run_passes(function, "separate-const-offset-from-gep,early-cse,dce");
}

void fill_copy(Instrumenter *instrumenter, Value copy, Value original,
               bool lean) {
  bool unoptimized =
      get_attribute(original, LLVMAttributeFunctionIndex, "optnone");
  bridge_clone_into(copy, original);
  forget_inferred_attributes(copy);
  bool inlined = inline_calls(
      copy, unoptimized ? UNOPTIMIZED_INLINE_BUDGET : INLINE_BUDGET, lean);
  bridge_remove_unreachable_blocks(copy);
  if (inlined || unoptimized) {
    promote_pointer_variables(copy);
    add_guards(copy);
    bridge_run_passes(copy, "sroa<preserve-cfg>,instsimplify");
    remove_folded_guards(copy);
  }
  if (!unoptimized)
    expose_neighbors(copy);
  resolve_indirect_calls(instrumenter, copy);
}
