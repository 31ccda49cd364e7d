// Ordinary instructions that behave differently on x86-64 and on an AMD GPU.
#include "cpu/compiler/compiler.h"

static bool is_vector(Type type) {
  return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

static Value equals(Value left, Value right) {
  return LLVMBuildICmp(builder, LLVMIntEQ, left, right, "");
}

// A GPU yields some value where the host traps: on zero and on overflow.
static void guard_divisor(Value division, bool is_signed) {
  Value divisor = LLVMGetOperand(division, 1);
  if (LLVMIsAConstantInt(divisor) && !LLVMIsNull(divisor))
    return;
  Type type = LLVMTypeOf(divisor);
  Value zero = LLVMConstNull(type), minus_one = LLVMConstAllOnes(type);
  insert_before(division);
  divisor = LLVMBuildFreeze(builder, divisor, "");
  Value traps = equals(divisor, zero);
  if (is_signed) {
    Value dividend = LLVMBuildFreeze(builder, LLVMGetOperand(division, 0), "");
    Value is_own_negation =
        equals(dividend, LLVMBuildNeg(builder, dividend, ""));
    Value overflows =
        LLVMBuildAnd(builder, is_own_negation, equals(divisor, minus_one), "");
    traps = LLVMBuildOr(builder, traps, overflows, "");
    LLVMSetOperand(division, 0, dividend);
  }
  LLVMSetOperand(
      division, 1,
      LLVMBuildSelect(builder, traps, LLVMConstNeg(minus_one), divisor, ""));
}

// The GPU's conversions to 32 bits saturate; narrower ones then truncate.
static void saturate(Value conversion, const char *intrinsic) {
  Value source = LLVMGetOperand(conversion, 0);
  Type type = LLVMTypeOf(conversion);
  if (is_vector(type) || LLVMGetIntTypeWidth(type) > 32)
    return;
  Value function = LLVMGetIntrinsicDeclaration(
      module, LLVMLookupIntrinsicID(intrinsic, strlen(intrinsic)),
      (Type[]){i32_type, LLVMTypeOf(source)}, 2);
  insert_before(conversion);
  replace(conversion, reinterpret(call(function, &source, 1), type));
}

void define_arithmetic(void) {
  FOR_EACH_FUNCTION (function) {
    FOR_EACH_INSTRUCTION (instruction, function) {
      LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
      if (opcode == LLVMUDiv || opcode == LLVMURem)
        guard_divisor(instruction, false);
      else if (opcode == LLVMSDiv || opcode == LLVMSRem)
        guard_divisor(instruction, true);
      else if (opcode == LLVMFPToSI)
        saturate(instruction, "llvm.fptosi.sat");
      else if (opcode == LLVMFPToUI)
        saturate(instruction, "llvm.fptoui.sat");
    }
  }
}

static bool is_narrow_pointer(Type type) {
  return is_pointer_in(type, SPACE_SHARED) ||
         is_pointer_in(type, SPACE_PRIVATE);
}

static bool layouts_differ(Type type) {
  if (LLVMABISizeOfType(device_layout, type) !=
      LLVMABISizeOfType(host_layout, type))
    return true;
  if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
    return layouts_differ(LLVMGetElementType(type));
  if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
    return false;
  for (unsigned i = 0; i < LLVMCountStructElementTypes(type); ++i)
    if (LLVMOffsetOfElement(device_layout, type, i) !=
            LLVMOffsetOfElement(host_layout, type, i) ||
        layouts_differ(LLVMStructGetTypeAtIndex(type, i)))
      return true;
  return false;
}

static void index_by_bytes(Value gep) {
  Type type = LLVMGetGEPSourceElementType(gep);
  Value pointer = LLVMGetOperand(gep, 0);
  for (int i = 1; i < LLVMGetNumOperands(gep); ++i) {
    Value index = LLVMGetOperand(gep, i), offset;
    if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
      unsigned member = LLVMConstIntGetZExtValue(index);
      offset = constant_i64(LLVMOffsetOfElement(device_layout, type, member));
      type = LLVMStructGetTypeAtIndex(type, member);
    } else {
      type = i > 1 ? LLVMGetElementType(type) : type;
      offset = LLVMBuildMul(
          builder, LLVMBuildIntCast2(builder, index, i64_type, true, ""),
          constant_i64(LLVMABISizeOfType(device_layout, type)), "");
    }
    pointer = byte_offset(pointer, offset);
  }
  replace(gep, pointer);
}

static Value widen_pointer(Value integer, Type type) {
  return reinterpret(CALL_BUILTIN("cpu_widen_pointer", integer), type);
}

static void adapt_access(Value access, Type type) {
  if (!is_narrow_pointer(type) && layouts_differ(type))
    build_fault("reached an unsupported access to a whole aggregate of shared "
                "or private pointers");
  // The GPU performs a misaligned vector access; the host would fault.
  if (LLVMGetOrdering(access) == LLVMAtomicOrderingNotAtomic)
    LLVMSetAlignment(access, 1);
}

static void adapt_load(Value load) {
  Type type = LLVMTypeOf(load);
  adapt_access(load, type);
  if (is_narrow_pointer(type))
    replace(load, widen_pointer(LLVMBuildLoad2(builder, i32_type,
                                               LLVMGetOperand(load, 0), ""),
                                type));
}

static void adapt_store(Value store) {
  Value value = LLVMGetOperand(store, 0);
  adapt_access(store, LLVMTypeOf(value));
  if (is_narrow_pointer(LLVMTypeOf(value)))
    LLVMSetOperand(store, 0, reinterpret(value, i32_type));
}

// On the host every pointer has 64 bits, but memory keeps amdgcn's layout.
static void adapt(Value instruction) {
  Type type = LLVMTypeOf(instruction);
  insert_before(instruction);
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMLoad:
    adapt_load(instruction);
    break;
  case LLVMStore:
    adapt_store(instruction);
    break;
  case LLVMGetElementPtr:
    if (layouts_differ(LLVMGetGEPSourceElementType(instruction)))
      index_by_bytes(instruction);
    break;
  case LLVMIntToPtr:
    if (is_narrow_pointer(type))
      replace(instruction, widen_pointer(LLVMGetOperand(instruction, 0), type));
    break;
  case LLVMPtrToInt:
    if (is_narrow_pointer(LLVMTypeOf(LLVMGetOperand(instruction, 0))))
      replace(instruction,
              reinterpret(reinterpret(LLVMGetOperand(instruction, 0), i32_type),
                          type));
    break;
  default:
    break;
  }
}

// Allocas keep their types: none is smaller in the host's layout.
void keep_device_layout(void) {
  FOR_EACH_FUNCTION (function) {
    FOR_EACH_INSTRUCTION (instruction, function) {
      adapt(instruction);
    }
  }
}
