#include "checks.h"

#include "cold_path.h"
#include "fast_test.h"
#include "hipsan/abi.h"
#include "loop_ranges.h"
#include "origins.h"
#include "request.h"
#include "unchecked.h"

enum { MANY_CHECKS = 64 };

static bool is_skipped(const Frame *frame, Value instruction) {
  return (frame->lean && get_tag(instruction, TAG_PROVED)) ||
         get_tag(instruction, TAG_RANGE_TESTED);
}

MemoryOp *collect_memory_ops(Frame *frame) {
  MemoryOp *ops = NULL;
  FOR_EACH_INSTRUCTION(instruction, frame->function) {
    MemoryOp op;
    OpClass class = classify(instruction, &op);
    if (class == OP_UNCHECKABLE)
      note_unchecked(&frame->instrumenter->unchecked_accesses, instruction);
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
static bool aim(Frame *frame, const Access *access, Target *target) {
  LLVMTargetDataRef layout = frame->instrumenter->layout;
  *target = (Target){.access = *access, .delta = access->displacement};
  target->anchor =
      strip_constant_offset(layout, access->pointer, &target->delta);
  Value root = sole_root(access->pointer);
  Variable variable;
  if (!as_variable(layout, root, &variable)) {
    target->guess =
        frame->lean && root ? guessed_slot_of(frame->kernel, root) + 1 : 0;
    target->bounds = target->guess ? unresolved_bounds(frame, root)
                                   : bounds_of(frame, access->pointer);
    return true;
  }
  target->variable_offset =
      build_root_offset(layout, &frame->root_offsets, target->anchor);
  if (frame->instrumenter->remove_checks && is_surely_good(target, variable))
    return false;
  target->is_plain_variable_access =
      !access->length && !access->widened &&
      !(target->delta & (access->alignment - 1)) &&
      equally_aligned(layout, target->anchor, access->alignment) == root;
  // Taking these addresses would force the variable into scratch memory.
  bool hides_address = variable.kind == HIPSAN_VARIABLE_PRIVATE ||
                       variable.kind == HIPSAN_VARIABLE_ARGUMENT;
  target->bounds = hides_address
                       ? (Bounds){int_constant(root, 64, 0),
                                  variable_extent(frame, root, variable)}
                       : bounds_of(frame, root);
  return true;
}

void add_range_tests(Frame *frame, RangeTest *tests) {
  FOR_EACH(test, tests) {
    Check *checks = NULL;
    FOR_EACH(end, test->ends) {
      Check check = {.count = 1};
      if (aim(frame, end, check.targets))
        arrput(checks, check);
    }
    Builder builder = builder_before(test->placeholder);
    LLVMSetOperand(test->placeholder, 0,
                   build_fast_test(frame, builder, checks, arrlen(checks)));
    LLVMDisposeBuilder(builder);
    arrfree(checks);
    arrfree(test->ends);
  }
  arrfree(tests);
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
    for (const Access *access = op->accesses; access < op->accesses + op->count;
         ++access)
      if (aim(frame, access, &check.targets[check.count]))
        check.targets[check.count++].guarded = is_guarded(op, access);
    if (check.count)
      arrput(checks, check);
  }
  arrfree(ops);
  if (arrlen(checks) > MANY_CHECKS)
    store_launch_early(frame);
  emit_guards(frame);

  Batch *batches = form_batches(frame, checks);
  emit_batches(frame, batches);
  FOR_EACH(batch, batches)
    arrfree(batch->checks);
  arrfree(batches);
  arrfree(checks);
}
