#include "exempt.h"

#include "access.h"
#include "pointers.h"
#include "target.h"

// Such as the results of sincos and frexp, which land in the program's memory.
static bool stores_math_result(Value function, Value instruction) {
  return (starts_with(name_of(function), "__nv_") ||
          starts_with(name_of(function), "__ocml_")) &&
         LLVMIsAStoreInst(instruction) &&
         LLVMIsAArgument(nearest_root(LLVMGetOperand(instruction, 1)));
}

// Clang's front end leaves the length of `new T[n]` to its own ASan runtime.
static void lower_array_cookies(Value function) {
  FOR_EACH_INSTRUCTION(call, function) {
    bool loads = starts_with(callee_name(call), "__asan_load_cxx_array_cookie");
    if (loads) {
      Builder builder = builder_before(call);
      LLVMReplaceAllUsesWith(call, LLVMBuildLoad2(builder, LLVMTypeOf(call),
                                                  LLVMGetOperand(call, 0), ""));
      LLVMDisposeBuilder(builder);
    }
    if (loads ||
        starts_with(callee_name(call), "__asan_poison_cxx_array_cookie"))
      LLVMInstructionEraseFromParent(call);
  }
}

void mark_exempt_code(LLVMModuleRef module, bool honor_attributes) {
  FOR_EACH_FUNCTION(function, module) {
    bool exempt = is_vendor_function(function) ||
                  get_attribute(function, LLVMAttributeFunctionIndex,
                                "disable_sanitizer_instrumentation") ||
                  (honor_attributes &&
                   !get_attribute(function, LLVMAttributeFunctionIndex,
                                  "sanitize_address"));
    remove_attribute(function, LLVMAttributeFunctionIndex, "sanitize_address");
    lower_array_cookies(function);
    if (!exempt)
      continue;
    FOR_EACH_INSTRUCTION(instruction, function)
      if ((bridge_may_read(instruction) ||
           bridge_has_side_effects(instruction)) &&
          !stores_math_result(function, instruction))
        add_tag(instruction, TAG_EXEMPT);
  }
}
