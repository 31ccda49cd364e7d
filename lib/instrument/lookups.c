#include "lookups.h"

#include "hipsan/abi.h"
#include "library.h"
#include "origins.h"

enum { LAST_RESULT_OPERAND = 4 };

// Whether the pointer looks moved to before its variable, and so may lie in a
// neighbor, where the address no longer tells which variable is meant.
static bool is_shifted_back(LLVMTargetDataRef layout, Value pointer) {
  bool back = false;
  for (; pointer_source(pointer); pointer = pointer_source(pointer)) {
    OffsetStep step = offset_step(layout, pointer);
    back |= step.constant < 0;
    FOR_EACH(term, step.terms) {
      Value index = LLVMIsACastInst(term->index)
                        ? LLVMGetOperand(term->index, 0)
                        : term->index;
      back |= opcode_of(index) == LLVMSub;
    }
    arrfree(step.terms);
  }
  return back;
}

static void note_stored(Frame *frame, Value pointer, Value root,
                        Variable variable) {
  int64_t offset = 0;
  bool may_be_end = strip_constant_offset(frame->instrumenter->layout, pointer,
                                          &offset) != root ||
                    (offset && (uint64_t)offset >= variable.bytes);
  FOR_EACH(stored, frame->stored_variables) {
    if (stored->root == root) {
      stored->end_is_stored |= may_be_end;
      return;
    }
  }
  arrput(frame->stored_variables, ((StoredVariable){root, may_be_end}));
}

void find_stored_variables(Frame *frame) {
  enum { MOST_STORED_VARIABLES = 16 };
  LLVMTargetDataRef layout = frame->instrumenter->layout;
  Block entry = LLVMGetEntryBasicBlock(frame->function);
  FOR_EACH_INSTRUCTION(store, frame->function) {
    if (!LLVMIsAStoreInst(store) || !is_pointer(LLVMGetOperand(store, 0)))
      continue;
    Value pointer = LLVMGetOperand(store, 0), root = sole_root(pointer);
    Variable variable;
    if (!as_variable(layout, root, &variable) ||
        variable.kind == HIPSAN_VARIABLE_GLOBAL ||
        variable.kind == HIPSAN_VARIABLE_CONSTANT ||
        (LLVMIsAInstruction(root) &&
         (LLVMGetInstructionParent(root) != entry ||
          !bridge_comes_before(root, frame->prologue_end))))
      continue;
    note_stored(frame, pointer, root, variable);
    if (is_shifted_back(layout, pointer) ||
        arrlen(frame->stored_variables) > MOST_STORED_VARIABLES) {
      arrfree(frame->stored_variables);
      return;
    }
  }
}

// The shadow knows no shared or private memory, so try the variables whose
// addresses this function stores.
static Bounds match_stored_variables(Frame *frame, Builder builder,
                                     Value address, Bounds found) {
  Value is_end = int_constant(address, 1, false);
  for (int matching = 0; matching < 2; ++matching) {
    FOR_EACH(stored, frame->stored_variables) {
      Bounds own = bounds_of(frame, stored->root);
      Value offset = LLVMBuildSub(builder, address, own.base, "");
      Value size = build_size(builder, own.extent);
      if (matching) {
        Value inside = LLVMBuildAnd(
            builder, LLVMBuildICmp(builder, LLVMIntULT, offset, size, ""),
            LLVMBuildNot(builder, is_end, ""), "");
        found.base = LLVMBuildSelect(builder, inside, own.base, found.base, "");
        found.extent =
            LLVMBuildSelect(builder, inside, own.extent, found.extent, "");
      } else if (stored->end_is_stored) {
        is_end = LLVMBuildOr(
            builder, is_end,
            LLVMBuildICmp(builder, LLVMIntEQ, offset, size, ""), "");
      }
    }
  }
  return found;
}

Bounds build_lookup(Frame *frame, Builder builder, Value pointer) {
  frame->flags |= HIPSAN_KERNEL_USES_SHADOW;
  // Their bounds must exist before this lookup, which may be in the prologue.
  FOR_EACH(stored, frame->stored_variables)
    bounds_of(frame, stored->root);
  Value look_up =
      LLVMGetNamedFunction(frame->instrumenter->module, LIBRARY_LOOK_UP);
  Value address = build_flat_address(builder, pointer);
  Value nothing =
      LLVMConstNull(LLVMTypeOf(LLVMGetParam(look_up, LAST_RESULT_OPERAND)));
  Value pair = build_call(
      builder, look_up,
      (Value[]){frame->launch[LAUNCH_SHADOW], frame->launch[LAUNCH_DEVICE],
                frame->launch[LAUNCH_SERIAL], address, nothing});
  arrput(frame->lookups, pair);
  Bounds found = {
      LLVMBuildExtractElement(builder, pair, int_constant(pair, 32, 0), ""),
      LLVMBuildExtractElement(builder, pair, int_constant(pair, 32, 1), "")};
  Value firmness = LLVMBuildSelect(
      builder, LLVMBuildICmp(builder, LLVMIntEQ, address, found.base, ""),
      int_constant(pair, 64, HIPSAN_FIRM | HIPSAN_ON_BORDER),
      int_constant(pair, 64, 0), "");
  found.extent = LLVMBuildOr(builder, found.extent, firmness, "");
  return match_stored_variables(frame, builder, address, found);
}

static void remember_last_result(Frame *frame, Value lookup) {
  Type pair = LLVMTypeOf(lookup);
  Builder builder = builder_before(first_instruction(frame->function));
  Value last = LLVMBuildAlloca(builder, pair, "");
  position_before(builder, frame->prologue_end);
  LLVMBuildStore(builder, LLVMConstNull(pair), last);
  position_before(builder, lookup);
  LLVMSetOperand(lookup, LAST_RESULT_OPERAND,
                 LLVMBuildLoad2(builder, pair, last, ""));
  position_before(builder, LLVMGetNextInstruction(lookup));
  LLVMBuildStore(builder, lookup, last);
  LLVMDisposeBuilder(builder);
}

void inline_lookups(Frame *frame) {
  // Each remembered result holds four registers throughout its loop.
  enum { MOST_REMEMBERED = 6 };
  int remembered = 0;
  bridge_forget(frame->function);
  FOR_EACH(lookup, frame->lookups)
    if (bridge_loop_of(LLVMGetInstructionParent(*lookup)) &&
        remembered++ < MOST_REMEMBERED)
      remember_last_result(frame, *lookup);
  FOR_EACH(lookup, frame->lookups)
    bridge_inline_call(*lookup);
}
