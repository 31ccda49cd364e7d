#include "instrument.h"

#include "calls.h"
#include "checks.h"
#include "copies.h"
#include "library.h"
#include "lookups.h"
#include "loop_ranges.h"
#include "origins.h"
#include "places.h"
#include "request.h"
#include "target.h"
#include "unchecked.h"

#include <string.h>

#include "pressure.h"

// Folds the tests that are constant, and lifts their invariant parts.
static void clean_up(Value copy, Value original) {
  // Only -O0 gives ptxas full debug information, and 12.4 crashes on that of
  // optimized code. Reports take theirs from the table.
  if (is_nvptx(LLVMGetGlobalParent(copy)) &&
      get_attribute(original, LLVMAttributeFunctionIndex, "optnone"))
    bridge_strip_debug_info(copy);
  bridge_run_passes(
      copy, "sroa<preserve-cfg>,early-cse,instcombine<no-verify-fixpoint>,"
            "correlated-propagation,simplifycfg,loop-mssa(licm),adce");
}

bool remove_narrowing(Value function) {
  bool changed = false;
  FOR_EACH_INSTRUCTION(call, function) {
    if (strcmp(callee_name(call), NARROW_FUNCTION) != 0)
      continue;
    LLVMReplaceAllUsesWith(call, LLVMGetOperand(call, 0));
    LLVMInstructionEraseFromParent(call);
    changed = true;
  }
  return changed;
}

// A marker of our own, which nothing moves or replaces.
static Value end_prologue(Value function) {
  Value place = first_instruction(function);
  while (LLVMIsAAllocaInst(place))
    place = LLVMGetNextInstruction(place);
  Builder builder = builder_before(place);
  Value marker = LLVMBuildFreeze(builder, int_constant(place, 1, false), "");
  LLVMDisposeBuilder(builder);
  return marker;
}

static void instrument_function(Frame *frame) {
  RangeTest *range_tests = version_loops(frame);
  MemoryOp *ops = collect_memory_ops(frame);
  frame->prologue_end = end_prologue(frame->function);
  if (frame->kernel)
    for (unsigned i = 0; i < LAUNCH_FIELDS; ++i)
      frame->launch[i] = load_launch_word(frame, i);
  else
    read_twin_parameters(frame);
  find_stored_variables(frame);
  redirect_calls(frame);
  // A twin cannot tell its caller's variables by their addresses.
  if (frame->calls_twins)
    FOR_EACH(stored, frame->stored_variables)
      note_unchecked(&frame->instrumenter->unchecked_pointers, stored->store);
  if (!frame->kernel)
    return_bounds(frame);
  add_range_tests(frame, range_tests);
  add_checks(frame, ops);
  inline_lookups(frame);
  remove_narrowing(frame->function);
  hmfree(frame->bounds);
  hmfree(frame->root_offsets);
  arrfree(frame->stored_variables);
  arrfree(frame->lookups);
}

static Value add_kernel(const Kernel *kernel, HipsanCopy copy,
                        Type *parameters) {
  Value original = kernel->original;
  Type type = LLVMFunctionType(LLVMVoidTypeInContext(context_of(original)),
                               parameters, arrlen(parameters), false);
  Value function = add_relative(original, hipsan_copy_suffix(copy), type);
  LLVMSetFunctionCallConv(function, LLVMGetFunctionCallConv(original));
  LLVMSetVisibility(function, LLVMGetVisibility(original));
  bridge_copy_kernel_marks(function, original);
  return function;
}

static Value add_empty_copy(const Kernel *kernel, HipsanCopy copy) {
  Type *parameters = NULL;
  for (unsigned i = 0; i < LLVMCountParams(kernel->original); ++i)
    arrput(parameters, LLVMTypeOf(LLVMGetParam(kernel->original, i)));
  bool amd = is_amdgcn(LLVMGetGlobalParent(kernel->original));
  arrput(parameters,
         LLVMPointerTypeInContext(context_of(kernel->original),
                                  amd ? SPACE_CONSTANT : SPACE_FLAT));
  Value function = add_kernel(kernel, copy, parameters);
  arrfree(parameters);
  return function;
}

static void add_stub(const Kernel *kernel, HipsanCopy copy) {
  Value stub = add_kernel(kernel, copy, NULL);
  LLVMAttributeRef *attributes = NULL;
  arrsetlen(attributes, LLVMGetAttributeCountAtIndex(
                            kernel->original, LLVMAttributeFunctionIndex));
  LLVMGetAttributesAtIndex(kernel->original, LLVMAttributeFunctionIndex,
                           attributes);
  FOR_EACH(attribute, attributes)
    if (LLVMIsStringAttribute(*attribute))
      LLVMAddAttributeAtIndex(stub, LLVMAttributeFunctionIndex, *attribute);
  arrfree(attributes);
  Builder builder = LLVMCreateBuilderInContext(context_of(stub));
  LLVMPositionBuilderAtEnd(
      builder, LLVMAppendBasicBlockInContext(context_of(stub), stub, ""));
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
}

// Its size is known only once all copies have claimed their slots.
static void declare_launch_info(const Kernel *kernel, Value copy) {
  LLVMContextRef context = context_of(copy);
  const char *passing =
      is_amdgcn(LLVMGetGlobalParent(copy)) ? "byref" : "byval";
  Type type = LLVMArrayType2(
      int_type(copy, 64),
      LAUNCH_FIELDS + 2 * (arrlen(kernel->slots) + arrlen(kernel->limits)));
  unsigned index = LLVMCountParams(copy);
  LLVMAddAttributeAtIndex(
      copy, index,
      LLVMCreateTypeAttribute(
          context, LLVMGetEnumAttributeKindForName(passing, 5), type));
  LLVMAddAttributeAtIndex(
      copy, index,
      LLVMCreateEnumAttribute(context,
                              LLVMGetEnumAttributeKindForName("align", 5), 8));
  // The name goes into the code object's metadata.
  bool discarding = LLVMContextShouldDiscardValueNames(context);
  LLVMContextSetDiscardValueNames(context, false);
  LLVMSetValueName2(LLVMGetLastParam(copy), "__asan_launch",
                    strlen("__asan_launch"));
  LLVMContextSetDiscardValueNames(context, discarding);
}

typedef struct {
  Value functions[HIPSAN_COPY_COUNT], limits[HIPSAN_COPY_COUNT];
  uint32_t flags;
  bool calls_twins;
} Copies;

static void add_checked_copy(Instrumenter *instrumenter, Kernel *kernel,
                             HipsanCopy copy, Copies *copies) {
  Frame frame = {.instrumenter = instrumenter,
                 .function = add_empty_copy(kernel, copy),
                 .original = kernel->original,
                 .kernel = kernel,
                 .lean = copy == HIPSAN_COPY_LEAN};
  fill_copy(instrumenter, frame.function, kernel->original, frame.lean);
  unsigned pressure =
      is_nvptx(instrumenter->module) ? register_pressure(frame.function) : 0;
  instrument_function(&frame);
  if (is_nvptx(instrumenter->module) && !frame.calls_twins)
    limit_registers(frame.function, pressure, frame.has_lookups);
  copies->functions[copy] = frame.function;
  copies->limits[copy] = frame.limits;
  copies->flags |= frame.flags;
  copies->calls_twins |= frame.calls_twins;
}

static void instrument_twins(Instrumenter *instrumenter) {
  for (ptrdiff_t i = 0; i < arrlen(instrumenter->twins); ++i) {
    Twin twin = instrumenter->twins[i];
    Frame frame = {.instrumenter = instrumenter,
                   .function = twin.twin,
                   .original = twin.original};
    fill_twin(instrumenter, twin);
    instrument_function(&frame);
    instrumenter->twin_flags |= frame.flags;
  }
  // Without recursion, the back end works out the stack's size itself.
  FOR_EACH(twin, instrumenter->twins)
    if (is_recursive(twin->twin))
      instrumenter->twin_flags |= HIPSAN_KERNEL_DYNAMIC_STACK;
}

static void finish_copies(Instrumenter *instrumenter, const Kernel *kernel,
                          Copies *copies) {
  for (HipsanCopy copy = 0; copy < HIPSAN_COPY_COUNT; ++copy) {
    if (copies->limits[copy])
      LLVMSetOperand(copies->limits[copy], 1,
                     int_constant(kernel->original, 64,
                                  LAUNCH_FIELDS + 2 * arrlen(kernel->slots)));
    if (copies->functions[copy]) {
      declare_launch_info(kernel, copies->functions[copy]);
      clean_up(copies->functions[copy], kernel->original);
    }
  }
  // AMD's back end already keeps a kernel within its largest block's registers.
  bool nvidia = is_nvptx(instrumenter->module);
  if (nvidia && kernel->has_room &&
      !fits_any_block(copies->functions[HIPSAN_COPY_CHECKED])) {
    Value compact = add_empty_copy(kernel, HIPSAN_COPY_COMPACT);
    bridge_clone_into(compact, copies->functions[HIPSAN_COPY_CHECKED]);
    fit_any_block(compact);
    copies->functions[HIPSAN_COPY_COMPACT] = compact;
  }
  for (HipsanCopy copy = 0;
       copy < (nvidia ? HIPSAN_COPY_COUNT : HIPSAN_COPY_COMPACT); ++copy)
    if (!copies->functions[copy])
      add_stub(kernel, copy);
}

static void add_kernel_entry(Instrumenter *instrumenter, const Kernel *kernel,
                             const Copies *copies) {
  TableBuilder *table = &instrumenter->table;
  HipsanKernelEntry entry = {
      .name = table_string(table, name_of(kernel->original)),
      .flags = copies->flags |
               (copies->calls_twins ? instrumenter->twin_flags : 0) |
               (kernel->has_room ? 0 : HIPSAN_KERNEL_NO_ROOM),
      .argument_bytes = kernel->argument_bytes,
      .launch_info_offset = kernel->launch_info_offset};
  for (HipsanCopy copy = 0; copy < HIPSAN_COPY_COUNT; ++copy)
    entry.copies |= copies->functions[copy] ? 1u << copy : 0;
  FOR_EACH(slot, kernel->slots)
    if (slot->source == HIPSAN_SLOT_IN_VARIABLE)
      slot->argument =
          table_string(table, name_of(kernel->holders[slot->argument]));
#define APPEND(name)                                                           \
  entry.name = (HipsanSpan){arrlen(table->name), arrlen(kernel->name)};        \
  FOR_EACH(item, kernel->name)                                                 \
  arrput(table->name, *item)
  APPEND(arguments);
  APPEND(slots);
  APPEND(limits);
  APPEND(proof_words);
#undef APPEND
  arrput(table->kernels, entry);
}

void instrument_module(LLVMModuleRef module, Kernel *kernels,
                       bool remove_checks) {
  Instrumenter instrumenter = {.module = module,
                               .layout = LLVMGetModuleDataLayout(module),
                               .remove_checks = remove_checks,
                               .indirect_targets =
                                   find_indirect_targets(module)};
  table_open(&instrumenter.table, module);
  Value *library = kernels ? link_library(module, kernels[0].original) : NULL;

  Copies *all = NULL;
  FOR_EACH(kernel, kernels) {
    Copies copies = {0};
    // First, so that it has the first claim on slots and limits.
    if (kernel->wants_lean_copy)
      add_checked_copy(&instrumenter, kernel, HIPSAN_COPY_LEAN, &copies);
    if (kernel->has_room)
      add_checked_copy(&instrumenter, kernel, HIPSAN_COPY_CHECKED, &copies);
    else
      warn_at(module, NULL,
              "kernel %s will run unchecked: its arguments leave no room",
              name_of(kernel->original));

    arrput(all, copies);
  }
  instrument_twins(&instrumenter);

  FOR_EACH(twin, instrumenter.twins)
    clean_up(twin->twin, twin->original);
  for (ptrdiff_t i = 0; i < arrlen(all); ++i) {
    finish_copies(&instrumenter, &kernels[i], &all[i]);
    add_kernel_entry(&instrumenter, &kernels[i], &all[i]);
  }
  emit_accesses(&instrumenter);
  table_emit(&instrumenter.table);
  remove_unused_functions(library);
  tell_unchecked(&instrumenter);
  arrfree(all);
  arrfree(instrumenter.twins);

  arrfree(instrumenter.indirect_targets);
}
