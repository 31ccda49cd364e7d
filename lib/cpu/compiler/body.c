// cpu_body, which runs the kernel for one work-item.
#include "cpu/compiler/compiler.h"

static Value load_at(Type type, Value base, uint64_t offset) {
  Value load = LLVMBuildLoad2(builder, type,
                              byte_offset(base, constant_i64(offset)), "");
  LLVMSetAlignment(load, 1);
  return load;
}

Value wrap_kernel(Value kernel) {
  const Signature *signature = signature_of(kernel);
  Value body = builtin("cpu_body");
  add_attribute(body, LLVMAttributeFunctionIndex, "convergent", 0);
  LLVMSetCurrentDebugLocation2(builder, NULL);
  LLVMPositionBuilderAtEnd(builder,
                           LLVMAppendBasicBlockInContext(context, body, ""));
  Value buffer = load_at(pointer_type, LLVMGetParam(body, BODY_DISPATCH),
                         offsetof(Dispatch, packet.arguments));
  Value *arguments = allocate(signature->argument_count * sizeof(Value));
  for (unsigned i = 0; i < signature->argument_count; ++i) {
    Type type = LLVMTypeOf(LLVMGetParam(kernel, i));
    uint32_t offset = signature->arguments[i].offset;
    arguments[i] =
        parameter_attribute(kernel, i, "byref")
            ? reinterpret(byte_offset(buffer, constant_i64(offset)), type)
            : load_at(type, buffer, offset);
  }
  call(kernel, arguments, signature->argument_count);
  LLVMBuildRet(builder, constant_i64(POSITION_FINISHED));
  force_inline(kernel);
  return body;
}

// In the body, ids are parameters and invariant loads. Other functions fetch
// them from the Block.
void bind_ids_to_parameters(Value body) {
  Value dispatch = LLVMGetParam(body, BODY_DISPATCH);
  FOR_EACH_INSTRUCTION (instruction, body) {
    Value callee = callee_of(instruction);
    if (!callee || !LLVMGetIntrinsicID(callee))
      continue;
    const char *name = name_of(callee);
    unsigned axis = name[strlen(name) - 1] - 'x';
    insert_at_entry(body);
    if (starts_with(name, "llvm.amdgcn.workitem.id."))
      replace(instruction, LLVMGetParam(body, BODY_X + axis));
    else if (starts_with(name, "llvm.amdgcn.workgroup.id."))
      replace(instruction,
              load_at(i32_type, dispatch, offsetof(Dispatch, block_id[axis])));
    else if (!strcmp(name, "llvm.amdgcn.implicitarg.ptr"))
      replace(instruction, reinterpret(dispatch, LLVMTypeOf(instruction)));
  }
}

static const char argument_kind[] = "hipsan.argument";

bool is_argument_load(Value value) {
  return LLVMIsALoadInst(value) &&
         LLVMGetMetadata(value,
                         LLVMGetMDKindIDInContext(context, argument_kind,
                                                  strlen(argument_kind)));
}

static bool has_constant_indices(Value gep) {
  for (int i = 1; i < LLVMGetNumOperands(gep); ++i)
    if (!LLVMIsAConstantInt(LLVMGetOperand(gep, i)))
      return false;
  return true;
}

// Follows constant offsets from `pointer`. They move up to `place`, if given.
static void mark_loads_from(Value pointer, Value place, bool is_dispatch) {
  Value empty =
      LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, NULL, 0));
  FOR_EACH_USE (use, pointer) {
    Value user = LLVMGetUser(use);
    bool is_load = LLVMIsALoadInst(user) && !LLVMGetVolatile(user);
    if (!is_load && !LLVMIsAAddrSpaceCastInst(user) &&
        !(LLVMIsAGetElementPtrInst(user) && has_constant_indices(user)))
      continue;
    if (place)
      move_before(user, place);
    if (!is_load) {
      mark_loads_from(user, place, is_dispatch);
      continue;
    }
    set_metadata(user, "invariant.load", empty);
    set_metadata(user, argument_kind, empty);
    // The only flat pointer in the Dispatch leads to the arguments.
    if (is_dispatch && is_pointer_in(LLVMTypeOf(user), SPACE_FLAT))
      mark_loads_from(user, place, false);
  }
}

// From the entry block, the optimizer moves them out of the loop altogether.
void mark_argument_loads(Value body, bool hoists) {
  insert_at_entry(body);
  Value place = LLVMBuildFreeze(builder, LLVMGetParam(body, BODY_X), "");
  mark_loads_from(LLVMGetParam(body, BODY_DISPATCH), hoists ? place : NULL,
                  true);
  LLVMInstructionEraseFromParent(place);
}

void bind_item_index(Value body) {
  Value item_index = builtin("cpu_item_index");
  FOR_EACH_INSTRUCTION (instruction, body) {
    if (callee_of(instruction) == item_index)
      replace(instruction, LLVMGetParam(body, BODY_INDEX));
  }
}

void publish_item_to_callees(Value body) {
  Value parameters[BODY_POSITION + 1];
  LLVMGetParams(body, parameters);
  FOR_EACH_INSTRUCTION (instruction, body) {
    Value callee = callee_of(instruction);
    if (!callee || LLVMIsDeclaration(callee))
      continue;
    insert_before(instruction);
    call_builtin("cpu_publish_item", &parameters[BODY_X], 4);
  }
}
