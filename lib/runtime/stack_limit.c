#include "runtime/stack_limit.h"

// A small frame grows about sixfold, and the cold path comes on top. The vendor
// may reserve the limit for every thread, and large limits serve large frames.
enum { GROWTH = 8, SMALL_LIMIT = 8192 };

static bool enlarge(uint64_t bytes) {
  for (uint64_t extra = (GROWTH - 1) * MIN(bytes, SMALL_LIMIT);
       extra >= SMALL_LIMIT / GROWTH; extra /= 2)
    if (platform_set_stack_limit(bytes + extra))
      return true;
  return false;
}

void stack_limit_raise(Device *device) {
  if (device->programs_stack_bytes)
    return;
  HOLD(&device->mutex);
  if (device->programs_stack_bytes)
    return;
  PlatformScope scope = platform_enter(device->index);
  uint64_t bytes = platform_stack_limit();
  if (bytes && !enlarge(bytes))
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
