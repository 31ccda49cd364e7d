#include "uninitialized.h"

#include "conditions.h"
#include "copies.h"
#include "places.h"
#include "pointers.h"
#include "target.h"

#include <string.h>

// On the stand-in for a variable's first value; holds the variable's name.
#define TAG_UNSET "hipsan.unset"
enum { MOST_DEPTH = 8 };

typedef struct {
  Value key;
  bool value;
} Answers;

static bool exchanges_lanes(Answers **answers, Value function) {
  static const char *const exchanges[] = {
      "llvm.amdgcn.ds.bpermute", "llvm.amdgcn.ds.permute",
      "llvm.amdgcn.ds.swizzle",  "llvm.amdgcn.readlane",
      "llvm.amdgcn.update.dpp",  "llvm.amdgcn.mov.dpp",
      "llvm.amdgcn.permlane",    "llvm.amdgcn.readfirstlane",
      "llvm.nvvm.shfl."};
  ptrdiff_t known = hmgeti(*answers, function);
  if (known >= 0)
    return (*answers)[known].value;
  bool found = false;
  for (size_t i = 0; i < COUNT_OF(exchanges); ++i)
    found |= starts_with(name_of(function), exchanges[i]);
  hmput(*answers, function, found);
  if (is_vendor_function(function) &&
      !starts_with(name_of(function), "__ockl_wf"))
    return false;
  FOR_EACH_INSTRUCTION(call, function)
    found =
        found || (callee_of(call) && exchanges_lanes(answers, callee_of(call)));
  hmput(*answers, function, found);
  return found;
}

static bool must_be_defined(Answers **answers, Value call, unsigned index) {
  return !is_pointer(LLVMGetOperand(call, index)) &&
         LLVMGetCallSiteEnumAttribute(
             call, index + 1, LLVMGetEnumAttributeKindForName("noundef", 7)) &&
         exchanges_lanes(answers, callee_of(call));
}

static bool has_candidate(Answers **answers, Value function) {
  FOR_EACH_INSTRUCTION(call, function)
    for (unsigned i = 0; callee_of(call) && i < LLVMGetNumArgOperands(call);
         ++i)
      if (LLVMIsAInstruction(LLVMGetOperand(call, i)) &&
          !LLVMIsAFreezeInst(LLVMGetOperand(call, i)) &&
          must_be_defined(answers, call, i))
        return true;
  return false;
}

// Promotion would fold an undefined value away, so variables start with a mark.
static void mark_unset(Value variable, Value place) {
  Type type = LLVMGetAllocatedType(variable);
  if (LLVMGetTypeKind(type) == LLVMStructTypeKind ||
      LLVMGetTypeKind(type) == LLVMArrayTypeKind)
    return;
  LLVMMetadataRef debug = bridge_debug_variable(variable);
  LLVMMetadataRef name =
      text_field(variable, debug ? bridge_variable_name(debug) : "");
  Builder builder = builder_before(place);
  Value mark = LLVMBuildFreeze(builder, LLVMGetPoison(type), "");
  set_tag(mark, TAG_UNSET, make_node(mark, &name, 1));
  LLVMBuildStore(builder, mark, variable);
  LLVMDisposeBuilder(builder);
}

static Value promoted_copy(Value function) {
  Value copy = add_relative(function, "__asan_promoted",
                            LLVMGlobalGetValueType(function));
  bridge_clone_into(copy, function);
  remove_attribute(copy, LLVMAttributeFunctionIndex, "optnone");
  FOR_EACH_INSTRUCTION(instruction, copy)
    if (LLVMIsAAllocaInst(instruction))
      mark_unset(instruction, place_after(instruction));
  bridge_remove_unreachable_blocks(copy);
  bridge_run_passes(copy, "sroa<preserve-cfg>");
  return copy;
}

// Calls are not inlined yet, so `tile.thread_rank()` twice is two values.
static bool is_alike(Value first, Value second, int depth) {
  if (first == second)
    return true;
  if (!LLVMIsAInstruction(first) || opcode_of(first) != opcode_of(second) ||
      LLVMGetNumOperands(first) != LLVMGetNumOperands(second) ||
      LLVMIsAPHINode(first) || LLVMIsAAllocaInst(first))
    return false;
  for (int i = 0; i < LLVMGetNumOperands(first) && depth < MOST_DEPTH; ++i)
    if (!is_alike(LLVMGetOperand(first, i), LLVMGetOperand(second, i),
                  depth + 1))
      return false;
  return true;
}

// What a condition tests, with casts and constants peeled off.
static void add_subjects(Value **subjects, Value value) {
  if (LLVMIsConstant(value))
    return;
  bool peels =
      LLVMIsACmpInst(value) || LLVMIsACastInst(value) ||
      (LLVMIsABinaryOperator(value) &&
       (integer_bits(value) == 1 || LLVMIsConstant(LLVMGetOperand(value, 1))));
  for (int i = 0; peels && i < LLVMGetNumOperands(value); ++i)
    add_subjects(subjects, LLVMGetOperand(value, i));
  if (!peels)
    arrput(*subjects, value);
}

static bool may_imply(Edge first, Edge second) {
  Value *left = NULL, *right = NULL;
  add_subjects(&left, LLVMGetOperand(first.terminator, 0));
  add_subjects(&right, LLVMGetOperand(second.terminator, 0));
  bool related = false;
  FOR_EACH(subject, right) {
    // A flag that was set along with the variable.
    Block home =
        LLVMIsAPHINode(*subject) ? LLVMGetInstructionParent(*subject) : NULL;
    related |= home && bridge_loop_of(home) != home;
    FOR_EACH(other, left)
      related |= is_alike(*subject, *other, 0);
  }
  arrfree(left);
  arrfree(right);
  return related;
}

static bool may_differ_by_lane(Value value, int depth) {
  if (LLVMIsAArgument(value))
    return !bridge_is_kernel(LLVMGetParamParent(value));
  if (LLVMIsACallInst(value))
    return !strstr(callee_name(value), "blockIdx") &&
           !strstr(callee_name(value), "Dim");
  for (int i = 0; LLVMIsAInstruction(value) && depth < MOST_DEPTH &&
                  i < LLVMGetNumOperands(value);
       ++i)
    if (may_differ_by_lane(LLVMGetOperand(value, i), depth + 1))
      return true;
  return false;
}

// Returns the mark that `value` may still be, and adds the edges that lead to
// that. A loop that might not run is no evidence, so a loop's phi is followed
// only from a branch inside it.
static Value find_unset(Value value, Edge **edges, int depth) {
  if (!LLVMIsAInstruction(value) || depth > MOST_DEPTH)
    return NULL;
  if (LLVMIsAFreezeInst(value))
    return get_tag(value, TAG_UNSET) ? value : NULL;
  Block block = LLVMGetInstructionParent(value);
  bool is_phi = LLVMIsAPHINode(value),
       is_header = is_phi && bridge_loop_of(block) == block;
  if (!(is_phi || LLVMIsACastInst(value) || LLVMIsABinaryOperator(value)) ||
      (is_header && !arrlen(*edges)))
    return NULL;
  for (int i = 0; i < LLVMGetNumOperands(value); ++i) {
    ptrdiff_t known = arrlen(*edges);
    if (is_phi && !is_header) {
      Block from = LLVMGetIncomingBlock(value, i);
      Edge *path = dominating_edges(bridge_immediate_dominator(block), from);
      add_edge(&path, from, block);
      FOR_EACH(edge, path)
        arrput(*edges, *edge);
      arrfree(path);
    }
    Value mark = find_unset(LLVMGetOperand(value, i), edges, depth + 1);
    if (mark)
      return mark;
    if (*edges)
      arrsetlen(*edges, known);
  }
  return NULL;
}

// Whether some lanes surely can skip the assignment and still reach the call.
static bool is_feasible(Edge *skipping, Value call) {
  Edge *reaching =
      dominating_edges(LLVMGetInstructionParent(skipping[0].terminator),
                       LLVMGetInstructionParent(call));
  bool by_lane = false, doubtful = false;
  FOR_EACH(edge, skipping) {
    by_lane |= may_differ_by_lane(LLVMGetOperand(edge->terminator, 0), 0);
    doubtful |= LLVMIsASwitchInst(edge->terminator) != NULL;
    for (Edge *earlier = skipping; earlier < edge; ++earlier)
      doubtful |= may_imply(*earlier, *edge);
    FOR_EACH(later, reaching)
      doubtful |= may_imply(*edge, *later);
  }
  arrfree(reaching);
  return by_lane && !doubtful;
}

static void inspect_argument(Value call, unsigned index) {
  Edge *skipping = NULL;
  Value mark = find_unset(LLVMGetOperand(call, index), &skipping, 0);
  if (mark && arrlen(skipping) && is_feasible(skipping, call)) {
    const char *name = field_text(get_tag(mark, TAG_UNSET), 0);
    warn_at(module_of(call), LLVMInstructionGetDebugLoc(call),
            "%s%s%s is uninitialized in some lanes, and this parameter must "
            "not be: "
            "the optimizer may delete the branch that sets it; give it a first "
            "value",
            *name ? "'" : "", *name ? name : "an argument", *name ? "'" : "");
  }
  arrfree(skipping);
}

void warn_of_uninitialized_lanes(LLVMModuleRef module) {
  Answers *answers = NULL;
  Value *functions = NULL;
  FOR_EACH_FUNCTION(function, module)
    if (!is_vendor_function(function) && has_candidate(&answers, function))
      arrput(functions, function);
  FOR_EACH(function, functions) {
    Value copy = promoted_copy(*function);
    FOR_EACH_INSTRUCTION(call, copy)
      for (unsigned i = 0; callee_of(call) && i < LLVMGetNumArgOperands(call);
           ++i)
        if (must_be_defined(&answers, call, i))
          inspect_argument(call, i);
    delete_function(copy);
  }
  arrfree(functions);
  hmfree(answers);
}
