#include "checks.h"

#include "fast_test.h"
#include "guards.h"
#include "hipsan/abi.h"
#include "hipsan/check_shape.h"
#include "library.h"
#include "origins.h"

static bool is_skipped(const Frame *frame, Value instruction) {
  return frame->lean && get_tag(instruction, TAG_PROVED);
}

static void note_unchecked(Instrumenter *instrumenter, Value instruction) {
  LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
  // Each copy has its own scopes, so the line and column stand for the place.
  uintptr_t place = location
                        ? (uintptr_t)LLVMDILocationGetLine(location) << 16 |
                              LLVMDILocationGetColumn(location)
                        : (uintptr_t)LLVMGetCalledValue(instruction);
  if (!instrumenter->unchecked_places)
    instrumenter->first_unchecked_place = location;
  set_insert(&instrumenter->unchecked_places, (void *)place);
}

MemoryOp *collect_memory_ops(Frame *frame) {
  MemoryOp *ops = NULL;
  FOR_EACH_INSTRUCTION(instruction, frame->function) {
    MemoryOp op;
    OpClass class = classify(instruction, &op);
    if (class == OP_UNCHECKABLE)
      note_unchecked(frame->instrumenter, instruction);
    else if (class == OP_CHECKABLE && !is_skipped(frame, instruction))
      arrput(ops, op);
  }
  return ops;
}

static bool is_surely_good(const Target *target, Variable variable) {
  if (!LLVMIsAConstantInt(target->variable_offset) || target->access.length ||
      target->access.widened || target->access.bytes > variable.bytes)
    return false;
  uint64_t offset =
      LLVMConstIntGetZExtValue(target->variable_offset) + target->delta;
  return offset <= variable.bytes - target->access.bytes &&
         !(offset & (target->access.alignment - 1));
}

// Returns false if the access needs no check.
static bool aim(Frame *frame, const MemoryOp *op, const Access *access,
                Target *target) {
  LLVMTargetDataRef layout = frame->instrumenter->layout;
  *target = (Target){.access = *access,
                     .delta = access->displacement,
                     .guarded = is_guarded(op, access)};
  target->anchor =
      strip_constant_offset(layout, access->pointer, &target->delta);
  Value root = sole_root(access->pointer);
  Variable variable;
  if (!as_variable(layout, root, &variable)) {
    target->bounds = bounds_of(frame, access->pointer);
    return true;
  }
  target->variable_offset =
      build_root_offset(layout, &frame->root_offsets, target->anchor);
  if (frame->instrumenter->remove_checks && is_surely_good(target, variable))
    return false;
  // Taking these addresses would force the variable into scratch memory.
  bool hides_address = variable.kind == HIPSAN_VARIABLE_PRIVATE ||
                       variable.kind == HIPSAN_VARIABLE_ARGUMENT;
  target->bounds = hides_address
                       ? (Bounds){int_constant(root, 64, 0),
                                  variable_extent(frame, root, variable)}
                       : bounds_of(frame, root);
  return true;
}

Value build_error_key(Frame *frame, Builder builder, Value instruction,
                      HipsanAccess kind) {
  uint32_t site = table_site(&frame->instrumenter->table, instruction, kind,
                             frame->original);
  Value serial = frame->launch[LAUNCH_SERIAL];
  Value high = LLVMBuildShl(builder, serial,
                            int_constant(serial, 64, HIPSAN_SITE_BITS), "");
  return LLVMBuildOr(builder, high, int_constant(serial, 64, site), "");
}

static Value build_cold_call(Frame *frame, Builder builder, Value key,
                             uint32_t shape, Value offset, Value bytes,
                             Bounds bounds) {
  Value check =
      LLVMGetNamedFunction(frame->instrumenter->module, LIBRARY_CHECK);
  return build_call(builder, check,
                    (Value[]){frame->launch[LAUNCH_DEVICE], key,
                              int_constant(key, 32, shape),
                              LLVMBuildAdd(builder, bounds.base, offset, ""),
                              bytes, bounds.base, bounds.extent});
}

static Value build_verdict(Frame *frame, Builder builder, const Check *check) {
  Value verdict = int_constant(check->instruction, 1, true);
  for (const Target *target = check->targets;
       target < check->targets + check->count; ++target) {
    const Access *access = &target->access;
    uint32_t shape =
        (access->alignment - 1) |
        (access->kind == HIPSAN_ACCESS_ATOMIC ? HIPSAN_SHAPE_ATOMIC : 0) |
        (access->widened ? HIPSAN_SHAPE_WIDENED : 0) |
        (target->guarded ? HIPSAN_SHAPE_GUARDED : 0);
    Value key =
        build_error_key(frame, builder, check->instruction, access->kind);
    Value offset = build_offset(frame, builder, target, target->delta);
    Value go_ahead =
        build_cold_call(frame, builder, key, shape, offset,
                        build_length(builder, target), target->bounds);
    verdict = LLVMBuildAnd(builder, go_ahead, verdict, "");
  }
  return verdict;
}

// A refused load gives zero, and a refused compare-and-swap claims success so
// that its retry loop ends.
static Value build_substitute(Builder builder, const Check *check) {
  Value zero = LLVMConstNull(LLVMTypeOf(check->instruction));
  if (!LLVMIsAAtomicCmpXchgInst(check->instruction))
    return check->expected ?: zero;
  Value pair = LLVMBuildInsertValue(builder, zero, check->expected, 0, "");
  return LLVMBuildInsertValue(builder, pair, int_constant(zero, 1, true), 1,
                              "");
}

static Block add_block(Frame *frame) {
  return LLVMAppendBasicBlockInContext(context_of(frame->function),
                                       frame->function, "");
}

// Returns the instruction's result, or NULL if none is needed.
static Value build_cold_access(Frame *frame, Builder builder,
                               const Check *check) {
  Block deciding = LLVMGetInsertBlock(builder);
  position_before(builder, check->instruction);
  LLVMPositionBuilderAtEnd(builder, deciding);
  Value verdict = build_verdict(frame, builder, check);
  bool has_result =
      LLVMGetTypeKind(LLVMTypeOf(check->instruction)) != LLVMVoidTypeKind;
  Value substitute = has_result ? build_substitute(builder, check) : NULL;
  Block allowed = add_block(frame), next = add_block(frame);
  LLVMBuildCondBr(builder, verdict, allowed, next);

  LLVMPositionBuilderAtEnd(builder, allowed);
  Value copy = LLVMInstructionClone(check->instruction);
  LLVMInsertIntoBuilder(builder, copy);
  LLVMBuildBr(builder, next);
  LLVMPositionBuilderAtEnd(builder, next);
  return has_result ? build_phi(builder, copy, allowed, substitute, deciding)
                    : NULL;
}

static void branch_to_cold(Builder builder, Value good, Block hot, Block cold) {
  Value branch = LLVMBuildCondBr(builder, good, hot, cold);
  LLVMMetadataRef weights[] = {
      text_field(good, "branch_weights"),
      LLVMValueAsMetadata(int_constant(good, 32, 1 << 20)),
      LLVMValueAsMetadata(int_constant(good, 32, 1))};
  set_tag(branch, "prof", make_node(good, weights, COUNT_OF(weights)));
}

// Adds to `merges` the phis that are to replace the batch's results. Until then
// the other checks can go on referring to the results themselves.
static void emit_batch(Frame *frame, const Batch *batch, Value **merges) {
  Value first = batch->checks[0].instruction;
  Block join = bridge_split_block(
      LLVMGetNextInstruction(arrlast(batch->checks).instruction));
  Builder builder = builder_before(first);
  Block hot = open_block_before(builder, first), cold = add_block(frame);
  branch_to_cold(builder, build_fast_test(frame, builder, batch), hot, cold);

  LLVMPositionBuilderAtEnd(builder, cold);
  Value *results = NULL;
  FOR_EACH(check, batch->checks)
    arrput(results, build_cold_access(frame, builder, check));
  cold = LLVMGetInsertBlock(builder);
  LLVMBuildBr(builder, join);

  position_before(builder, LLVMGetFirstInstruction(join));
  for (ptrdiff_t i = 0; i < arrlen(results); ++i)
    if (results[i])
      arrput(*merges, build_phi(builder, batch->checks[i].instruction, hot,
                                results[i], cold));
  arrfree(results);
  LLVMDisposeBuilder(builder);
}

static void emit_guard(Frame *frame, Value call, Guard guard) {
  Builder builder = builder_before(call);
  Block rest = open_block_before(builder, call), cold = add_block(frame);
  uint64_t starts = guard.bytes > guard.variable_bytes
                        ? 0
                        : guard.variable_bytes - guard.bytes + 1;
  branch_to_cold(builder,
                 LLVMBuildICmp(builder, LLVMIntULT, guard.offset,
                               int_constant(call, 64, starts), ""),
                 rest, cold);
  LLVMPositionBuilderAtEnd(builder, cold);
  uint32_t index = table_variable(&frame->instrumenter->table,
                                  LLVMValueAsMetadata(guard.variable));
  uint64_t extent = hipsan_extent(guard.variable_bytes | HIPSAN_FIRM,
                                  HIPSAN_ORIGIN_VARIABLE, index);
  build_cold_call(
      frame, builder, build_error_key(frame, builder, call, guard.kind), 0,
      guard.offset, int_constant(call, 64, guard.bytes),
      (Bounds){int_constant(call, 64, 0), int_constant(call, 64, extent)});
  LLVMBuildBr(builder, rest);
  LLVMDisposeBuilder(builder);
}

static void emit_guards(Frame *frame) {
  FOR_EACH_INSTRUCTION(call, frame->function) {
    Guard guard;
    if (!as_guard(call, &guard))
      continue;
    if (!is_skipped(frame, call))
      emit_guard(frame, call, guard);
    LLVMInstructionEraseFromParent(call);
  }
}

void add_checks(Frame *frame, MemoryOp *ops) {
  Check *checks = NULL;
  FOR_EACH(op, ops) {
    // Calls have been replaced since, and with them some operands.
    classify(op->instruction, op);
    Check check = {.instruction = op->instruction, .expected = op->expected};
    for (int i = 0; i < op->count; ++i)
      check.count +=
          aim(frame, op, &op->accesses[i], &check.targets[check.count]);
    if (check.count)
      arrput(checks, check);
  }
  arrfree(ops);
  emit_guards(frame);

  Batch *batches = form_batches(frame, checks);
  Value *merges = NULL;
  FOR_EACH(batch, batches) {
    emit_batch(frame, batch, &merges);
    arrfree(batch->checks);
  }
  FOR_EACH(merge, merges) {
    Value result = LLVMGetOperand(*merge, 0);
    LLVMReplaceAllUsesWith(result, *merge);
    LLVMSetOperand(*merge, 0, result);
  }
  arrfree(merges);
  arrfree(batches);
  arrfree(checks);
}
