#include "calls.h"

#include "copies.h"
#include "library.h"
#include "origins.h"
#include "target.h"

#include <string.h>

static bool carries_bounds(Value function, unsigned index) {
  Value parameter = LLVMGetParam(function, index);
  return is_pointer(parameter) && !in_memory_type(parameter);
}

static bool returns_pointer(Value function) {
  return LLVMGetTypeKind(LLVMGetReturnType(LLVMGlobalGetValueType(function))) ==
         LLVMPointerTypeKind;
}

static Type twin_type(Value original) {
  Type word = int_type(original, 64), *types = NULL;
  unsigned words = LAUNCH_FIELDS;
  for (unsigned i = 0; i < LLVMCountParams(original); ++i) {
    arrput(types, LLVMTypeOf(LLVMGetParam(original, i)));
    words += 2 * carries_bounds(original, i);
  }
  while (words--)
    arrput(types, word);
  Type result = LLVMGetReturnType(LLVMGlobalGetValueType(original));
  if (returns_pointer(original))
    result = LLVMStructTypeInContext(context_of(original),
                                     (Type[]){result, word, word}, 3, false);
  Type type =
      LLVMFunctionType(result, types, arrlen(types),
                       LLVMIsFunctionVarArg(LLVMGlobalGetValueType(original)));
  arrfree(types);
  return type;
}

static Value twin_of(Instrumenter *instrumenter, Value original) {
  FOR_EACH(known, instrumenter->twins)
    if (known->original == original)
      return known->twin;
  Value twin = add_relative(original, "__asan_twin", twin_type(original));
  LLVMSetFunctionCallConv(twin, LLVMGetFunctionCallConv(original));
  arrput(instrumenter->twins, ((Twin){original, twin}));
  return twin;
}

// What a pointer parameter promises is what the checks are there to test.
static void drop_promises(Value twin, Value original) {
  static const char *const promises[] = {
      "align",     "dereferenceable", "dereferenceable_or_null",
      "nonnull",   "returned",        "noalias",
      "noundef",   "writable",        "initializes",
      "nocapture", "captures"};
  for (unsigned index = 0; index <= LLVMCountParams(original); ++index) {
    remove_attribute(twin, index, "returned");
    if (index ? carries_bounds(original, index - 1) : returns_pointer(original))
      for (size_t i = 0; i < COUNT_OF(promises); ++i)
        remove_attribute(twin, index, promises[i]);
    remove_attribute(twin, index, "sret");
  }
}

void fill_twin(Instrumenter *instrumenter, Twin twin) {
  // Passes cannot run on a body whose returns do not fit its type yet.
  Value prepared = add_relative(twin.original, "__asan_prepared",
                                LLVMGlobalGetValueType(twin.original));
  fill_copy(instrumenter, prepared, twin.original, false);
  bridge_clone_into(twin.twin, prepared);
  delete_function(prepared);
  drop_promises(twin.twin, twin.original);
  remove_attribute(twin.twin, LLVMAttributeFunctionIndex, "allocsize");
  LLVMSetVisibility(twin.twin, LLVMDefaultVisibility);
  LLVMSetLinkage(twin.twin, LLVMInternalLinkage);
}

void read_twin_parameters(Frame *frame) {
  unsigned next = LLVMCountParams(frame->original);
  for (unsigned i = 0; i < LLVMCountParams(frame->original); ++i) {
    if (!carries_bounds(frame->original, i))
      continue;
    Bounds bounds = {LLVMGetParam(frame->function, next),
                     LLVMGetParam(frame->function, next + 1)};
    hmput(frame->bounds, LLVMGetParam(frame->function, i), bounds);
    next += 2;
  }
  for (unsigned i = 0; i < LAUNCH_FIELDS; ++i)
    frame->launch[i] = LLVMGetParam(frame->function, next + i);
}

void return_bounds(Frame *frame) {
  if (!returns_pointer(frame->original))
    return;
  FOR_EACH_BLOCK(block, frame->function) {
    Value ret = LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block));
    if (!ret)
      continue;
    Bounds bounds = bounds_of(frame, LLVMGetOperand(ret, 0));
    Value fields[] = {LLVMGetOperand(ret, 0), bounds.base, bounds.extent};
    Value result = LLVMGetPoison(
        LLVMGetReturnType(LLVMGlobalGetValueType(frame->function)));
    Builder builder = builder_before(ret);
    for (unsigned i = 0; i < COUNT_OF(fields); ++i)
      result = LLVMBuildInsertValue(builder, result, fields[i], i, "");
    LLVMDisposeBuilder(builder);
    LLVMSetOperand(ret, 0, result);
  }
}

static void copy_passing_attributes(Value to, Value original) {
  static const char *const names[] = {"byval", "byref",   "align",
                                      "inreg", "zeroext", "signext"};
  for (unsigned index = 0; index <= LLVMCountParams(original); ++index) {
    if (index ? carries_bounds(original, index - 1) &&
                    !get_attribute(original, index, "inreg")
              : returns_pointer(original))
      continue;
    for (size_t i = 0; i < COUNT_OF(names); ++i)
      if (get_attribute(original, index, names[i]))
        LLVMAddCallSiteAttribute(to, index,
                                 get_attribute(original, index, names[i]));
  }
}

static void replace_call(Value call, Value result) {
  if (LLVMGetFirstUse(call))
    LLVMReplaceAllUsesWith(call, result);
  LLVMInstructionEraseFromParent(call);
}

// The bounds among the arguments are left as poison.
static Value call_twin(Frame *frame, Builder builder, Value call) {
  Value original = callee_of(call),
        twin = twin_of(frame->instrumenter, original);
  unsigned fixed = LLVMCountParams(original);
  Value *arguments = NULL;
  for (unsigned i = 0; i < fixed; ++i)
    arrput(arguments, LLVMGetOperand(call, i));
  while (arrlenu(arguments) < LLVMCountParams(twin) - LAUNCH_FIELDS)
    arrput(arguments, LLVMGetPoison(int_type(call, 64)));
  for (unsigned i = 0; i < LAUNCH_FIELDS; ++i)
    arrput(arguments, frame->launch[i]);
  for (unsigned i = fixed; i < LLVMGetNumArgOperands(call); ++i)
    arrput(arguments, LLVMGetOperand(call, i));
  Value checked = LLVMBuildCall2(builder, LLVMGlobalGetValueType(twin), twin,
                                 arguments, arrlen(arguments), "");
  arrfree(arguments);
  LLVMSetInstructionCallConv(checked, LLVMGetFunctionCallConv(twin));
  copy_passing_attributes(checked, original);

  Value result = checked;
  if (returns_pointer(original)) {
    Bounds bounds = {LLVMBuildExtractValue(builder, checked, 1, ""),
                     LLVMBuildExtractValue(builder, checked, 2, "")};
    result = LLVMBuildExtractValue(builder, checked, 0, "");
    hmput(frame->bounds, result, bounds);
  }
  replace_call(call, result);
  frame->calls_twins = true;
  return checked;
}

static void pass_bounds(Frame *frame, Twin call) {
  unsigned next = LLVMCountParams(call.original);
  for (unsigned i = 0; i < LLVMCountParams(call.original); ++i) {
    if (!carries_bounds(call.original, i))
      continue;
    Bounds bounds = bounds_of(frame, LLVMGetOperand(call.twin, i));
    LLVMSetOperand(call.twin, next++, bounds.base);
    LLVMSetOperand(call.twin, next++, bounds.extent);
  }
}

static void call_checked_heap(Frame *frame, Builder builder, Value call) {
  LLVMModuleRef module = frame->instrumenter->module;
  Value device = frame->launch[LAUNCH_DEVICE],
        operand = LLVMGetOperand(call, 0);
  frame->flags |= HIPSAN_KERNEL_USES_HEAP | HIPSAN_KERNEL_USES_SHADOW;
  if (!strcmp(callee_name(call), "malloc")) {
    replace_call(call, build_call(builder,
                                  LLVMGetNamedFunction(module, LIBRARY_MALLOC),
                                  (Value[]){device, operand}));
    return;
  }
  uint32_t site = table_site(&frame->instrumenter->table, call,
                             HIPSAN_ACCESS_FREE, frame->original);
  replace_call(call,
               build_call(builder, LLVMGetNamedFunction(module, LIBRARY_FREE),
                          (Value[]){device, frame->launch[LAUNCH_SERIAL],
                                    int_constant(call, 32, site), operand}));
}

void redirect_calls(Frame *frame) {
  Twin *calls = NULL;
  FOR_EACH_INSTRUCTION(call, frame->function) {
    Value callee = callee_of(call);
    if (!callee ||
        !(is_heap_function(callee) || needs_checked_callee(call, frame->lean)))
      continue;
    Builder builder = builder_before(call);
    if (is_heap_function(callee))
      call_checked_heap(frame, builder, call);
    else
      arrput(calls, ((Twin){callee, call_twin(frame, builder, call)}));
    LLVMDisposeBuilder(builder);
  }
  // Only now has every call's result its bounds.
  FOR_EACH(call, calls)
    pass_bounds(frame, *call);
  arrfree(calls);
}
