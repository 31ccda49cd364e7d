#include "fast_test.h"

#include "origins.h"
#include "target.h"

#include <string.h>

// Accesses at constant distances from one anchor, tested as one range.
typedef struct {
  const Target *strictest; // in alignment, which implies that of the others
  int64_t begin, end;
} Range;

// The i64 distance from the target's base to `delta` bytes past its anchor.
static Value build_offset(Frame *frame, Builder builder, const Target *target,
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

bool is_relative(const Target *target) {
  unsigned space = address_space(target->access.pointer);
  return target->variable_offset || space == SPACE_SHARED ||
         space == SPACE_PRIVATE;
}

Value build_anchor(Frame *frame, Builder builder, const Target *target) {
  return is_relative(target) ? build_offset(frame, builder, target, 0)
                             : build_flat_address(builder, target->anchor);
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

static Value build_alignment_test(Frame *frame, Builder builder,
                                  const Target *target) {
  Value low_bits =
      build_low_bits(frame, builder, target, target->access.alignment);
  return LLVMBuildICmp(builder, LLVMIntEQ, low_bits,
                       int_constant(low_bits, 64, 0), "");
}

// Returns NULL if the kernel has no room for another limit.
static Value build_limit_test(Frame *frame, Builder builder, Value pointer,
                              HipsanLimitEntry entry) {
  int limit = limit_of(frame->kernel, entry);
  if (limit < 0)
    return NULL;
  Value address = build_flat_address(builder, pointer);
  Value above = LLVMBuildICmp(builder, LLVMIntSGE, address,
                              load_limit_word(frame, builder, 2 * limit), "");
  Value below =
      LLVMBuildICmp(builder, LLVMIntSLE, address,
                    load_limit_word(frame, builder, 2 * limit + 1), "");
  return LLVMBuildAnd(builder, above, below, "");
}

// Compares with constants that the host has worked out. Returns NULL where the
// bounds are not a slot's.
static Value build_prepared_test(Frame *frame, Builder builder, Range range) {
  const Target *target = range.strictest;
  int slot = target->bounds.slot - 1;
  if (slot < 0 || target->access.length || target->access.widened ||
      range.begin != (int32_t)range.begin ||
      (uint64_t)range.end - range.begin > INT32_MAX)
    return NULL;
  Value aligned = equally_aligned(frame->instrumenter->layout, target->anchor,
                                  target->access.alignment);
  bool host_aligns = aligned == sole_root(target->anchor) &&
                     slot_of(frame->kernel, aligned) == slot;
  unsigned alignment = host_aligns ? target->access.alignment : 1;
  Value good = build_limit_test(
      frame, builder, target->anchor,
      (HipsanLimitEntry){slot, range.begin, range.end - range.begin, alignment,
                         target->delta & (alignment - 1)});
  return !good || host_aligns
             ? good
             : LLVMBuildAnd(builder, good,
                            build_alignment_test(frame, builder, target), "");
}

static Value build_computed_test(Frame *frame, Builder builder, Range range) {
  const Target *target = range.strictest;
  Value offset = build_offset(frame, builder, target, range.begin);
  Value one = int_constant(offset, 64, 1);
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
  return LLVMBuildAnd(builder, good,
                      build_alignment_test(frame, builder, target), "");
}

static Value build_range_test(Frame *frame, Builder builder, Range range) {
  return build_prepared_test(frame, builder, range)
             ?: build_computed_test(frame, builder, range);
}

// A guess is right if the pointer is anywhere in the guessed object.
static Value build_guessed_test(Frame *frame, Builder builder, Range range) {
  Target guessed = *range.strictest;
  guessed.bounds = slot_bounds(frame, guessed.guess - 1);
  Target root = {.access = {.pointer = sole_root(guessed.anchor),
                            .bytes = 1,
                            .alignment = 1},
                 .anchor = sole_root(guessed.anchor),
                 .bounds = guessed.bounds};
  range.strictest = &guessed;
  Value right = build_range_test(frame, builder, (Range){&root, 0, 1});
  return LLVMBuildAnd(builder, right, build_range_test(frame, builder, range),
                      "");
}

Value build_fast_test(Frame *frame, Builder builder, const Check *checks,
                      ptrdiff_t count) {
  Range *ranges = NULL;
  for (const Check *check = checks; check < checks + count; ++check) {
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
  FOR_EACH(range, ranges) {
    Value test = range->strictest->guess
                     ? build_guessed_test(frame, builder, *range)
                     : build_range_test(frame, builder, *range);
    good = LLVMBuildAnd(builder, test, good, "");
  }
  arrfree(ranges);
  // An index that is poison must still take one of the two paths.
  return LLVMBuildFreeze(builder, good, "");
}
