// A kernel's arguments, laid out as amdgcn's code generator does it.
#include "cpu/compiler/compiler.h"

static LLVMAttributeRef parameter_attribute(Value kernel, unsigned index,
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

// Lets the optimizer move the load out of the loop over work-items.
static Value load_invariant(Type type, Value base, uint64_t offset) {
  Value load = LLVMBuildLoad2(builder, type,
                              byte_offset(base, constant_i64(offset)), "");
  LLVMSetAlignment(load, 1);
  mark_invariant(load);
  return load;
}

// Defines cpu_body, which runs the kernel for one work-item.
Value wrap_kernel(Value kernel) {
  const Signature *signature = signature_of(kernel);
  Value body = builtin("cpu_body");
  add_attribute(body, LLVMAttributeFunctionIndex, "convergent", 0);
  LLVMSetCurrentDebugLocation2(builder, NULL);
  LLVMPositionBuilderAtEnd(builder,
                           LLVMAppendBasicBlockInContext(context, body, ""));
  Value buffer = load_invariant(pointer_type, LLVMGetParam(body, 0),
                                offsetof(Dispatch, packet.arguments));
  Value *arguments = allocate(signature->argument_count * sizeof(Value));
  for (unsigned i = 0; i < signature->argument_count; ++i) {
    Type type = LLVMTypeOf(LLVMGetParam(kernel, i));
    uint32_t offset = signature->arguments[i].offset;
    arguments[i] =
        parameter_attribute(kernel, i, "byref")
            ? reinterpret(byte_offset(buffer, constant_i64(offset)), type)
            : load_invariant(type, buffer, offset);
  }
  call(kernel, arguments, signature->argument_count);
  LLVMBuildRetVoid(builder);
  LLVMRemoveEnumAttributeAtIndex(kernel, LLVMAttributeFunctionIndex,
                                 attribute_kind("noinline"));
  add_attribute(kernel, LLVMAttributeFunctionIndex, "alwaysinline", 0);
  return body;
}

// In the body, ids are parameters and invariant loads. Other functions fetch
// them from the Block.
void bind_ids_to_parameters(Value body) {
  Value dispatch = LLVMGetParam(body, 0);
  FOR_EACH_INSTRUCTION (instruction, body) {
    Value callee = callee_of(instruction);
    if (!callee || !LLVMGetIntrinsicID(callee))
      continue;
    const char *name = name_of(callee);
    unsigned axis = name[strlen(name) - 1] - 'x';
    insert_at_entry(body);
    if (starts_with(name, "llvm.amdgcn.workitem.id."))
      replace(instruction, LLVMGetParam(body, 1 + axis));
    else if (starts_with(name, "llvm.amdgcn.workgroup.id."))
      replace(instruction, load_invariant(i32_type, dispatch,
                                          offsetof(Dispatch, block_id[axis])));
    else if (!strcmp(name, "llvm.amdgcn.implicitarg.ptr"))
      replace(instruction, reinterpret(dispatch, LLVMTypeOf(instruction)));
  }
}
