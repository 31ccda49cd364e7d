#include "guards.h"

#include "pointers.h"
#include "target.h"
#include "variables.h"

#include <string.h>

#define TAG_GUARD "hipsan.guard"
#define GUARD_INTRINSIC "llvm.annotation"
enum { GUARD_BYTES, GUARD_VARIABLE_BYTES, GUARD_KIND, GUARD_VARIABLE };

static const char *guarded_tag(const Access *access) {
  return access->kind == HIPSAN_ACCESS_READ ? "hipsan.guarded.read"
                                            : "hipsan.guarded.write";
}

bool is_guarded(const MemoryOp *op, const Access *access) {
  return get_tag(op->instruction, guarded_tag(access));
}

static Value guard_function(Value instruction) {
  Type types[] = {int_type(instruction, 64),
                  LLVMPointerTypeInContext(context_of(instruction), 0)};
  Value function = LLVMGetIntrinsicDeclaration(
      module_of(instruction),
      LLVMLookupIntrinsicID(GUARD_INTRINSIC, strlen(GUARD_INTRINSIC)), types,
      2);
  // Else undefined behaviour behind a guard would delete the guard too.
  remove_attribute(function, LLVMAttributeFunctionIndex, "willreturn");
  add_attribute(function, "nomerge");
  return function;
}

static bool fits(Value offset, uint64_t bytes, uint64_t variable_bytes) {
  return LLVMIsAConstantInt(offset) && bytes <= variable_bytes &&
         LLVMConstIntGetZExtValue(offset) <= variable_bytes - bytes;
}

static bool is_only_written(Value pointer) {
  FOR_EACH_USE(use, pointer) {
    Value user = LLVMGetUser(use);
    if (LLVMIsAStoreInst(user)
            ? LLVMGetOperand(user, 0) == pointer
            : pointer_source(user) != pointer || !is_only_written(user))
      return false;
  }
  return true;
}

// The optimizer also deletes a shared array that nothing reads.
static bool needs_guard(Value root) {
  if (!LLVMIsAGlobalVariable(root))
    return LLVMIsAAllocaInst(root);
  return !LLVMIsExternallyInitialized(root) && !LLVMIsDeclaration(root) &&
         (LLVMIsGlobalConstant(root) || is_only_written(root));
}

static bool add_guard(const MemoryOp *op, const Access *access,
                      ValueMap **offsets) {
  Value instruction = op->instruction, root = sole_root(access->pointer);
  LLVMTargetDataRef layout = layout_of(function_of(instruction));
  Variable variable;
  // Then the access stays, to be checked like any other.
  if (root && LLVMIsNull(root))
    add_attribute(function_of(instruction), "null_pointer_is_valid");
  if (access->length || access->displacement || !needs_guard(root) ||
      is_guarded(op, access) || !as_variable(layout, root, &variable))
    return false;
  Value offset = build_root_offset(layout, offsets, access->pointer);
  if (fits(offset, access->bytes, variable.bytes))
    return false;

  Builder builder = builder_before(instruction);
  if (access->bytes <= variable.bytes) {
    // Wherever the optimizer proves the access good, this becomes constant.
    Value last = int_constant(offset, 64, variable.bytes - access->bytes);
    Value bad = LLVMBuildICmp(builder, LLVMIntUGT, offset, last, "");
    offset =
        LLVMBuildSelect(builder, bad, offset, int_constant(offset, 64, 0), "");
  }
  Value null = LLVMConstNull(LLVMPointerTypeInContext(context_of(offset), 0));
  Value guard =
      build_call(builder, guard_function(instruction),
                 (Value[]){offset, null, null, int_constant(offset, 32, 0)});
  LLVMDisposeBuilder(builder);
  LLVMMetadataRef fields[] = {
      [GUARD_BYTES] = number_field(guard, access->bytes),
      [GUARD_VARIABLE_BYTES] = number_field(guard, variable.bytes),
      [GUARD_KIND] = number_field(guard, access->kind),
      [GUARD_VARIABLE] = describe_variable(root, variable.kind)};
  set_tag(guard, TAG_GUARD, make_node(guard, fields, COUNT_OF(fields)));
  add_tag(instruction, guarded_tag(access));
  return true;
}

static bool hides_guarded_root(Value instruction) {
  if (!LLVMIsAStoreInst(instruction) ||
      !is_pointer(LLVMGetOperand(instruction, 0)))
    return false;
  Value root = nearest_root(LLVMGetOperand(instruction, 0));
  return needs_guard(root) || LLVMIsNull(root);
}

void promote_pointer_variables(Value function) {
  FOR_EACH_INSTRUCTION(instruction, function) {
    if (hides_guarded_root(instruction)) {
      // Clang reaches an amdgcn alloca through a cast, which stops mem2reg.
      bool amd = is_amdgcn(module_of(instruction));
      bridge_run_passes(function,
                        amd ? "infer-address-spaces,mem2reg" : "mem2reg");
      return;
    }
  }
}

bool add_guards(Value function) {
  ValueMap *offsets = NULL;
  bool changed = false;
  FOR_EACH_INSTRUCTION(instruction, function) {
    MemoryOp op;
    // Unreachable code may define a pointer by itself.
    if (!bridge_is_reachable(LLVMGetInstructionParent(instruction)) ||
        classify(instruction, &op) != OP_CHECKABLE)
      continue;
    for (int i = 0; i < op.count; ++i)
      changed |= add_guard(&op, &op.accesses[i], &offsets);
  }
  hmfree(offsets);
  return changed;
}

bool as_guard(Value instruction, Guard *guard) {
  Value node =
      LLVMIsACallInst(instruction) ? get_tag(instruction, TAG_GUARD) : NULL;
  if (node)
    *guard = (Guard){.offset = LLVMGetOperand(instruction, 0),
                     .bytes = field_number(node, GUARD_BYTES),
                     .variable_bytes = field_number(node, GUARD_VARIABLE_BYTES),
                     .kind = field_number(node, GUARD_KIND),
                     .variable = LLVMGetOperand(node, GUARD_VARIABLE)};
  return node;
}

static bool remove_guards(Value function, bool all) {
  bool changed = false;
  FOR_EACH_INSTRUCTION(instruction, function) {
    Guard guard;
    if (as_guard(instruction, &guard) &&
        (all || fits(guard.offset, guard.bytes, guard.variable_bytes))) {
      LLVMInstructionEraseFromParent(instruction);
      changed = true;
    }
  }
  return changed;
}

bool remove_folded_guards(Value function) {
  return remove_guards(function, false);
}

bool remove_all_guards(Value function) { return remove_guards(function, true); }
