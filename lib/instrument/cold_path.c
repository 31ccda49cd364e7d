#include "cold_path.h"

#include "fast_test.h"
#include "request.h"
#include "target.h"

enum { MOST_ASKED = 32 };

typedef struct {
  Frame *frame;
  Builder builder;
  Request request;
  // An i32 variable with a bit for each deferred access that failed.
  Value failures;
  // The phis that are to replace the batches' results. Until the end, checks
  // can go on referring to the results themselves.
  Value *merges;
} Emitter;

static Block add_block(Frame *frame) {
  return LLVMAppendBasicBlockInContext(context_of(frame->function),
                                       frame->function, "");
}

// Leaves the builder in the cold block, and returns the one that `place`
// starts.
static Block branch_before(Frame *frame, Builder builder, Value place,
                           Value good) {
  Block hot = open_block_before(builder, place), cold = add_block(frame);
  LLVMMetadataRef weights[] = {
      text_field(good, "branch_weights"),
      LLVMValueAsMetadata(int_constant(good, 32, 1 << 20)),
      LLVMValueAsMetadata(int_constant(good, 32, 1))};
  set_tag(LLVMBuildCondBr(builder, good, hot, cold), "prof",
          make_node(good, weights, COUNT_OF(weights)));
  LLVMPositionBuilderAtEnd(builder, cold);
  return hot;
}

static uint32_t site_of(Frame *frame, Value instruction, HipsanAccess kind) {
  return table_site(&frame->instrumenter->table, instruction, kind,
                    frame->original);
}

void emit_guard(Frame *frame, Value call, Guard guard) {
  Builder builder = builder_before(call);
  uint64_t starts = guard.bytes > guard.variable_bytes
                        ? 0
                        : guard.variable_bytes - guard.bytes + 1;
  Block rest = branch_before(frame, builder, call,
                             LLVMBuildICmp(builder, LLVMIntULT, guard.offset,
                                           int_constant(call, 64, starts), ""));
  uint32_t index = table_variable(&frame->instrumenter->table,
                                  LLVMValueAsMetadata(guard.variable));
  uint64_t extent = hipsan_extent(guard.variable_bytes | HIPSAN_FIRM,
                                  HIPSAN_ORIGIN_VARIABLE, index);
  Request request = {0};
  HipsanAccessInfo info = {.bytes = guard.bytes,
                           .site = site_of(frame, call, guard.kind)};
  info.bounds = add_bounds(&request, (Bounds){int_constant(call, 64, 0),
                                              int_constant(call, 64, extent)});
  info.anchor = add_word(&request, guard.offset);
  arrput(request.accesses, info);
  build_request(frame, builder, &request, int_constant(call, 32, 1));
  arrfree(request.accesses);
  LLVMBuildBr(builder, rest);
  LLVMDisposeBuilder(builder);
}

static uint16_t shape_of(const Target *target) {
  const Access *access = &target->access;
  return (access->alignment - 1) |
         (access->kind == HIPSAN_ACCESS_ATOMIC ? HIPSAN_SHAPE_ATOMIC : 0) |
         (access->widened ? HIPSAN_SHAPE_WIDENED : 0) |
         (access->length ? HIPSAN_SHAPE_HAS_LENGTH : 0) |
         (target->guarded ? HIPSAN_SHAPE_GUARDED : 0) |
         (target->guess ? HIPSAN_SHAPE_GUESSED : 0) |
         (is_relative(target) ? HIPSAN_SHAPE_RELATIVE : 0);
}

static void add_accesses(Emitter *emitter, const Batch *batch, bool deferred) {
  Frame *frame = emitter->frame;
  struct {
    Value key;
    unsigned value;
  } *anchors = NULL;
  FOR_EACH(check, batch->checks) {
    for (const Target *target = check->targets;
         target < check->targets + check->count; ++target) {
      if (hmgeti(anchors, target->anchor) < 0) {
        Value word = build_anchor(frame, emitter->builder, target);
        unsigned index = deferred ? store_word(frame, emitter->builder,
                                               &emitter->request, word)
                                  : add_word(&emitter->request, word);
        hmput(anchors, target->anchor, index);
      }
      HipsanAccessInfo info = {
          .delta = target->delta,
          .bytes = target->access.bytes,
          .site = site_of(frame, check->instruction, target->access.kind),
          .shape = shape_of(target),
          .anchor = hmget(anchors, target->anchor),
          .bounds = add_bounds(&emitter->request, target->bounds)};
      if (target->access.length)
        info.bytes =
            add_word(&emitter->request, build_length(emitter->builder, target));
      arrput(emitter->request.accesses, info);
    }
  }
  hmfree(anchors);
}

// A refused load gives zero, and a refused compare-and-swap claims success so
// that its retry loop ends. Returns NULL if the instruction has no result.
static Value build_substitute(Builder builder, const Check *check) {
  if (LLVMGetTypeKind(LLVMTypeOf(check->instruction)) == LLVMVoidTypeKind)
    return NULL;
  Value zero = LLVMConstNull(LLVMTypeOf(check->instruction));
  if (!LLVMIsAAtomicCmpXchgInst(check->instruction))
    return check->expected ?: zero;
  Value pair = LLVMBuildInsertValue(builder, zero, check->expected, 0, "");
  return LLVMBuildInsertValue(builder, pair, int_constant(zero, 1, true), 1,
                              "");
}

// Makes a copy of a load or store take its address from the request.
static void readdress(Emitter *emitter, Value copy, const Target *target,
                      HipsanAccessInfo info) {
  Builder builder = emitter->builder;
  if (is_relative(target) || LLVMIsACallInst(copy))
    return;
  Value address =
      LLVMBuildAdd(builder, reload_word(emitter->frame, builder, info.anchor),
                   int_constant(copy, 64, info.delta), "");
  Value pointer = LLVMBuildIntToPtr(
      builder, address, LLVMPointerTypeInContext(context_of(copy), SPACE_FLAT),
      "");
  LLVMSetOperand(copy, LLVMIsAStoreInst(copy) ? 1 : 0,
                 LLVMBuildPointerCast(builder, pointer,
                                      LLVMTypeOf(target->access.pointer), ""));
}

static Value build_cold_access(Emitter *emitter, const Check *check,
                               Value verdict, HipsanAccessInfo info) {
  Builder builder = emitter->builder;
  Value substitute = build_substitute(builder, check);
  if (LLVMIsNull(verdict))
    return substitute;
  Block deciding = LLVMGetInsertBlock(builder);
  Block allowed = add_block(emitter->frame), next = add_block(emitter->frame);
  LLVMBuildCondBr(builder, verdict, allowed, next);

  LLVMPositionBuilderAtEnd(builder, allowed);
  Value copy = LLVMInstructionClone(check->instruction);
  readdress(emitter, copy, check->targets, info);
  LLVMInsertIntoBuilder(builder, copy);
  LLVMBuildBr(builder, next);
  LLVMPositionBuilderAtEnd(builder, next);
  return substitute ? build_phi(builder, copy, allowed, substitute, deciding)
                    : NULL;
}

static uint32_t bits_from(ptrdiff_t first, ptrdiff_t count) {
  return ((UINT64_C(1) << count) - 1) << first;
}

// Returns each instruction's result. A deferred batch decides for itself.
static Value *build_cold_batch(Emitter *emitter, const Batch *batch,
                               bool deferred) {
  Builder builder = emitter->builder;
  Value function = emitter->frame->function, *results = NULL;
  ptrdiff_t position = arrlen(emitter->request.accesses);
  add_accesses(emitter, batch, deferred);
  Value asked = int_constant(
      function, 32,
      bits_from(position, arrlen(emitter->request.accesses) - position));
  Value verdicts = NULL;
  if (deferred) {
    Value earlier =
        LLVMBuildLoad2(builder, LLVMTypeOf(asked), emitter->failures, "");
    LLVMBuildStore(builder, LLVMBuildOr(builder, earlier, asked, ""),
                   emitter->failures);
  } else {
    verdicts = build_request(emitter->frame, builder, &emitter->request, asked);
  }
  FOR_EACH(check, batch->checks) {
    Value mask = int_constant(function, 32, bits_from(position, check->count)),
          verdict;
    if (!deferred)
      verdict =
          LLVMBuildICmp(builder, LLVMIntEQ,
                        LLVMBuildAnd(builder, verdicts, mask, ""), mask, "");
    else if (arrlen(batch->checks) == 1)
      verdict = int_constant(function, 1, false);
    else
      verdict = build_fast_test(emitter->frame, builder, check, 1);
    arrput(results, build_cold_access(emitter, check, verdict,
                                      emitter->request.accesses[position]));
    position += check->count;
  }
  return results;
}

// Returns the instruction that followed the batch.
static Value emit_batch(Emitter *emitter, const Batch *batch, bool deferred) {
  Builder builder = emitter->builder;
  Value first = batch->checks[0].instruction;
  Value following = LLVMGetNextInstruction(arrlast(batch->checks).instruction);
  Block join = bridge_split_block(following);
  position_before(builder, first);
  Value good = build_fast_test(emitter->frame, builder, batch->checks,
                               arrlen(batch->checks));
  Block hot = branch_before(emitter->frame, builder, first, good);
  Value *results = build_cold_batch(emitter, batch, deferred);
  Block cold = LLVMGetInsertBlock(builder);
  LLVMBuildBr(builder, join);

  position_before(builder, following);
  for (ptrdiff_t i = 0; i < arrlen(results); ++i)
    if (results[i])
      arrput(emitter->merges, build_phi(builder, batch->checks[i].instruction,
                                        hot, results[i], cold));
  arrfree(results);
  return following;
}

// Accesses to a variable never go ahead once they fail, so a run of them can
// leave a note and share one call at its end.
static void emit_deferred_run(Emitter *emitter, const Batch *batches,
                              ptrdiff_t count) {
  Frame *frame = emitter->frame;
  Builder builder = emitter->builder;
  Value none = int_constant(frame->function, 32, 0), following = NULL;
  if (!emitter->failures) {
    position_before(builder, first_instruction(frame->function));
    emitter->failures = LLVMBuildAlloca(builder, LLVMTypeOf(none), "");
  }
  position_before(builder, batches->checks[0].instruction);
  LLVMBuildStore(builder, none, emitter->failures);
  for (ptrdiff_t i = 0; i < count; ++i)
    following = emit_batch(emitter, &batches[i], true);
  position_before(builder, following);
  Value asked =
      LLVMBuildLoad2(builder, LLVMTypeOf(none), emitter->failures, "");
  Block rest =
      branch_before(frame, builder, following,
                    LLVMBuildICmp(builder, LLVMIntEQ, asked, none, ""));
  build_request(frame, builder, &emitter->request, asked);
  LLVMBuildBr(builder, rest);
}

// Returns 0 unless the inline test is the whole verdict on all of its accesses.
static ptrdiff_t deferrable_accesses(const Batch *batch) {
  FOR_EACH(check, batch->checks)
    if (check->count > 1 || !check->targets->is_plain_variable_access)
      return 0;
  return arrlen(batch->checks);
}

static ptrdiff_t deferred_run_length(const Batch *first, const Batch *end) {
  const Batch *batch = first;
  for (ptrdiff_t accesses = 0; batch < end && deferrable_accesses(batch);
       ++batch) {
    accesses += deferrable_accesses(batch);
    if (accesses > MOST_ASKED || batch->run != first->run)
      break;
  }
  return batch - first;
}

void emit_batches(Frame *frame, const Batch *batches) {
  Emitter emitter = {.frame = frame,
                     .builder = builder_before(frame->prologue_end)};
  for (ptrdiff_t i = 0, count; i < arrlen(batches);
       i += count > 1 ? count : 1) {
    count = deferred_run_length(batches + i, batches + arrlen(batches));
    if (count > 1)
      emit_deferred_run(&emitter, batches + i, count);
    else
      emit_batch(&emitter, batches + i, false);
    arrfree(emitter.request.accesses);
  }
  FOR_EACH(merge, emitter.merges) {
    Value result = LLVMGetOperand(*merge, 0);
    LLVMReplaceAllUsesWith(result, *merge);
    LLVMSetOperand(*merge, 0, result);
  }
  arrfree(emitter.merges);
  LLVMDisposeBuilder(emitter.builder);
}
