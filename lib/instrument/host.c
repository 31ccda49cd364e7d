#include "host.h"

#include "hipsan/table.h"

#include <string.h>

static void bind(LLVMModuleRef module, const char *name, const char *bound) {
  Value function = LLVMGetNamedFunction(module, name);
  if (function && LLVMIsDeclaration(function))
    LLVMSetValueName2(function, bound, strlen(bound));
}

void bind_interceptors(LLVMModuleRef module) {
#define HIPSAN_INTERCEPTED(name) bind(module, #name, HIPSAN_BOUND_PREFIX #name);
#include "hipsan/intercepted.inc"
#undef HIPSAN_INTERCEPTED
}
