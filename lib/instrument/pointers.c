#include "pointers.h"

#include "target.h"

// Promoting a struct can leave a cast as a trip through an integer.
static Value round_trip_source(Value cast) {
  Value integer = LLVMGetOperand(cast, 0);
  if (opcode_of(integer) != LLVMPtrToInt || integer_bits(integer) != 64)
    return NULL;
  Value source = LLVMGetOperand(integer, 0);
  return address_space(source) <= SPACE_GLOBAL &&
                 address_space(cast) <= SPACE_GLOBAL
             ? source
             : NULL;
}

Value pointer_source(Value pointer) {
  if (!is_pointer(pointer))
    return NULL;
  switch (opcode_of(pointer)) {
  case LLVMGetElementPtr:
  case LLVMAddrSpaceCast:
  case LLVMBitCast:
  case LLVMFreeze:
    return LLVMGetOperand(pointer, 0);
  case LLVMIntToPtr:
    return round_trip_source(pointer);
  default:
    return NULL;
  }
}

Value nearest_root(Value pointer) {
  for (Value source; (source = pointer_source(pointer)) && source != pointer;)
    pointer = source;
  return pointer;
}

static int first_choice(Value merge) {
  return LLVMIsASelectInst(merge) ? 1 : 0;
}

static bool is_merge(Value value) {
  return LLVMIsAPHINode(value) || LLVMIsASelectInst(value);
}

Value sole_root(Value pointer) {
  Value root = nearest_root(pointer);
  if (!is_merge(root))
    return root;
  enum { MOST_MERGES = 256 };
  PointerSet *seen = NULL;
  Value *pending = NULL;
  arrput(pending, root);
  root = NULL;
  bool several = false;
  while (arrlen(pending) && !several) {
    Value value = nearest_root(arrpop(pending));
    if (!is_merge(value)) {
      several = root && root != value;
      root = value;
    } else if (set_insert(&seen, value)) {
      several = hmlen(seen) > MOST_MERGES;
      for (int i = first_choice(value); i < LLVMGetNumOperands(value); ++i)
        arrput(pending, LLVMGetOperand(value, i));
    }
  }
  hmfree(seen);
  arrfree(pending);
  return several ? NULL : root;
}

OffsetStep offset_step(LLVMTargetDataRef layout, Value pointer) {
  OffsetStep step = {0};
  if (opcode_of(pointer) != LLVMGetElementPtr)
    return step;
  uint64_t constant = 0;
  Type type = LLVMGetGEPSourceElementType(pointer);
  for (int i = 1; i < LLVMGetNumOperands(pointer); ++i) {
    Value index = LLVMGetOperand(pointer, i);
    if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
      unsigned field = LLVMConstIntGetZExtValue(index);
      constant += LLVMOffsetOfElement(layout, type, field);
      type = LLVMStructGetTypeAtIndex(type, field);
      continue;
    }
    if (i > 1)
      type = LLVMGetElementType(type);
    uint64_t stride = LLVMABISizeOfType(layout, type);
    if (LLVMIsAConstantInt(index))
      constant += stride * LLVMConstIntGetSExtValue(index);
    else
      arrput(step.terms, ((OffsetTerm){index, (int64_t)stride}));
  }
  step.constant = (int64_t)constant;
  return step;
}

Value strip_constant_offset(LLVMTargetDataRef layout, Value pointer,
                            int64_t *offset) {
  for (Value source; (source = pointer_source(pointer)); pointer = source) {
    OffsetStep step = offset_step(layout, pointer);
    if (step.terms) {
      arrfree(step.terms);
      break;
    }
    *offset = (int64_t)((uint64_t)*offset + step.constant);
  }
  return pointer;
}

static Value strip_aligned_steps(LLVMTargetDataRef layout, Value pointer,
                                 unsigned alignment) {
  for (Value source; (source = pointer_source(pointer)); pointer = source) {
    OffsetStep step = offset_step(layout, pointer);
    int64_t low_bits = step.constant;
    FOR_EACH(term, step.terms)
      low_bits |= term->stride;
    arrfree(step.terms);
    if (low_bits & (alignment - 1))
      break;
  }
  return pointer;
}

Value equally_aligned(LLVMTargetDataRef layout, Value pointer,
                      unsigned alignment) {
  pointer = strip_aligned_steps(layout, pointer, alignment);
  if (!LLVMIsAPHINode(pointer) || LLVMCountIncoming(pointer) != 2)
    return pointer;
  Value first =
      strip_aligned_steps(layout, LLVMGetOperand(pointer, 0), alignment);
  Value second =
      strip_aligned_steps(layout, LLVMGetOperand(pointer, 1), alignment);
  return first == pointer ? second : second == pointer ? first : pointer;
}

static Value build_phi_offset(LLVMTargetDataRef layout, ValueMap **known,
                              Value phi) {
  Builder builder = builder_before(phi);
  Value offset = LLVMBuildPhi(builder, int_type(phi, 64), "");
  LLVMDisposeBuilder(builder);
  hmput(*known, phi, offset);
  for (unsigned i = 0; i < LLVMCountIncoming(phi); ++i) {
    Value incoming = build_root_offset(layout, known, LLVMGetOperand(phi, i));
    Block block = LLVMGetIncomingBlock(phi, i);
    LLVMAddIncoming(offset, &incoming, &block, 1);
  }
  return offset;
}

Value build_root_offset(LLVMTargetDataRef layout, ValueMap **known,
                        Value pointer) {
  if (!LLVMIsAInstruction(pointer)) {
    int64_t constant = 0;
    strip_constant_offset(layout, pointer, &constant);
    return int_constant(pointer, 64, constant);
  }
  Value offset = hmget(*known, pointer);
  if (offset)
    return offset;
  if (LLVMIsAPHINode(pointer))
    return build_phi_offset(layout, known, pointer);

  Builder builder = builder_before(pointer);
  if (LLVMIsASelectInst(pointer)) {
    Value first = build_root_offset(layout, known, LLVMGetOperand(pointer, 1));
    Value second = build_root_offset(layout, known, LLVMGetOperand(pointer, 2));
    offset =
        LLVMBuildSelect(builder, LLVMGetOperand(pointer, 0), first, second, "");
  } else if (pointer_source(pointer)) {
    offset = build_root_offset(layout, known, pointer_source(pointer));
    OffsetStep step = offset_step(layout, pointer);
    FOR_EACH(term, step.terms) {
      Value index =
          LLVMBuildIntCast2(builder, term->index, LLVMTypeOf(offset), true, "");
      Value bytes = LLVMBuildMul(builder, index,
                                 int_constant(index, 64, term->stride), "");
      offset = LLVMBuildAdd(builder, offset, bytes, "");
    }
    arrfree(step.terms);
    if (step.constant)
      offset = LLVMBuildAdd(builder, offset,
                            int_constant(offset, 64, step.constant), "");
  } else {
    offset = int_constant(pointer, 64, 0);
  }
  LLVMDisposeBuilder(builder);
  hmput(*known, pointer, offset);
  return offset;
}
