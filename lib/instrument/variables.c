#include "variables.h"

#include "places.h"
#include "target.h"

unsigned parameter_index(Value parameter) {
  unsigned index = 0;
  while (LLVMGetParam(LLVMGetParamParent(parameter), index) != parameter)
    ++index;
  return index;
}

Type in_memory_type(Value parameter) {
  Value function = LLVMGetParamParent(parameter);
  unsigned index = parameter_index(parameter) + 1;
  LLVMAttributeRef attribute = get_attribute(function, index, "byval");
  if (!attribute && bridge_is_kernel(function))
    attribute = get_attribute(function, index, "byref");
  return attribute ? LLVMGetTypeAttributeValue(attribute) : NULL;
}

static bool as_global_variable(LLVMTargetDataRef layout, Value global,
                               Variable *variable) {
  Type type = LLVMGlobalGetValueType(global);
  variable->bytes = LLVMTypeIsSized(type) ? LLVMABISizeOfType(layout, type) : 0;
  if (address_space(global) == SPACE_SHARED) {
    bool is_dynamic = LLVMIsDeclaration(global) && !variable->bytes;
    variable->kind =
        is_dynamic ? HIPSAN_VARIABLE_DYNAMIC_SHARED : HIPSAN_VARIABLE_SHARED;
    return true;
  }
  variable->kind = address_space(global) == SPACE_CONSTANT
                       ? HIPSAN_VARIABLE_CONSTANT
                       : HIPSAN_VARIABLE_GLOBAL;
  if (LLVMIsDeclaration(global))
    return false;
  // An initializer may give a flexible array member room beyond its type.
  variable->bytes =
      LLVMABISizeOfType(layout, LLVMTypeOf(LLVMGetInitializer(global)));
  return true;
}

bool as_variable(LLVMTargetDataRef layout, Value root, Variable *variable) {
  if (LLVMIsAGlobalVariable(root))
    return as_global_variable(layout, root, variable);
  if (LLVMIsAArgument(root) && in_memory_type(root)) {
    *variable = (Variable){HIPSAN_VARIABLE_ARGUMENT,
                           LLVMABISizeOfType(layout, in_memory_type(root))};
    return true;
  }
  if (!LLVMIsAAllocaInst(root) || !LLVMIsAConstantInt(LLVMGetOperand(root, 0)))
    return false;
  *variable = (Variable){HIPSAN_VARIABLE_PRIVATE,
                         LLVMABISizeOfType(layout, LLVMGetAllocatedType(root)) *
                             LLVMConstIntGetZExtValue(LLVMGetOperand(root, 0))};
  return true;
}

LLVMMetadataRef describe_variable(Value root, HipsanVariableKind kind) {
  LLVMMetadataRef debug = bridge_debug_variable(root);
  char *file = file_path(debug ? LLVMDIVariableGetFile(debug) : NULL);
  const char *name = debug ? bridge_variable_name(debug) : "";
  if (!*name && LLVMIsAGlobalVariable(root))
    name = name_of(root);
  LLVMMetadataRef fields[] = {
      [VARIABLE_KIND] = number_field(root, kind),
      [VARIABLE_NAME] = text_field(root, name),
      [VARIABLE_FILE] = text_field(root, file),
      [VARIABLE_LINE] =
          number_field(root, debug ? LLVMDIVariableGetLine(debug) : 0)};
  arrfree(file);
  return make_node(root, fields, COUNT_OF(fields));
}
