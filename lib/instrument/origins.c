#include "origins.h"

#include "hipsan/abi.h"
#include "library.h"
#include "lookups.h"
#include "target.h"

#include <string.h>

Value build_flat_address(Builder builder, Value pointer) {
  Type flat = LLVMPointerTypeInContext(context_of(pointer), SPACE_FLAT);
  return LLVMBuildPtrToInt(builder,
                           LLVMBuildPointerCast(builder, pointer, flat, ""),
                           int_type(pointer, 64), "");
}

Value build_size(Builder builder, Value extent) {
  return LLVMBuildAnd(builder, extent,
                      int_constant(extent, 64, HIPSAN_SIZE_MASK), "");
}

static Value build_word_address(Builder builder, Value words, unsigned index) {
  Value position = int_constant(words, 64, index);
  return LLVMBuildInBoundsGEP2(builder, LLVMTypeOf(position), words, &position,
                               1, "");
}

static Value load_word(Builder builder, Value words, unsigned index) {
  Value value = LLVMBuildLoad2(builder, int_type(words, 64),
                               build_word_address(builder, words, index), "");
  LLVMSetAlignment(value, 8);
  add_tag(value, "invariant.load");
  return value;
}

Value load_launch_word(Frame *frame, unsigned index) {
  Builder builder = builder_before(frame->prologue_end);
  Value value = load_word(builder, LLVMGetLastParam(frame->function), index);
  LLVMDisposeBuilder(builder);
  return value;
}

Value load_limit_word(Frame *frame, Builder builder, unsigned index) {
  if (!frame->limits) {
    Builder early = builder_before(frame->prologue_end);
    frame->limits = build_word_address(early, LLVMGetLastParam(frame->function),
                                       LAUNCH_FIELDS);
    LLVMDisposeBuilder(early);
  }
  return load_word(builder, frame->limits, index);
}

static Builder builder_after(Frame *frame, Value root) {
  bool early = !LLVMIsAInstruction(root) ||
               (LLVMGetInstructionParent(root) ==
                    LLVMGetInstructionParent(frame->prologue_end) &&
                bridge_comes_before(root, frame->prologue_end));
  return builder_before(early ? frame->prologue_end : place_after(root));
}

Bounds slot_bounds(Frame *frame, int slot) {
  Value base = load_launch_word(frame, LAUNCH_FIELDS + 2 * slot);
  return (Bounds){base, load_launch_word(frame, LAUNCH_FIELDS + 2 * slot + 1),
                  slot + 1};
}

Bounds unresolved_bounds(Frame *frame, Value root) {
  frame->flags |= HIPSAN_KERNEL_USES_SHADOW;
  Builder builder = builder_after(frame, root);
  Value address = build_flat_address(builder, root);
  LLVMDisposeBuilder(builder);
  return (Bounds){
      address,
      int_constant(root, 64, hipsan_extent(0, HIPSAN_ORIGIN_UNRESOLVED, 0))};
}

static Value firm_extent(Builder builder, Value bytes, HipsanOrigin origin,
                         uint32_t index) {
  return LLVMBuildOr(
      builder, bytes,
      int_constant(bytes, 64, hipsan_extent(HIPSAN_FIRM, origin, index)), "");
}

static uint32_t variable_index(Frame *frame, Value root,
                               HipsanVariableKind kind) {
  return table_variable(&frame->instrumenter->table,
                        describe_variable(root, kind));
}

Value variable_extent(Frame *frame, Value root, Variable variable) {
  Value bytes = variable.kind == HIPSAN_VARIABLE_DYNAMIC_SHARED
                    ? frame->launch[LAUNCH_SHARED_BYTES]
                    : int_constant(root, 64, variable.bytes);
  Builder builder = builder_before(frame->prologue_end);
  Value extent = firm_extent(builder, bytes, HIPSAN_ORIGIN_VARIABLE,
                             variable_index(frame, root, variable.kind));
  LLVMDisposeBuilder(builder);
  return extent;
}

Bounds choose_bounds(Builder builder, Value condition, Bounds chosen,
                     Bounds otherwise) {
  Value base =
      LLVMBuildSelect(builder, condition, chosen.base, otherwise.base, "");
  return (Bounds){base, LLVMBuildSelect(builder, condition, chosen.extent,
                                        otherwise.extent, "")};
}

static Bounds phi_bounds(Frame *frame, Value phi) {
  Builder builder = builder_before(phi);
  Bounds bounds = {LLVMBuildPhi(builder, int_type(phi, 64), ""),
                   LLVMBuildPhi(builder, int_type(phi, 64), "")};
  LLVMDisposeBuilder(builder);
  hmput(frame->bounds, phi, bounds);
  for (unsigned i = 0; i < LLVMCountIncoming(phi); ++i) {
    Bounds incoming = bounds_of(frame, LLVMGetIncomingValue(phi, i));
    Block block = LLVMGetIncomingBlock(phi, i);
    LLVMAddIncoming(bounds.base, &incoming.base, &block, 1);
    LLVMAddIncoming(bounds.extent, &incoming.extent, &block, 1);
  }
  return bounds;
}

static Bounds select_bounds(Frame *frame, Builder builder, Value select) {
  Bounds first = bounds_of(frame, LLVMGetOperand(select, 1));
  return choose_bounds(builder, LLVMGetOperand(select, 0), first,
                       bounds_of(frame, LLVMGetOperand(select, 2)));
}

// The pointer in one lane of a vector that was put together here, or NULL.
static Value lane_of(Value vector, unsigned lane) {
  for (; LLVMIsAInsertElementInst(vector); vector = LLVMGetOperand(vector, 0)) {
    Value position = LLVMIsAConstantInt(LLVMGetOperand(vector, 2));
    if (!position)
      return NULL;
    if (LLVMConstIntGetZExtValue(position) == lane)
      return LLVMGetOperand(vector, 1);
  }
  return LLVMIsConstant(vector) ? LLVMGetAggregateElement(vector, lane) : NULL;
}

// A small array of pointers, as for double buffering, becomes such a vector.
static bool lane_bounds(Frame *frame, Builder builder, Value extraction,
                        Bounds *bounds) {
  Value vector = LLVMGetOperand(extraction, 0),
        index = LLVMGetOperand(extraction, 1);
  unsigned lanes = LLVMGetVectorSize(LLVMTypeOf(vector));
  for (unsigned lane = 0; lane < lanes; ++lane)
    if (!lane_of(vector, lane))
      return false;
  *bounds = bounds_of(frame, lane_of(vector, 0));
  for (unsigned lane = 1; lane < lanes; ++lane) {
    Value chosen =
        LLVMBuildICmp(builder, LLVMIntEQ, index,
                      int_constant(index, integer_bits(index), lane), "");
    *bounds = choose_bounds(builder, chosen,
                            bounds_of(frame, lane_of(vector, lane)), *bounds);
  }
  return true;
}

// A slice that does not fit in its parent keeps only the part that does. If
// it starts outside, the parent's bounds stay and decide.
static Bounds narrowed_bounds(Frame *frame, Builder builder, Value call) {
  Bounds parent = bounds_of(frame, LLVMGetOperand(call, 0));
  Value base = build_flat_address(builder, LLVMGetOperand(call, 0));
  Value offset = LLVMBuildSub(builder, base, parent.base, "");
  Value size = build_size(builder, parent.extent);
  Value inside = LLVMBuildICmp(builder, LLVMIntULT, offset, size, "");
  Value room = LLVMBuildSub(builder, size, offset, "");
  Value bytes = LLVMGetOperand(call, 1);
  bytes = LLVMBuildSelect(builder,
                          LLVMBuildICmp(builder, LLVMIntULT, bytes, room, ""),
                          bytes, room, "");
  Value extent = firm_extent(builder, bytes, HIPSAN_ORIGIN_NARROWED, 0);
  return choose_bounds(builder, inside, (Bounds){base, extent}, parent);
}

// The pointer that integer arithmetic aligned or advanced, if it is plain
// which one. Any other integer may be an address or a distance.
static Value integer_origin(Value integer, int depth) {
  if (integer_bits(integer) != 64 || depth > 6)
    return NULL;
  LLVMOpcode opcode = opcode_of(integer);
  if (opcode == LLVMPtrToInt)
    return LLVMGetOperand(integer, 0);
  if (opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMAnd &&
      opcode != LLVMOr)
    return NULL;
  Value left = LLVMGetOperand(integer, 0), right = LLVMGetOperand(integer, 1);
  if (opcode == LLVMAdd && integer_origin(right, depth + 1)) {
    left = right;
    right = LLVMGetOperand(integer, 0);
  }
  // A mask must keep the high bits, or the result is an offset.
  bool keeps_address =
      opcode == LLVMAnd
          ? LLVMIsAConstantInt(right) && LLVMConstIntGetSExtValue(right) < 0
          : LLVMIsAConstantInt(right) || LLVMIsAZExtInst(right) ||
                LLVMIsASExtInst(right) || opcode_of(right) == LLVMShl ||
                opcode_of(right) == LLVMMul;
  return keeps_address ? integer_origin(left, depth + 1) : NULL;
}

// The pointer whose bounds `root` shares, or NULL.
static Value inherited_from(Value root) {
  if (opcode_of(root) == LLVMIntToPtr)
    return integer_origin(LLVMGetOperand(root, 0), 0);
  const char *name = callee_name(root);
  if (starts_with(name, "llvm.ptrmask") || starts_with(name, "llvm.launder.") ||
      starts_with(name, "llvm.strip.") ||
      starts_with(name, "llvm.ptr.annotation"))
    return LLVMGetOperand(root, 0);
  return NULL;
}

static Bounds root_bounds(Frame *frame, Builder builder, Value root) {
  Variable variable;
  Value zero = int_constant(root, 64, 0);
  if (as_variable(frame->instrumenter->layout, root, &variable))
    return (Bounds){build_flat_address(builder, root),
                    variable_extent(frame, root, variable)};
  if (LLVMIsAAllocaInst(root)) {
    uint64_t stride = LLVMABISizeOfType(frame->instrumenter->layout,
                                        LLVMGetAllocatedType(root));
    Value count = LLVMBuildIntCast2(builder, LLVMGetOperand(root, 0),
                                    LLVMTypeOf(zero), false, "");
    Value bytes =
        LLVMBuildMul(builder, count, int_constant(root, 64, stride), "");
    return (Bounds){
        build_flat_address(builder, root),
        firm_extent(builder, bytes, HIPSAN_ORIGIN_VARIABLE,
                    variable_index(frame, root, HIPSAN_VARIABLE_PRIVATE))};
  }
  if (LLVMIsNull(root) || LLVMIsUndef(root))
    return (Bounds){zero, zero};
  if (LLVMIsASelectInst(root))
    return select_bounds(frame, builder, root);
  if (!strcmp(callee_name(root), NARROW_FUNCTION))
    return narrowed_bounds(frame, builder, root);
  // A heap block may be freed while its bounds are in registers.
  if (!strcmp(callee_name(root), LIBRARY_MALLOC))
    return unresolved_bounds(frame, root);
  if (inherited_from(root))
    return bounds_of(frame, inherited_from(root));
  if (is_vendor_memory(root) || LLVMIsAFunction(root)) {
    Value address = address_space(root) > SPACE_PRIVATE
                        ? zero
                        : build_flat_address(builder, root);
    return (Bounds){LLVMBuildSub(builder, address,
                                 int_constant(root, 64, HIPSAN_SIZE_MASK / 2),
                                 ""),
                    int_constant(root, 64,
                                 hipsan_extent(HIPSAN_SIZE_MASK,
                                               HIPSAN_ORIGIN_UNCHECKED, 0))};
  }
  int slot = frame->kernel ? slot_of(frame->kernel, root) : -1;
  if (slot >= 0)
    return slot_bounds(frame, slot);
  Bounds bounds;
  if (LLVMIsAExtractElementInst(root) &&
      lane_bounds(frame, builder, root, &bounds))
    return bounds;
  return build_lookup(frame, builder, root);
}

Bounds bounds_of(Frame *frame, Value pointer) {
  Value root = sole_root(pointer) ?: nearest_root(pointer);
  ptrdiff_t known = hmgeti(frame->bounds, root);
  if (known >= 0)
    return frame->bounds[known].value;
  if (LLVMIsAPHINode(root))
    return phi_bounds(frame, root);
  Builder builder = builder_after(frame, root);
  Bounds bounds = root_bounds(frame, builder, root);
  LLVMDisposeBuilder(builder);
  // In a loop, the way to a root's operands may lead back to the root.
  known = hmgeti(frame->bounds, root);
  if (known >= 0)
    return frame->bounds[known].value;
  hmput(frame->bounds, root, bounds);
  return bounds;
}
