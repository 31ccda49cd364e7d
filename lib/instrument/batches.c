#include "batches.h"

#include "library.h"

#include <string.h>

// More would cost registers and gain nothing.
enum {
  MOST_CHECKS = 16,
  MOST_OPEN_BATCHES = 6,
  MOST_WRITERS = 32,
  HOIST_BUDGET = 96
};

typedef struct {
  ptrdiff_t batch;
  ptrdiff_t first_writer; // that stands behind the batch
} OpenBatch;

typedef struct {
  Batch *batches;
  PointerSet *checked;
  OpenBatch *loads; // that later loads may move up to
  Value *writers;
  unsigned run;
  ptrdiff_t stores; // the batch that may move down to the next store, or -1
} Batcher;

static bool is_plain(Value access) {
  return !LLVMGetVolatile(access) &&
         LLVMGetOrdering(access) == LLVMAtomicOrderingNotAtomic;
}

// CUB loads through the read-only cache in assembly.
static bool is_plain_load(Value value) {
  const char *text = assembly_text(value);
  return LLVMIsALoadInst(value) ? is_plain(value)
                                : starts_with(text, "ld.global.nc.") &&
                                      strchr(text, ';') == strrchr(text, ';');
}

static bool is_plain_store(Value value) {
  return LLVMIsAStoreInst(value) && is_plain(value);
}

static bool is_pure(Value instruction) {
  Value callee = callee_of(instruction);
  if (callee && !strcmp(name_of(callee), LIBRARY_LOOK_UP))
    return true;
  if (LLVMIsACallInst(instruction) &&
      (!callee ||
       get_attribute(callee, LLVMAttributeFunctionIndex, "convergent")))
    return false;
  return !bridge_has_side_effects(instruction) &&
         !bridge_may_read(instruction) && !LLVMIsAAllocaInst(instruction);
}

static bool is_hint(Value instruction) {
  return starts_with(callee_name(instruction), "llvm.assume") ||
         starts_with(callee_name(instruction), "llvm.experimental.noalias");
}

static bool is_brief_intrinsic(Value instruction) {
  const char *name = callee_name(instruction);
  return starts_with(name, "llvm.") && !strstr(name, "bar") &&
         !strstr(name, "trap") && !strstr(name, "exit") &&
         !strstr(name, "endpgm");
}

static Value first_of(const Batcher *batcher, OpenBatch open) {
  return batcher->batches[open.batch].checks[0].instruction;
}

static bool stands_before(Value value, Value place) {
  return !LLVMIsAInstruction(value) ||
         LLVMGetInstructionParent(value) != LLVMGetInstructionParent(place) ||
         bridge_comes_before(value, place);
}

static bool is_clobbered(const Batcher *batcher, OpenBatch open, Value load) {
  for (ptrdiff_t i = open.first_writer; i < arrlen(batcher->writers); ++i)
    if (!LLVMIsALoadInst(load) || bridge_may_clobber(batcher->writers[i], load))
      return true;
  return false;
}

static bool can_hoist(Batcher *batcher, OpenBatch open, Value value,
                      int *budget) {
  if (stands_before(value, first_of(batcher, open)))
    return true;
  if (--*budget < 0 || hmgeti(batcher->checked, value) >= 0)
    return false;
  if (is_plain_load(value) ? is_clobbered(batcher, open, value)
                           : !is_pure(value))
    return false;
  for (int i = 0; i < LLVMGetNumOperands(value); ++i)
    if (!can_hoist(batcher, open, LLVMGetOperand(value, i), budget))
      return false;
  return true;
}

static void hoist(Value value, Value place) {
  if (stands_before(value, place))
    return;
  for (int i = 0; i < LLVMGetNumOperands(value); ++i)
    hoist(LLVMGetOperand(value, i), place);
  bridge_move_before(value, place);
}

static bool join_loads(Batcher *batcher, OpenBatch open, const Check *check) {
  Batch *batch = &batcher->batches[open.batch];
  const Target *target = check->targets;
  // Assembly may take the pointer as an integer, or have further operands.
  if (LLVMIsACallInst(check->instruction) &&
      (LLVMGetNumArgOperands(check->instruction) != 1 ||
       LLVMGetOperand(check->instruction, 0) != target->access.pointer))
    return false;
  Value inputs[] = {target->access.pointer, target->variable_offset,
                    target->bounds.base, target->bounds.extent};
  int budget = HOIST_BUDGET;
  if (arrlen(batch->checks) == MOST_CHECKS)
    return false;
  for (size_t i = 0; i < COUNT_OF(inputs); ++i)
    if (!can_hoist(batcher, open, inputs[i], &budget))
      return false;
  if (is_clobbered(batcher, open, check->instruction))
    return false;
  for (size_t i = 0; i < COUNT_OF(inputs); ++i)
    hoist(inputs[i], first_of(batcher, open));
  Value place = LLVMGetNextInstruction(arrlast(batch->checks).instruction);
  if (place != check->instruction)
    bridge_move_before(check->instruction, place);
  arrput(batch->checks, *check);
  return true;
}

static ptrdiff_t start_batch(Batcher *batcher, const Check *check) {
  Batch batch = {.run = batcher->run};
  arrput(batch.checks, *check);
  arrput(batcher->batches, batch);
  return arrlen(batcher->batches) - 1;
}

static void add_load(Batcher *batcher, const Check *check) {
  FOR_EACH(open, batcher->loads)
    if (join_loads(batcher, *open, check))
      return;
  if (arrlen(batcher->loads) == MOST_OPEN_BATCHES)
    arrdel(batcher->loads, 0);
  OpenBatch open = {start_batch(batcher, check), arrlen(batcher->writers)};
  arrput(batcher->loads, open);
  batcher->stores = -1;
}

static void add_store(Batcher *batcher, const Check *check) {
  if (batcher->stores < 0 ||
      arrlen(batcher->batches[batcher->stores].checks) == MOST_CHECKS) {
    batcher->stores = start_batch(batcher, check);
    return;
  }
  Batch *batch = &batcher->batches[batcher->stores];
  FOR_EACH(earlier, batch->checks)
    bridge_move_before(earlier->instruction, check->instruction);
  arrput(batch->checks, *check);
}

static void close_batches(Batcher *batcher) {
  arrfree(batcher->loads);
  arrfree(batcher->writers);
  batcher->stores = -1;
}

// `check` is NULL for an instruction that needs none.
static void visit(Batcher *batcher, Value instruction, const Check *check) {
  if (is_plain_load(instruction)) {
    if (check)
      add_load(batcher, check);
    else
      batcher->stores = -1;
  } else if (is_plain_store(instruction)) {
    if (arrlen(batcher->writers) == MOST_WRITERS)
      close_batches(batcher);
    arrput(batcher->writers, instruction);
    if (check)
      add_store(batcher, check);
    else
      batcher->stores = -1;
  } else if (check) {
    close_batches(batcher);
    start_batch(batcher, check);
  } else if (LLVMIsATerminatorInst(instruction) ||
             !(is_pure(instruction) || is_hint(instruction))) {
    close_batches(batcher);
    batcher->run += !LLVMIsALoadInst(instruction) &&
                    !LLVMIsAStoreInst(instruction) &&
                    !is_brief_intrinsic(instruction);
  }
}

Batch *form_batches(Frame *frame, const Check *checks) {
  Batcher batcher = {.stores = -1};
  if (!frame->instrumenter->remove_checks) {
    FOR_EACH(check, checks) {
      start_batch(&batcher, check);
      ++batcher.run;
    }
    return batcher.batches;
  }
  bridge_forget(frame->function);
  FOR_EACH(check, checks)
    set_insert(&batcher.checked, check->instruction);
  ptrdiff_t next = 0;
  FOR_EACH_INSTRUCTION(instruction, frame->function) {
    bool is_checked =
        next < arrlen(checks) && checks[next].instruction == instruction;
    visit(&batcher, instruction, is_checked ? &checks[next++] : NULL);
  }
  hmfree(batcher.checked);
  return batcher.batches;
}
