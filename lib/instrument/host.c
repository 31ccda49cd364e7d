#include "host.h"

#include "hipsan/table.h"

#include <string.h>

static void bind(LLVMModuleRef module, const char *name, const char *bound) {
  Value function = LLVMGetNamedFunction(module, name);
  if (!function || !LLVMIsDeclaration(function))
    return;
  LLVMSetValueName2(function, bound, strlen(bound));
  // A tail call would take its caller's line out of the report's stack.
  FOR_EACH_USE(use, function) {
    Value call = LLVMIsACallInst(LLVMGetUser(use));
    if (call && LLVMGetTailCallKind(call) != LLVMTailCallKindMustTail)
      LLVMSetTailCallKind(call, LLVMTailCallKindNoTail);
  }
}

void bind_interceptors(LLVMModuleRef module) {
#define HIPSAN_INTERCEPTED(name) bind(module, #name, HIPSAN_BOUND_PREFIX #name);
#include "hipsan/intercepted.inc"
#undef HIPSAN_INTERCEPTED
}
