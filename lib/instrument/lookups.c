#include "lookups.h"

#include "hipsan/abi.h"
#include "library.h"
#include "origins.h"
#include "unchecked.h"

enum { LIKELY_OPERAND = 4 };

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

static void note_stored(Frame *frame, Value store, Value root,
                        Variable variable) {
  Value pointer = LLVMGetOperand(store, 0);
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
  arrput(frame->stored_variables, ((StoredVariable){root, store, may_be_end}));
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
    note_stored(frame, store, root, variable);
    if (is_shifted_back(layout, pointer) ||
        arrlen(frame->stored_variables) > MOST_STORED_VARIABLES) {
      note_unchecked(&frame->instrumenter->unchecked_pointers, store);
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
        found = choose_bounds(builder, inside, own, found);
      } else if (stored->end_is_stored) {
        is_end = LLVMBuildOr(
            builder, is_end,
            LLVMBuildICmp(builder, LLVMIntEQ, offset, size, ""), "");
      }
    }
  }
  return found;
}

// Whether following loaded pointers from `goal` leads to `pointer`.
static bool is_loaded_through(Value pointer, Value goal, PointerSet **seen) {
  Value root = nearest_root(pointer);
  if (root == goal)
    return true;
  if (!set_insert(seen, root) || hmlen(*seen) > 64)
    return false;
  bool follows =
      LLVMIsALoadInst(root) || LLVMIsAPHINode(root) || LLVMIsASelectInst(root);
  for (int i = 0; follows && i < LLVMGetNumOperands(root); ++i)
    if (is_pointer(LLVMGetOperand(root, i)) &&
        is_loaded_through(LLVMGetOperand(root, i), goal, seen))
      return true;
  return false;
}

// The next node of a list or tree is usually in the same allocation.
static Value build_likely_bounds(Frame *frame, Builder builder, Value pointer,
                                 Type type) {
  PointerSet *seen = NULL;
  bool is_chased =
      LLVMIsALoadInst(pointer) &&
      is_loaded_through(LLVMGetOperand(pointer, 0), pointer, &seen);
  hmfree(seen);
  Value pair = LLVMConstNull(type);
  if (is_chased) {
    Bounds parent = bounds_of(frame, LLVMGetOperand(pointer, 0));
    pair = LLVMBuildInsertElement(builder, pair, parent.base,
                                  int_constant(pair, 32, 0), "");
    pair = LLVMBuildInsertElement(builder, pair, parent.extent,
                                  int_constant(pair, 32, 1), "");
  }
  return pair;
}

Bounds build_lookup(Frame *frame, Builder builder, Value pointer) {
  frame->flags |= HIPSAN_KERNEL_USES_SHADOW;
  frame->has_lookups = true;
  // Their bounds must exist before this lookup, which may be in the prologue.
  FOR_EACH(stored, frame->stored_variables)
    bounds_of(frame, stored->root);
  Value look_up =
      LLVMGetNamedFunction(frame->instrumenter->module, LIBRARY_LOOK_UP);
  Value address = build_flat_address(builder, pointer);
  Value likely =
      build_likely_bounds(frame, builder, pointer,
                          LLVMTypeOf(LLVMGetParam(look_up, LIKELY_OPERAND)));
  Value pair = build_call(
      builder, look_up,
      (Value[]){frame->launch[LAUNCH_SHADOW], frame->launch[LAUNCH_DEVICE],
                frame->launch[LAUNCH_SERIAL], address, likely});
  LLVMMetadataRef location =
      LLVMIsAInstruction(pointer) ? LLVMInstructionGetDebugLoc(pointer) : NULL;
  arrput(
      frame->lookups,
      ((Lookup){pair, location ? LLVMMetadataAsValue(context_of(pair), location)
                               : pair}));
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

static Value add_memory(Frame *frame, Type pair) {
  Builder builder = builder_before(first_instruction(frame->function));
  Value memory = LLVMBuildAlloca(builder, pair, "");
  position_before(builder, frame->prologue_end);
  LLVMBuildStore(builder, LLVMConstNull(pair), memory);
  LLVMDisposeBuilder(builder);
  return memory;
}

static void remember_result(Value lookup, Value memory) {
  Builder builder = builder_before(lookup);
  LLVMSetOperand(lookup, LIKELY_OPERAND,
                 LLVMBuildLoad2(builder, LLVMTypeOf(lookup), memory, ""));
  position_before(builder, LLVMGetNextInstruction(lookup));
  LLVMBuildStore(builder, lookup, memory);
  LLVMDisposeBuilder(builder);
}

void inline_lookups(Frame *frame) {
  // Each remembered result holds four registers throughout its loop. The
  // rounds of an unrolled loop share one, since they share a location.
  enum { MOST_REMEMBERED = 4 };
  ValueMap *memories = NULL;
  bridge_forget(frame->function);
  FOR_EACH(lookup, frame->lookups) {
    if (!bridge_loop_of(LLVMGetInstructionParent(lookup->call)) ||
        !LLVMIsNull(LLVMGetOperand(lookup->call, LIKELY_OPERAND)))
      continue;
    Value memory = hmget(memories, lookup->source);
    if (!memory && hmlen(memories) < MOST_REMEMBERED) {
      memory = add_memory(frame, LLVMTypeOf(lookup->call));
      hmput(memories, lookup->source, memory);
    }
    if (memory)
      remember_result(lookup->call, memory);
  }
  hmfree(memories);
  FOR_EACH(lookup, frame->lookups)
    bridge_inline_call(lookup->call);
}
