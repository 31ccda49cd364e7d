#include "ir.h"

#include <string.h>

bool set_insert(PointerSet **set, void *item) {
  if (hmgeti(*set, item) >= 0)
    return false;
  hmput(*set, item, true);
  return true;
}

void append_text(char **array, const char *text, size_t length) {
  if (length)
    memcpy(arraddnptr(*array, length), text, length);
}

static Value first_instruction_from(Block block) {
  for (; block; block = LLVMGetNextBasicBlock(block))
    if (LLVMGetFirstInstruction(block))
      return LLVMGetFirstInstruction(block);
  return NULL;
}

Value first_instruction(Value function) {
  return first_instruction_from(LLVMGetFirstBasicBlock(function));
}

Value next_instruction(Value instruction) {
  Value next = LLVMGetNextInstruction(instruction);
  return next ? next
              : first_instruction_from(LLVMGetNextBasicBlock(
                    LLVMGetInstructionParent(instruction)));
}

Value place_after(Value definition) {
  Value place = LLVMIsAArgument(definition)
                    ? first_instruction(LLVMGetParamParent(definition))
                    : LLVMGetNextInstruction(definition);
  bool skip_allocas =
      LLVMIsAArgument(definition) || LLVMIsAAllocaInst(definition);
  while (LLVMIsAPHINode(place) || (skip_allocas && LLVMIsAAllocaInst(place)))
    place = LLVMGetNextInstruction(place);
  return place;
}

Value function_of(Value instruction) {
  return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

LLVMModuleRef module_of(Value instruction) {
  return LLVMGetGlobalParent(function_of(instruction));
}

LLVMTargetDataRef layout_of(Value function) {
  return LLVMGetModuleDataLayout(LLVMGetGlobalParent(function));
}

Block *predecessors(Block block) {
  Block *found = NULL;
  FOR_EACH_USE(use, LLVMBasicBlockAsValue(block))
    if (LLVMIsATerminatorInst(LLVMGetUser(use)))
      arrput(found, LLVMGetInstructionParent(LLVMGetUser(use)));
  return found;
}

LLVMOpcode opcode_of(Value value) {
  return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value)
                                    : LLVMGetInstructionOpcode(value);
}

const char *name_of(Value value) {
  size_t length;
  const char *name = LLVMGetValueName2(value, &length);
  return length ? name : "";
}

bool starts_with(const char *text, const char *prefix) {
  return !strncmp(text, prefix, strlen(prefix));
}

Value callee_of(Value instruction) {
  if (!LLVMIsACallInst(instruction))
    return NULL;
  Value callee = LLVMIsAFunction(LLVMGetCalledValue(instruction));
  return callee && LLVMGlobalGetValueType(callee) ==
                       LLVMGetCalledFunctionType(instruction)
             ? callee
             : NULL;
}

const char *callee_name(Value instruction) {
  Value callee = callee_of(instruction);
  return callee ? name_of(callee) : "";
}

const char *assembly_text(Value instruction) {
  Value assembly = LLVMIsACallInst(instruction)
                       ? LLVMIsAInlineAsm(LLVMGetCalledValue(instruction))
                       : NULL;
  size_t length = 0;
  const char *text =
      assembly ? LLVMGetInlineAsmAsmString(assembly, &length) : NULL;
  return length ? text : "";
}

bool is_pointer(Value value) {
  return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

unsigned address_space(Value pointer) {
  return LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
}

unsigned integer_bits(Value value) {
  Type type = LLVMTypeOf(value);
  return LLVMGetTypeKind(type) == LLVMIntegerTypeKind
             ? LLVMGetIntTypeWidth(type)
             : 0;
}

LLVMContextRef context_of(Value value) {
  return LLVMGetTypeContext(LLVMTypeOf(value));
}

Builder builder_before(Value place) {
  Builder builder = LLVMCreateBuilderInContext(context_of(place));
  position_before(builder, place);
  return builder;
}

// A call that may be inlined must have a location if its function has any.
void position_before(Builder builder, Value place) {
  LLVMPositionBuilderBefore(builder, place);
  LLVMMetadataRef location = LLVMInstructionGetDebugLoc(place);
  LLVMMetadataRef scope = LLVMGetSubprogram(function_of(place));
  if (!location && scope)
    location =
        LLVMDIBuilderCreateDebugLocation(context_of(place), 0, 0, scope, NULL);
  LLVMSetCurrentDebugLocation2(builder, location);
}

Type int_type(Value context, unsigned bits) {
  return LLVMIntTypeInContext(context_of(context), bits);
}

Value int_constant(Value context, unsigned bits, uint64_t number) {
  if (bits < 64)
    number &= (UINT64_C(1) << bits) - 1;
  return LLVMConstInt(int_type(context, bits), number, false);
}

Value build_call(Builder builder, Value function, Value *arguments) {
  Value call =
      LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function,
                     arguments, LLVMCountParams(function), "");
  LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
  return call;
}

Value build_phi(Builder builder, Value first, Block first_block, Value second,
                Block second_block) {
  Value phi = LLVMBuildPhi(builder, LLVMTypeOf(first), "");
  LLVMAddIncoming(phi, (Value[]){first, second},
                  (Block[]){first_block, second_block}, 2);
  return phi;
}

Block open_block_before(Builder builder, Value place) {
  Block head = LLVMGetInstructionParent(place);
  Block tail = bridge_split_block(place);
  position_before(builder, place);
  LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(head));
  LLVMPositionBuilderAtEnd(builder, head);
  return tail;
}

void delete_function(Value function) {
  bridge_forget(function);
  LLVMDeleteFunction(function);
}

static unsigned tag_kind(Value value, const char *tag) {
  return LLVMGetMDKindIDInContext(context_of(value), tag, strlen(tag));
}

void set_tag(Value value, const char *tag, LLVMMetadataRef node) {
  LLVMSetMetadata(value, tag_kind(value, tag),
                  node ? LLVMMetadataAsValue(context_of(value), node) : NULL);
}

void add_tag(Value value, const char *tag) {
  set_tag(value, tag, make_node(value, NULL, 0));
}

Value get_tag(Value instruction, const char *tag) {
  return LLVMHasMetadata(instruction)
             ? LLVMGetMetadata(instruction, tag_kind(instruction, tag))
             : NULL;
}

LLVMMetadataRef number_field(Value context, uint64_t number) {
  return LLVMValueAsMetadata(int_constant(context, 64, number));
}

LLVMMetadataRef text_field(Value context, const char *text) {
  return LLVMMDStringInContext2(context_of(context), text, strlen(text));
}

LLVMMetadataRef make_node(Value context, LLVMMetadataRef *fields,
                          size_t count) {
  return LLVMMDNodeInContext2(context_of(context), fields, count);
}

uint64_t field_number(Value node, int field) {
  return LLVMConstIntGetZExtValue(LLVMGetOperand(node, field));
}

const char *field_text(Value node, int field) {
  unsigned length;
  const char *text = LLVMGetMDString(LLVMGetOperand(node, field), &length);
  return length ? text : "";
}

void set_module_mark(LLVMModuleRef module, const char *mark) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  LLVMAddNamedMetadataOperand(
      module, mark,
      LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, NULL, 0)));
}

bool has_module_mark(LLVMModuleRef module, const char *mark) {
  return LLVMGetNamedMetadata(module, mark, strlen(mark));
}

static unsigned attribute_kind(const char *name) {
  return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

LLVMAttributeRef get_attribute(Value function, unsigned index,
                               const char *name) {
  return LLVMGetEnumAttributeAtIndex(function, index, attribute_kind(name));
}

void add_attribute(Value function, const char *name) {
  LLVMAddAttributeAtIndex(
      function, LLVMAttributeFunctionIndex,
      LLVMCreateEnumAttribute(context_of(function), attribute_kind(name), 0));
}

void remove_attribute(Value function, unsigned index, const char *name) {
  if (attribute_kind(name))
    LLVMRemoveEnumAttributeAtIndex(function, index, attribute_kind(name));
}

const char *get_text_attribute(Value function, const char *name) {
  unsigned length = 0;
  LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(
      function, LLVMAttributeFunctionIndex, name, strlen(name));
  const char *text =
      attribute ? LLVMGetStringAttributeValue(attribute, &length) : NULL;
  return length ? text : "";
}

void set_text_attribute(Value function, const char *name, const char *text) {
  LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                          LLVMCreateStringAttribute(context_of(function), name,
                                                    strlen(name), text,
                                                    strlen(text)));
}

void remove_text_attribute(Value function, const char *name) {
  LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, name,
                                   strlen(name));
}
