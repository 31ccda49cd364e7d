// The exports that nothing implements. HIP's header is left out, because these
// do not have its prototypes.
#include <stdbool.h>

int unsupported_call(const char *name, bool *was_told);

#define STUB(name)                                                             \
  __attribute__((weak, visibility("default"))) int name(void) {                \
    static bool was_told;                                                      \
    return unsupported_call(#name, &was_told);                                 \
  }
#include "stubs.inc"
