// Small helpers over LLVM's C API, and the pass's containers.
#ifndef HIPSAN_INSTRUMENT_IR_H
#define HIPSAN_INSTRUMENT_IR_H

#include "bridge/bridge.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>
#include <stb/stb_ds.h>

typedef LLVMValueRef Value;
typedef LLVMTypeRef Type;
typedef LLVMBasicBlockRef Block;
typedef LLVMBuilderRef Builder;

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#define FOR_EACH(item, array)                                                  \
  for (__typeof__(*(array)) *(item) = (array);                                 \
       (item) && (item) < (array) + arrlen(array); ++(item))
#define FOR_EACH_FUNCTION(function, module)                                    \
  for (Value function = LLVMGetFirstFunction(module); function;                \
       (function) = LLVMGetNextFunction(function))
#define FOR_EACH_GLOBAL(global, module)                                        \
  for (Value global = LLVMGetFirstGlobal(module); global;                      \
       (global) = LLVMGetNextGlobal(global))
#define FOR_EACH_BLOCK(block, function)                                        \
  for (Block block = LLVMGetFirstBasicBlock(function); block;                  \
       (block) = LLVMGetNextBasicBlock(block))
#define FOR_EACH_USE(use, value)                                               \
  for (LLVMUseRef use = LLVMGetFirstUse(value); use;                           \
       (use) = LLVMGetNextUse(use))
// The body may erase the instruction. It does not see those added next to it.
#define FOR_EACH_INSTRUCTION(instruction, function)                            \
  for (Value instruction = first_instruction(function), following_;            \
       (instruction) && (following_ = next_instruction(instruction), true);    \
       (instruction) = following_)

typedef struct {
  void *key;
  bool value;
} PointerSet;

// Returns whether the item is new.
bool set_insert(PointerSet **set, void *item);

// Appends to an array of characters, without a NUL.
void append_text(char **array, const char *text, size_t length);

LLVMContextRef context_of(Value value);
Value first_instruction(Value function);
Value next_instruction(Value instruction);
// The first place after an argument's or instruction's definition.
Value place_after(Value definition);
Value function_of(Value instruction);
LLVMModuleRef module_of(Value instruction);
LLVMTargetDataRef layout_of(Value function);
Block *predecessors(Block block);
// Of an instruction or a constant expression, otherwise 0.
LLVMOpcode opcode_of(Value value);

const char *name_of(Value value);
bool starts_with(const char *text, const char *prefix);
// The function that an instruction calls directly, or NULL.
Value callee_of(Value instruction);
// The callee's name, or "".
const char *callee_name(Value instruction);
// The text of a call of inline assembly, otherwise "".
const char *assembly_text(Value instruction);
bool is_pointer(Value value);
unsigned address_space(Value pointer);
// The width of an integer value, otherwise 0.
unsigned integer_bits(Value value);

// A builder in front of `place`, with its source location.
Builder builder_before(Value place);
void position_before(Builder builder, Value place);
Type int_type(Value context, unsigned bits);
Value int_constant(Value context, unsigned bits, uint64_t number);
Value build_call(Builder builder, Value function, Value *arguments);
Value build_phi(Builder builder, Value first, Block first_block, Value second,
                Block second_block);
// Ends `place`'s block in front of it, with no terminator, and leaves the
// builder there. Returns the block that now starts at `place`.
Block open_block_before(Builder builder, Value place);
void delete_function(Value function);

// Tags are metadata on an instruction or global.
void set_tag(Value value, const char *tag, LLVMMetadataRef node);
void add_tag(Value value, const char *tag);
Value get_tag(Value instruction, const char *tag);
// Nodes of numbers and texts, for tags.
LLVMMetadataRef number_field(Value context, uint64_t number);
LLVMMetadataRef text_field(Value context, const char *text);
LLVMMetadataRef make_node(Value context, LLVMMetadataRef *fields, size_t count);
uint64_t field_number(Value node, int field);
const char *field_text(Value node, int field);
void set_module_mark(LLVMModuleRef module, const char *mark);
bool has_module_mark(LLVMModuleRef module, const char *mark);

LLVMAttributeRef get_attribute(Value function, unsigned index,
                               const char *name);
void add_attribute(Value function, const char *name);
void remove_attribute(Value function, unsigned index, const char *name);
// Returns "" if the function has no such attribute.
const char *get_text_attribute(Value function, const char *name);
void set_text_attribute(Value function, const char *name, const char *text);
void remove_text_attribute(Value function, const char *name);

#endif
