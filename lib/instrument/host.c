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
  (void)module, (void)bind;
#if __has_include("hipsan/intercepted.inc")
#include "hipsan/intercepted.inc"
#endif
#undef HIPSAN_INTERCEPTED
}
