#include "access.h"

#include "target.h"

#include <string.h>

// No instruction of either target needs more.
enum { MOST_ALIGNMENT = 16 };

static Access *add_access(MemoryOp *op, HipsanAccess kind, int operand,
                          uint64_t bytes, uint64_t alignment) {
  Access *access = &op->accesses[op->count++];
  alignment = alignment ? alignment & -alignment : 1;
  *access = (Access){.pointer = LLVMGetOperand(op->instruction, operand),
                     .bytes = bytes,
                     .alignment = alignment < MOST_ALIGNMENT ? alignment
                                                             : MOST_ALIGNMENT,
                     .kind = kind};
  return access;
}

static uint64_t stored_bytes(MemoryOp *op, Value value) {
  return LLVMStoreSizeOfType(layout_of(function_of(op->instruction)),
                             LLVMTypeOf(value));
}

static void add_instruction(MemoryOp *op, HipsanAccess kind, int operand,
                            Value value) {
  Access *access = add_access(op, kind, operand, stored_bytes(op, value),
                              LLVMGetAlignment(op->instruction));
  access->widened = kind == HIPSAN_ACCESS_ATOMIC &&
                    is_widened_atomic(op->instruction, access->bytes);
}

static void add_range(MemoryOp *op, HipsanAccess kind, int operand) {
  Value call = op->instruction, length = LLVMGetOperand(call, 2);
  LLVMAttributeRef alignment = LLVMGetCallSiteEnumAttribute(
      call, operand + 1, LLVMGetEnumAttributeKindForName("align", 5));
  Access *access =
      add_access(op, kind, operand, 0,
                 alignment ? LLVMGetEnumAttributeValue(alignment) : 1);
  if (LLVMIsAConstantInt(length))
    access->bytes = LLVMConstIntGetZExtValue(length);
  else
    access->length = length;
}

static bool has_prefix(const char *name, const char *const *prefixes) {
  for (; *prefixes; ++prefixes)
    if (starts_with(name, *prefixes))
      return true;
  return false;
}

// These access as many bytes as they return, through their first operand.
static const char *const loading_intrinsics[] = {"llvm.nvvm.ldg.",
                                                 "llvm.nvvm.ldu.",
                                                 "llvm.amdgcn.global.load.tr",
                                                 "llvm.amdgcn.ds.read.tr",
                                                 "llvm.amdgcn.ds.load.tr",
                                                 NULL};
static const char *const atomic_intrinsics[] = {
    "llvm.nvvm.atomic.",        "llvm.amdgcn.global.atomic.",
    "llvm.amdgcn.flat.atomic.", "llvm.amdgcn.atomic.",
    "llvm.amdgcn.ds.f",         NULL};
// These take a pointer without accessing the program's data through it.
static const char *const harmless_intrinsics[] = {
    "llvm.lifetime.",      "llvm.invariant.",
    "llvm.annotation.",    "llvm.var.annotation",
    "llvm.ptr.annotation", "llvm.prefetch",
    "llvm.nvvm.prefetch",  "llvm.stackrestore",
    "llvm.assume",         "llvm.va_",
    "llvm.fake.use",       NULL};

static bool add_asynchronous_copy(MemoryOp *op, const char *name) {
  Value call = op->instruction;
  if (starts_with(name, "llvm.amdgcn.global.load.lds") ||
      starts_with(name, "llvm.amdgcn.load.to.lds")) {
    // Each lane's destination follows from its number, not from the operand.
    add_access(op, HIPSAN_ACCESS_READ, 0,
               LLVMConstIntGetZExtValue(LLVMGetOperand(call, 2)), 1)
        ->displacement = LLVMConstIntGetSExtValue(LLVMGetOperand(call, 3));
    return true;
  }
  const char *width = strstr(name, ".shared.global.");
  if (!starts_with(name, "llvm.nvvm.cp.async.c") || !width)
    return false;
  uint64_t bytes = strtoul(width + strlen(".shared.global."), NULL, 10);
  Access *source = add_access(op, HIPSAN_ACCESS_READ, 1, bytes, bytes);
  if (LLVMGetNumArgOperands(call) > 2)
    source->length = LLVMGetOperand(call, 2);
  add_access(op, HIPSAN_ACCESS_WRITE, 0, bytes, bytes);
  return true;
}

static bool passes_checkable_pointer(Value call) {
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); ++i) {
    Type type = LLVMTypeOf(LLVMGetOperand(call, i));
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind)
      type = LLVMGetElementType(type);
    if (LLVMGetTypeKind(type) == LLVMPointerTypeKind)
      return true;
  }
  return false;
}

static OpClass classify_call(Value call, MemoryOp *op) {
  if (LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
    return classify_assembly(call, op);
  Value callee = callee_of(call);
  if (!callee || !LLVMIsDeclaration(callee) || is_vendor_function(callee) ||
      !(bridge_may_read(call) || bridge_has_side_effects(call)) ||
      !passes_checkable_pointer(call))
    return OP_HARMLESS;

  const char *name = name_of(callee);
  if (starts_with(name, "llvm.memcpy") || starts_with(name, "llvm.memmove")) {
    add_range(op, HIPSAN_ACCESS_READ, 1);
    add_range(op, HIPSAN_ACCESS_WRITE, 0);
  } else if (starts_with(name, "llvm.memset")) {
    add_range(op, HIPSAN_ACCESS_WRITE, 0);
  } else if (has_prefix(name, loading_intrinsics)) {
    uint64_t bytes = stored_bytes(op, call);
    add_access(op, HIPSAN_ACCESS_READ, 0, bytes, bytes);
  } else if (has_prefix(name, atomic_intrinsics)) {
    uint64_t bytes = stored_bytes(op, LLVMGetOperand(call, 1));
    add_access(op, HIPSAN_ACCESS_ATOMIC, 0, bytes, bytes);
    if (strstr(name, ".cas."))
      op->expected = LLVMGetOperand(call, 1);
  } else if (!add_asynchronous_copy(op, name)) {
    return has_prefix(name, harmless_intrinsics) ? OP_HARMLESS : OP_UNCHECKABLE;
  }
  return OP_CHECKABLE;
}

static OpClass classify_any(Value instruction, MemoryOp *op) {
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMLoad:
    add_instruction(op, HIPSAN_ACCESS_READ, 0, instruction);
    return OP_CHECKABLE;
  case LLVMStore:
    add_instruction(op, HIPSAN_ACCESS_WRITE, 1, LLVMGetOperand(instruction, 0));
    return OP_CHECKABLE;
  case LLVMAtomicCmpXchg:
    op->expected = LLVMGetOperand(instruction, 1);
    __attribute__((fallthrough));
  case LLVMAtomicRMW:
    add_instruction(op, HIPSAN_ACCESS_ATOMIC, 0,
                    LLVMGetOperand(instruction, 1));
    return OP_CHECKABLE;
  case LLVMCall:
    return classify_call(instruction, op);
  default:
    return OP_HARMLESS;
  }
}

OpClass classify(Value instruction, MemoryOp *op) {
  *op = (MemoryOp){.instruction = instruction};
  OpClass class = classify_any(instruction, op);
  if (class == OP_HARMLESS || get_tag(instruction, TAG_EXEMPT))
    return OP_HARMLESS;
  if (class == OP_UNCHECKABLE)
    return class;
  int kept = 0;
  for (int i = 0; i < op->count; ++i) {
    Access access = op->accesses[i];
    if ((access.bytes || access.length) && !is_vendor_memory(access.pointer))
      op->accesses[kept++] = access;
  }
  op->count = kept;
  return kept ? OP_CHECKABLE : OP_HARMLESS;
}
