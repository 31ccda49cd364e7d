// The call graph. Each kernel is compiled with its own copy of what it calls,
// so a function's address is a byte in the module's object, the same for all of
// them, and an indirect call compares its target with those bytes.
#include "cpu/compiler/compiler.h"

typedef struct {
  Value function, token;
} Target;
static ARRAY(Target) targets;

typedef struct {
  Type type;
  Value function;
} Dispatcher;
static ARRAY(Dispatcher) dispatchers;

static bool is_callee_use(LLVMUseRef use) {
  Value user = LLVMGetUser(use);
  return LLVMIsACallInst(user) &&
         LLVMGetOperandUse(user, LLVMGetNumOperands(user) - 1) == use;
}

static void set_callee(Value call_site, Value callee) {
  LLVMSetOperand(call_site, LLVMGetNumOperands(call_site) - 1, callee);
}

static void give_token(Value function) {
  Values calls = {0};
  bool is_taken = false;
  FOR_EACH_USE (use, function) {
    if (is_callee_use(use))
      PUSH(calls, LLVMGetUser(use));
    else
      is_taken = true;
  }
  if (is_taken) {
    Value token = LLVMAddGlobalInAddressSpace(
        module, i8_type, format(VARIABLE_PREFIX "&%s", name_of(function)),
        SPACE_FLAT);
    LLVMSetInitializer(token, LLVMConstNull(i8_type));
    LLVMSetAlignment(token, 4);
    LLVMReplaceAllUsesWith(function, token);
    FOR_EACH (call_site, calls) {
      set_callee(*call_site, function);
    }
    if (!is_kernel(function))
      PUSH(targets, (Target){function, token});
  }
  CLEAR(calls);
}

static void build_return(Value value, Type type) {
  if (type == void_type)
    LLVMBuildRetVoid(builder);
  else
    LLVMBuildRet(builder, value);
}

// Takes the arguments of a function of this type, then its address.
static Value dispatcher_for(Type type) {
  FOR_EACH (dispatcher, dispatchers) {
    if (dispatcher->type == type)
      return dispatcher->function;
  }
  unsigned count = LLVMCountParamTypes(type);
  Type result = LLVMGetReturnType(type);
  Type *types = allocate((count + 1) * sizeof(Type));
  Value *parameters = allocate((count + 1) * sizeof(Value));
  LLVMGetParamTypes(type, types);
  types[count] = pointer_type;
  Value function = LLVMAddFunction(
      module, "dispatch", LLVMFunctionType(result, types, count + 1, false));
  add_attribute(function, LLVMAttributeFunctionIndex, "convergent", 0);
  LLVMGetParams(function, parameters);
  LLVMSetCurrentDebugLocation2(builder, NULL);
  LLVMPositionBuilderAtEnd(
      builder, LLVMAppendBasicBlockInContext(context, function, ""));
  FOR_EACH (target, targets) {
    if (LLVMGlobalGetValueType(target->function) != type)
      continue;
    LLVMBasicBlockRef hit =
        LLVMAppendBasicBlockInContext(context, function, "");
    LLVMBasicBlockRef miss =
        LLVMAppendBasicBlockInContext(context, function, "");
    Value is_target =
        LLVMBuildICmp(builder, LLVMIntEQ, parameters[count], target->token, "");
    LLVMBuildCondBr(builder, is_target, hit, miss);
    LLVMPositionBuilderAtEnd(builder, hit);
    build_return(call(target->function, parameters, count), result);
    LLVMPositionBuilderAtEnd(builder, miss);
  }
  build_fault(
      "called a pointer that is no function of its type in this module");
  LLVMBuildUnreachable(builder);
  PUSH(dispatchers, (Dispatcher){type, function});
  return function;
}

bool is_indirect_call(Value instruction) {
  return LLVMIsACallInst(instruction) && !callee_of(instruction) &&
         !LLVMIsAInlineAsm(LLVMGetCalledValue(instruction));
}

static void dispatch_indirect_call(Value call_site) {
  Value target = LLVMGetCalledValue(call_site);
  Value dispatcher = dispatcher_for(LLVMGetCalledFunctionType(call_site));
  unsigned count = LLVMGetNumArgOperands(call_site);
  Value *arguments = allocate((count + 1) * sizeof(Value));
  for (unsigned i = 0; i < count; ++i)
    arguments[i] = LLVMGetOperand(call_site, i);
  insert_before(call_site);
  arguments[count] = reinterpret(target, pointer_type);
  replace(call_site, call(dispatcher, arguments, count + 1));
}

void make_calls_direct(void) {
  for (Value alias = LLVMGetFirstGlobalAlias(module); alias;
       alias = LLVMGetNextGlobalAlias(alias))
    LLVMReplaceAllUsesWith(alias, LLVMAliasGetAliasee(alias));
  FOR_EACH_FUNCTION (function) {
    if (!LLVMGetIntrinsicID(function))
      give_token(function);
  }
  FOR_EACH_FUNCTION (function) {
    FOR_EACH_INSTRUCTION (instruction, function) {
      if (is_indirect_call(instruction))
        dispatch_indirect_call(instruction);
    }
  }
}

// The others describe the GPU, or make promises that hold for one work-item on
// aligned data but not for a whole block on one thread.
static bool survives(LLVMAttributeRef attribute) {
  static const char *const names[] = {
      "alwaysinline", "noinline", "cold",    "convergent", "noreturn",
      "nounwind",     "strictfp", "zeroext", "signext",    "byval"};
  static unsigned kinds[COUNT_OF(names)];
  if (LLVMIsStringAttribute(attribute))
    return false;
  for (size_t i = 0; i < COUNT_OF(names); ++i) {
    kinds[i] = kinds[i] ?: attribute_kind(names[i]);
    if (LLVMGetEnumAttributeKind(attribute) == kinds[i])
      return true;
  }
  return false;
}

static void filter_attributes(Value value, LLVMAttributeIndex index) {
  bool is_call = LLVMIsACallInst(value);
  unsigned count = (is_call ? LLVMGetCallSiteAttributeCount
                            : LLVMGetAttributeCountAtIndex)(value, index);
  if (!count)
    return;
  LLVMAttributeRef attributes[count];
  (is_call ? LLVMGetCallSiteAttributes : LLVMGetAttributesAtIndex)(value, index,
                                                                   attributes);
  for (unsigned i = 0; i < count; ++i) {
    if (survives(attributes[i]))
      continue;
    if (LLVMIsStringAttribute(attributes[i])) {
      unsigned length;
      const char *key = LLVMGetStringAttributeKind(attributes[i], &length);
      (is_call ? LLVMRemoveCallSiteStringAttribute
               : LLVMRemoveStringAttributeAtIndex)(value, index, key, length);
    } else {
      (is_call ? LLVMRemoveCallSiteEnumAttribute
               : LLVMRemoveEnumAttributeAtIndex)(
          value, index, LLVMGetEnumAttributeKind(attributes[i]));
    }
  }
}

void reset_attributes(void) {
  FOR_EACH_FUNCTION (function) {
    if (LLVMIsDeclaration(function))
      continue;
    if (has_attribute(function, "optnone"))
      LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                     attribute_kind("noinline"));
    for (int i = -1; i <= (int)LLVMCountParams(function); ++i)
      filter_attributes(function, i);
    LLVMSetFunctionCallConv(function, LLVMCCallConv);
    LLVMSetSection(function, "");
    FOR_EACH_INSTRUCTION (instruction, function) {
      if (!LLVMIsACallInst(instruction))
        continue;
      for (int i = -1; i <= (int)LLVMGetNumArgOperands(instruction); ++i)
        filter_attributes(instruction, i);
      LLVMSetInstructionCallConv(instruction, LLVMCCallConv);
      LLVMSetTailCall(instruction, false);
    }
  }
}

// Stacks are only reserved, not touched, so the estimate is generous.
#define LIBRARY_STACK_BYTES (24u << 10)
#define UNBOUNDED_STACK_BYTES (256u << 10)
#define SPILL_BYTES_PER_INSTRUCTION 8
#define MAX_SPILL_BYTES (64u << 10)

static bool is_recursive(Value function, Values *callers, Values *finished) {
  if (contains(callers, function))
    return true;
  if (contains(finished, function))
    return false;
  PUSH(*callers, function);
  FOR_EACH_INSTRUCTION (instruction, function) {
    Value callee = callee_of(instruction);
    if (callee && !LLVMIsDeclaration(callee) &&
        is_recursive(callee, callers, finished))
      return true;
  }
  --callers->count;
  PUSH(*finished, function);
  return false;
}

uint32_t estimate_stack_bytes(Value body) {
  bool is_unbounded = is_recursive(body, &(Values){0}, &(Values){0});
  uint64_t variables = 0, spills = 0;
  FOR_EACH_FUNCTION (function) {
    FOR_EACH_INSTRUCTION (instruction, function) {
      spills += SPILL_BYTES_PER_INSTRUCTION;
      if (!LLVMIsAAllocaInst(instruction))
        continue;
      is_unbounded |= !alloca_bytes(instruction);
      variables += LLVMGetAlignment(instruction) + alloca_bytes(instruction);
    }
  }
  uint64_t bytes = LIBRARY_STACK_BYTES + variables +
                   (spills < MAX_SPILL_BYTES ? spills : MAX_SPILL_BYTES) +
                   (is_unbounded ? UNBOUNDED_STACK_BYTES : 0);
  return bytes < ARENA_BYTES ? bytes : ARENA_BYTES;
}
