#include "cpu/compiler/compiler.h"

LLVMContextRef context;
LLVMModuleRef module;
LLVMBuilderRef builder;
LLVMTargetDataRef device_layout, host_layout;
Type void_type, i8_type, i32_type, i64_type, pointer_type;

Value first_instruction(Value function) {
  LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function);
  return block ? LLVMGetFirstInstruction(block) : NULL;
}

Value next_instruction(Value instruction) {
  Value next = LLVMGetNextInstruction(instruction);
  if (next)
    return next;
  LLVMBasicBlockRef block =
      LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction));
  return block ? LLVMGetFirstInstruction(block) : NULL;
}

Value function_of(Value instruction) {
  return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

Value callee_of(Value instruction) {
  if (!LLVMIsACallInst(instruction))
    return NULL;
  return LLVMIsAFunction(LLVMGetCalledValue(instruction));
}

const char *name_of(Value value) {
  size_t length;
  const char *name = LLVMGetValueName2(value, &length);
  return length ? name : "";
}

void set_name(Value value, const char *name) {
  LLVMSetValueName2(value, name, strlen(name));
}

bool is_kernel(Value function) {
  return !LLVMIsDeclaration(function) &&
         LLVMGetFunctionCallConv(function) == LLVMAMDGPUKERNELCallConv;
}

bool is_pointer_in(Type type, unsigned space) {
  return LLVMGetTypeKind(type) == LLVMPointerTypeKind &&
         LLVMGetPointerAddressSpace(type) == space;
}

bool contains(const Values *values, Value value) {
  FOR_EACH (item, *values) {
    if (*item == value)
      return true;
  }
  return false;
}

Value constant_i32(uint32_t number) {
  return LLVMConstInt(i32_type, number, false);
}

Value constant_i64(uint64_t number) {
  return LLVMConstInt(i64_type, number, false);
}

Value define_constant(const char *name, Value initializer) {
  Value global = LLVMAddGlobal(module, LLVMTypeOf(initializer), name);
  LLVMSetInitializer(global, initializer);
  LLVMSetGlobalConstant(global, true);
  return global;
}

Value define_words(const char *name, const void *words, size_t bytes) {
  Value global = define_constant(
      name, LLVMConstStringInContext2(context, words, bytes, true));
  LLVMSetAlignment(global, sizeof(uint32_t));
  return global;
}

unsigned attribute_kind(const char *name) {
  return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

bool has_attribute(Value function, const char *name) {
  return LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                     attribute_kind(name));
}

void add_attribute(Value function, LLVMAttributeIndex index, const char *name,
                   uint64_t number) {
  LLVMAddAttributeAtIndex(
      function, index,
      LLVMCreateEnumAttribute(context, attribute_kind(name), number));
}

void set_metadata(Value instruction, const char *kind, Value node) {
  LLVMSetMetadata(instruction,
                  LLVMGetMDKindIDInContext(context, kind, strlen(kind)), node);
}

uint64_t alloca_bytes(Value alloca) {
  Value count = LLVMIsAConstantInt(LLVMGetOperand(alloca, 0));
  if (!count)
    return 0;
  return LLVMConstIntGetZExtValue(count) *
                 LLVMABISizeOfType(host_layout, LLVMGetAllocatedType(alloca))
             ?: 1;
}

void move_before(Value instruction, Value place) {
  LLVMInstructionRemoveFromParent(instruction);
  insert_before(place);
  LLVMInsertIntoBuilder(builder, instruction);
}

void force_inline(Value function) {
  LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                 attribute_kind("noinline"));
  add_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
}

void insert_before(Value instruction) {
  LLVMPositionBuilderBefore(builder, instruction);
}

void insert_at_entry(Value function) {
  insert_before(first_instruction(function));
}

Value byte_offset(Value pointer, Value offset) {
  return LLVMBuildGEP2(builder, i8_type, pointer, &offset, 1, "");
}

static Type integer_like(Type type) {
  if (LLVMGetTypeKind(type) == LLVMPointerTypeKind)
    return i64_type;
  return LLVMIntTypeInContext(context, LLVMSizeOfTypeInBits(host_layout, type));
}

Value reinterpret(Value value, Type type) {
  bool from_pointer = LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
  bool to_pointer = LLVMGetTypeKind(type) == LLVMPointerTypeKind;
  if (LLVMTypeOf(value) == type)
    return value;
  if (from_pointer && to_pointer)
    return LLVMBuildAddrSpaceCast(builder, value, type, "");
  value = LLVMBuildCast(builder, from_pointer ? LLVMPtrToInt : LLVMBitCast,
                        value, integer_like(LLVMTypeOf(value)), "");
  value = LLVMBuildIntCast2(builder, value, integer_like(type), false, "");
  return LLVMBuildCast(builder, to_pointer ? LLVMIntToPtr : LLVMBitCast, value,
                       type, "");
}

Value call(Value function, Value *arguments, unsigned count) {
  return LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function,
                        arguments, count, "");
}

void replace(Value instruction, Value value) {
  if (LLVMGetFirstUse(instruction))
    LLVMReplaceAllUsesWith(instruction, value);
  LLVMInstructionEraseFromParent(instruction);
}
