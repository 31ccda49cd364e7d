// A kernel's arguments, laid out as amdgcn's code generator does it.
#include "cpu/compiler/compiler.h"

LLVMAttributeRef parameter_attribute(Value kernel, unsigned index,
                                     const char *name) {
  return LLVMGetEnumAttributeAtIndex(kernel, index + 1, attribute_kind(name));
}

static uint32_t max_block_items(Value kernel) {
  static const char key[] = "amdgpu-flat-work-group-size";
  LLVMAttributeRef range = LLVMGetStringAttributeAtIndex(
      kernel, LLVMAttributeFunctionIndex, key, sizeof key - 1);
  unsigned length;
  const char *comma =
      range ? strchr(LLVMGetStringAttributeValue(range, &length), ',') : NULL;
  uint64_t limit = comma ? strtoul(comma + 1, NULL, 10) : MAX_BLOCK_ITEMS;
  return limit < MAX_BLOCK_ITEMS ? limit : MAX_BLOCK_ITEMS;
}

static size_t signature_bytes(Value kernel) {
  return offsetof(Signature, arguments[LLVMCountParams(kernel)]);
}

Signature *signature_of(Value kernel) {
  Signature *signature = allocate(signature_bytes(kernel));
  signature->max_block_items = max_block_items(kernel);
  signature->argument_count = LLVMCountParams(kernel);
  for (unsigned i = 0; i < signature->argument_count; ++i) {
    LLVMAttributeRef byref = parameter_attribute(kernel, i, "byref");
    LLVMAttributeRef align = parameter_attribute(kernel, i, "align");
    Type type = byref ? LLVMGetTypeAttributeValue(byref)
                      : LLVMTypeOf(LLVMGetParam(kernel, i));
    uint32_t offset =
        align_up(signature->argument_bytes,
                 byref && align ? LLVMGetEnumAttributeValue(align)
                                : LLVMABIAlignmentOfType(device_layout, type));
    signature->arguments[i].offset = offset;
    signature->arguments[i].bytes = LLVMABISizeOfType(device_layout, type);
    signature->argument_bytes = offset + signature->arguments[i].bytes;
  }
  return signature;
}

void define_signatures(void) {
  FOR_EACH_FUNCTION (function) {
    if (is_kernel(function))
      define_words(format(SIGNATURE_PREFIX "%s", name_of(function)),
                   signature_of(function), signature_bytes(function));
  }
}
