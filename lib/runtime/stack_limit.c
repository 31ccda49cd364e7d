#include "runtime/stack_limit.h"

enum { GROWTH = 3 };

void stack_limit_raise(Device *device) {
  if (device->programs_stack_bytes)
    return;
  HOLD(&device->mutex);
  if (device->programs_stack_bytes)
    return;
  PlatformScope scope = platform_enter(device->index);
  uint64_t bytes = platform_stack_limit();
  if (bytes && !platform_set_stack_limit(GROWTH * bytes))
    NOTICE_ONCE("cannot enlarge the kernels' stack for the checks; deep "
                "recursion may overflow it");
  platform_leave(scope);
  device->programs_stack_bytes = bytes ? bytes : UINT64_MAX;
}

void stack_limit_forget(Device *device) { device->programs_stack_bytes = 0; }

uint64_t stack_limit_of_program(Device *device, uint64_t actual) {
  uint64_t bytes = device->programs_stack_bytes;
  return bytes ? MIN(bytes, actual) : actual;
}
