#include "target.h"

#include "pointers.h"

#include <stdlib.h>
#include <string.h>

bool is_amdgcn(LLVMModuleRef module) {
  return starts_with(LLVMGetTarget(module), "amdgcn");
}

bool is_nvptx(LLVMModuleRef module) {
  return starts_with(LLVMGetTarget(module), "nvptx64");
}

bool is_heap_function(Value function) {
  return !strcmp(name_of(function), "malloc") ||
         !strcmp(name_of(function), "free");
}

bool is_vendor_function(Value function) {
  static const char *const prefixes[] = {
      "__ockl_",   "__ocml",        "__nv_",        "__internal_",
      "__hipsan_", "__assert_fail", "__assertfail", "vprintf"};
  for (size_t i = 0; i < COUNT_OF(prefixes); ++i)
    if (starts_with(name_of(function), prefixes[i]))
      return true;
  return is_heap_function(function);
}

static bool yields_vendor_address(Value call) {
  static const char *const prefixes[] = {"llvm.amdgcn.implicitarg.ptr",
                                         "llvm.amdgcn.dispatch.ptr",
                                         "llvm.amdgcn.queue.ptr",
                                         "llvm.amdgcn.kernarg.segment.ptr",
                                         "llvm.nvvm.read.ptx.sreg.env",
                                         "llvm.nvvm.mapa",
                                         "__printf_alloc"};
  for (size_t i = 0; i < COUNT_OF(prefixes); ++i)
    if (starts_with(callee_name(call), prefixes[i]))
      return true;
  return strstr(assembly_text(call), "%envreg");
}

static bool comes_from_vendor(Value value, int depth) {
  if (is_pointer(value)) {
    value = sole_root(value);
    if (!value)
      return false;
  }
  if (depth > 8)
    return false;
  switch (opcode_of(value)) {
  case LLVMCall:
    if (yields_vendor_address(value))
      return true;
    // CUDA's headers join the two halves of an address in assembly.
    return LLVMIsAInlineAsm(LLVMGetCalledValue(value)) &&
           LLVMGetNumArgOperands(value) == 2 &&
           comes_from_vendor(LLVMGetOperand(value, 0), depth + 1);
  case LLVMLoad:
    // Not the block size or count, which are narrower.
    return integer_bits(value) % 64 == 0 &&
           comes_from_vendor(LLVMGetOperand(value, 0), depth + 1);
  case LLVMIntToPtr:
  case LLVMZExt:
  case LLVMShl:
  case LLVMOr:
    return comes_from_vendor(LLVMGetOperand(value, 0), depth + 1);
  default:
    return false;
  }
}

bool is_vendor_memory(Value pointer) {
  // The higher spaces hold buffer descriptors and the like, not addresses.
  return address_space(pointer) > SPACE_PRIVATE ||
         comes_from_vendor(pointer, 0);
}

bool is_widened_atomic(Value instruction, uint64_t bytes) {
  if (bytes >= 4 ||
      address_space(LLVMGetOperand(instruction, 0)) == SPACE_PRIVATE)
    return false;
  if (is_amdgcn(module_of(instruction)) || !LLVMIsAAtomicRMWInst(instruction) ||
      LLVMGetAtomicRMWBinOp(instruction) != LLVMAtomicRMWBinOpFAdd)
    return true;
  const char *chip = get_text_attribute(function_of(instruction), "target-cpu");
  long level = starts_with(chip, "sm_") ? strtol(chip + 3, NULL, 10) : 0;
  bool is_half = LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMHalfTypeKind;
  return level < (is_half ? 70 : 90);
}

unsigned argument_limit(Value kernel) {
  const char *ptx =
      strstr(get_text_attribute(kernel, "target-features"), "+ptx");
  return ptx && strtol(ptx + 4, NULL, 10) < 81 ? 4096 : 32764;
}

void forget_inferred_attributes(Value function) {
  static const char *const inferred[] = {
      "memory", "nosync", "nofree", "willreturn", "speculatable", "optnone"};
  for (size_t i = 0; i < COUNT_OF(inferred); ++i)
    remove_attribute(function, LLVMAttributeFunctionIndex, inferred[i]);
  // The cold path reads the position. The other inputs stay switched off:
  // asking for the hostcall buffer or the heap makes the runtime set them up.
  static const char *const inputs[] = {
      "amdgpu-no-workitem-id-x",  "amdgpu-no-workitem-id-y",
      "amdgpu-no-workitem-id-z",  "amdgpu-no-workgroup-id-x",
      "amdgpu-no-workgroup-id-y", "amdgpu-no-workgroup-id-z",
      "amdgpu-no-cluster-id-x",   "amdgpu-no-cluster-id-y",
      "amdgpu-no-cluster-id-z",   "amdgpu-no-flat-scratch-init"};
  for (size_t i = 0; i < COUNT_OF(inputs); ++i)
    remove_text_attribute(function, inputs[i]);
}
