// Variables. Those in global and constant memory live in the module's object,
// which its kernels share. Shared ones are offsets into the block's arena.
#include "cpu/compiler/compiler.h"

#include <llvm-c/Comdat.h>

#define FOR_EACH_GLOBAL(global)                                                \
  for (Value global = LLVMGetFirstGlobal(module), following;                   \
       global && (following = LLVMGetNextGlobal(global), true);                \
       global = following)

static bool is_shared(Value global) {
  return is_pointer_in(LLVMTypeOf(global), SPACE_SHARED);
}

// The module's object and its kernels are compiled apart, and agree on these.
void name_globals(void) {
  unsigned unnamed = 0;
  FOR_EACH_GLOBAL (global) {
    const char *name = name_of(global);
    if (!strcmp(name, "llvm.global_ctors") &&
        LLVMGetArrayLength2(LLVMGlobalGetValueType(global)))
      fatal("device variables with constructors (-fgpu-allow-device-init) are "
            "not supported");
    if (starts_with(name, "llvm.") ||
        starts_with(LLVMGetSection(global) ?: "", ".hipsan.bitcode")) {
      if (!LLVMGetFirstUse(global))
        LLVMDeleteGlobal(global);
      continue;
    }
    set_name(global, *name ? format(VARIABLE_PREFIX "%s", name)
                           : format(VARIABLE_PREFIX "%u", unnamed++));
    LLVMSetComdat(global, NULL);
    LLVMSetSection(global, "");
    if (!LLVMGetAlignment(global))
      LLVMSetAlignment(global,
                       LLVMPreferredAlignmentOfGlobal(device_layout, global));
  }
}

static void export(Value global) {
  LLVMSetLinkage(global, LLVMExternalLinkage);
  LLVMSetVisibility(global, LLVMDefaultVisibility);
  LLVMSetUnnamedAddress(global, LLVMNoUnnamedAddr);
}

void define_variables(void) {
  FOR_EACH_GLOBAL (global) {
    if (!is_shared(global) && !LLVMIsDeclaration(global))
      export(global);
  }
}

// The module's object may be out of reach of a 32-bit displacement, and the C
// API cannot clear `dso_local`, so each variable gets a new declaration.
void import_variables(void) {
  Values variables = {0};
  FOR_EACH_GLOBAL (global) {
    if (!is_shared(global) && starts_with(name_of(global), VARIABLE_PREFIX))
      PUSH(variables, global);
    else if (!LLVMIsDeclaration(global))
      LLVMSetLinkage(global, LLVMPrivateLinkage);
  }
  FOR_EACH (variable, variables) {
    Value old = *variable;
    char *name = format("%s", name_of(old));
    set_name(old, "");
    Value global = LLVMAddGlobalInAddressSpace(
        module, LLVMGlobalGetValueType(old), name,
        LLVMGetPointerAddressSpace(LLVMTypeOf(old)));
    LLVMSetAlignment(global, LLVMGetAlignment(old));
    if (LLVMGetLinkage(old) == LLVMExternalWeakLinkage)
      LLVMSetLinkage(global, LLVMExternalWeakLinkage);
    LLVMReplaceAllUsesWith(old, global);
    LLVMDeleteGlobal(old);
  }
}

typedef struct {
  Value global;
  uint64_t offset;
} Placement;
static ARRAY(Placement) placements;

static bool uses_shared(Value value) {
  if (LLVMIsAGlobalValue(value))
    return is_shared(value);
  if (!LLVMIsAConstant(value))
    return false;
  for (int i = 0; i < LLVMGetNumOperands(value); ++i)
    if (uses_shared(LLVMGetOperand(value, i)))
      return true;
  return false;
}

// Computes a constant with instructions, since shared addresses vary.
static Value rebuild(Value constant, Value shared_memory) {
  if (!uses_shared(constant))
    return constant;
  FOR_EACH (placement, placements) {
    if (placement->global == constant)
      return byte_offset(shared_memory, constant_i32(placement->offset));
  }
  unsigned count = LLVMGetNumOperands(constant);
  Value *operands = allocate(count * sizeof(Value));
  for (unsigned i = 0; i < count; ++i)
    operands[i] = rebuild(LLVMGetOperand(constant, i), shared_memory);
  Type type = LLVMTypeOf(constant);
  if (!LLVMIsAConstantExpr(constant)) {
    Value whole = LLVMGetPoison(type);
    for (unsigned i = 0; i < count; ++i)
      whole = LLVMIsAConstantVector(constant)
                  ? LLVMBuildInsertElement(builder, whole, operands[i],
                                           constant_i32(i), "")
                  : LLVMBuildInsertValue(builder, whole, operands[i], i, "");
    return whole;
  }
  LLVMOpcode opcode = LLVMGetConstOpcode(constant);
  if (opcode == LLVMGetElementPtr)
    return LLVMBuildGEP2(builder, LLVMGetGEPSourceElementType(constant),
                         operands[0], operands + 1, count - 1, "");
  if (count == 1)
    return LLVMBuildCast(builder, opcode, operands[0], type, "");
  return LLVMBuildBinOp(builder, opcode, operands[0], operands[1], "");
}

static void rewrite_shared_uses(Value function) {
  Value shared_memory = NULL, start = first_instruction(function);
  FOR_EACH_INSTRUCTION (instruction, function) {
    for (int i = 0; i < LLVMGetNumOperands(instruction); ++i) {
      Value operand = LLVMGetOperand(instruction, i);
      if (!operand || !uses_shared(operand))
        continue;
      insert_before(start);
      if (!shared_memory)
        shared_memory =
            reinterpret(call_builtin("cpu_shared_memory", NULL, 0),
                        LLVMPointerTypeInContext(context, SPACE_SHARED));
      LLVMSetOperand(instruction, i, rebuild(operand, shared_memory));
    }
  }
}

void place_shared_variables(void) {
  uint64_t end = 0;
  FOR_EACH_GLOBAL (global) {
    if (!is_shared(global) || LLVMIsDeclaration(global))
      continue;
    end = align_up(end, LLVMGetAlignment(global));
    PUSH(placements, (Placement){global, end});
    end += LLVMABISizeOfType(device_layout, LLVMGlobalGetValueType(global));
  }
  // Every declaration names the dynamic shared memory, which comes last.
  FOR_EACH_GLOBAL (global) {
    if (is_shared(global) && LLVMIsDeclaration(global))
      PUSH(placements, (Placement){global, align_up(end, 256)});
  }
  if (!placements.count)
    return;
  FOR_EACH_FUNCTION (function) {
    rewrite_shared_uses(function);
  }
}
