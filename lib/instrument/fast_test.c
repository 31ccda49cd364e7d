#include "fast_test.h"

#include "origins.h"

#include <string.h>

// Accesses at constant distances from one anchor, tested as one range.
typedef struct {
  const Target *strictest; // in alignment, which implies that of the others
  int64_t begin, end;
} Range;

Value build_offset(Frame *frame, Builder builder, const Target *target,
                   int64_t delta) {
  LLVMTargetDataRef layout = frame->instrumenter->layout;
  Value anchor = target->anchor, offset = target->variable_offset;
  unsigned bits =
      8 * LLVMPointerSizeForAS(layout, address_space(target->access.pointer));
  Type narrow = int_type(anchor, bits);
  if (!offset) {
    // A 32-bit pointer is the low half of its flat address.
    Value address =
        LLVMPointerSizeForAS(layout, address_space(anchor)) == 4 && bits == 32
            ? LLVMBuildPtrToInt(builder, anchor, narrow, "")
            : LLVMBuildTrunc(builder, build_flat_address(builder, anchor),
                             narrow, "");
    offset = LLVMBuildSub(
        builder, address,
        LLVMBuildTrunc(builder, target->bounds.base, narrow, ""), "");
  }
  offset = LLVMBuildAdd(builder, LLVMBuildTrunc(builder, offset, narrow, ""),
                        int_constant(anchor, bits, delta), "");
  return LLVMBuildSExt(builder, offset, int_type(anchor, 64), "");
}

Value build_length(Builder builder, const Target *target) {
  return target->access.length
             ? LLVMBuildZExt(builder, target->access.length,
                             int_type(target->anchor, 64), "")
             : int_constant(target->anchor, 64, target->access.bytes);
}

static bool implies_alignment(const Target *strict, const Target *other) {
  return strict->access.alignment >= other->access.alignment &&
         !((strict->delta - (uint64_t)other->delta) &
           (other->access.alignment - 1));
}

static bool extend(Range *range, const Target *target) {
  const Target *known = range->strictest;
  enum { FARTHEST = 1 << 30 };
  if (known->anchor != target->anchor || known->access.length ||
      target->access.length || known->access.widened ||
      target->access.widened ||
      (uint64_t)target->delta - known->delta + FARTHEST >
          2 * (uint64_t)FARTHEST)
    return false;
  if (!implies_alignment(known, target)) {
    if (!implies_alignment(target, known))
      return false;
    range->strictest = target;
  }
  int64_t end = (int64_t)(target->delta + target->access.bytes);
  range->begin = target->delta < range->begin ? target->delta : range->begin;
  range->end = end > range->end ? end : range->end;
  return true;
}

static Value build_saturating_sub(Frame *frame, Builder builder, Value left,
                                  Value right) {
  static const char name[] = "llvm.usub.sat";
  Type type = LLVMTypeOf(left);
  Value function = LLVMGetIntrinsicDeclaration(
      frame->instrumenter->module, LLVMLookupIntrinsicID(name, strlen(name)),
      &type, 1);
  return build_call(builder, function, (Value[]){left, right});
}

// The low bits that count for alignment. They come from the earliest pointer
// that has them, so that the test leaves loops.
static Value build_low_bits(Frame *frame, Builder builder, const Target *target,
                            unsigned alignment) {
  Value place = target->variable_offset;
  if (!place)
    place = LLVMBuildPtrToInt(
        builder,
        equally_aligned(frame->instrumenter->layout, target->anchor, alignment),
        int_type(target->anchor, 64), "");
  place =
      LLVMBuildAdd(builder, place, int_constant(place, 64, target->delta), "");
  return LLVMBuildAnd(builder, place, int_constant(place, 64, alignment - 1),
                      "");
}

static Value build_range_test(Frame *frame, Builder builder, Range range) {
  const Target *target = range.strictest;
  Value offset = build_offset(frame, builder, target, range.begin);
  Value zero = int_constant(offset, 64, 0), one = int_constant(offset, 64, 1);
  Value size = build_size(builder, target->bounds.extent);
  Value bytes =
      target->access.length
          ? build_length(builder, target)
          : int_constant(offset, 64, (uint64_t)range.end - range.begin);
  if (target->access.widened) {
    offset = LLVMBuildSub(builder, offset,
                          build_low_bits(frame, builder, target, 4), "");
    bytes = int_constant(offset, 64, 4);
  }
  Value starts = build_saturating_sub(
      frame, builder, LLVMBuildAdd(builder, size, one, ""), bytes);
  Value good = LLVMBuildICmp(builder, LLVMIntULT, offset, starts, "");
  if (target->access.alignment == 1)
    return good;
  Value low_bits =
      build_low_bits(frame, builder, target, target->access.alignment);
  return LLVMBuildAnd(
      builder, good, LLVMBuildICmp(builder, LLVMIntEQ, low_bits, zero, ""), "");
}

Value build_fast_test(Frame *frame, Builder builder, const Batch *batch) {
  Range *ranges = NULL;
  FOR_EACH(check, batch->checks) {
    for (const Target *target = check->targets;
         target < check->targets + check->count; ++target) {
      ptrdiff_t i = 0;
      while (i < arrlen(ranges) && !extend(&ranges[i], target))
        ++i;
      if (i == arrlen(ranges))
        arrput(ranges,
               ((Range){target, target->delta,
                        (int64_t)(target->delta + target->access.bytes)}));
    }
  }
  Value good = int_constant(frame->function, 1, true);
  FOR_EACH(range, ranges)
    good = LLVMBuildAnd(builder, build_range_test(frame, builder, *range), good,
                        "");
  arrfree(ranges);
  // An index that is poison must still take one of the two paths.
  return LLVMBuildFreeze(builder, good, "");
}
