// The frame-pointer walk.
#include "runtime/report/depot.h"
#include "runtime/report/flags.h"

#include <pthread.h>

// The linker's names for the start of this library and the end of its code.
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

typedef struct Frame {
  const struct Frame *caller;
  uintptr_t return_address;
} Frame;

typedef struct {
  uintptr_t low, high;
} StackRange;

static __attribute__((noinline)) StackRange find_thread_stack(void) {
  pthread_attr_t attributes;
  void *low;
  size_t bytes;
  if (pthread_getattr_np(pthread_self(), &attributes))
    return (StackRange){1, 1};
  pthread_attr_getstack(&attributes, &low, &bytes);
  pthread_attr_destroy(&attributes);
  return (StackRange){(uintptr_t)low, (uintptr_t)low + bytes};
}

static bool is_in_hipsan(uintptr_t pc) {
  return pc >= (uintptr_t)__ehdr_start && pc < (uintptr_t)__etext;
}

// Code without frame pointers leaves anything in that register, so the walk
// may read any word of the thread's stack, and must read nothing else.
__attribute__((noinline, no_sanitize("address", "thread"))) StackId
stack_capture(void) {
  static _Thread_local StackRange thread_stack;
  if (!flags.malloc_context_size)
    return 0;
  if (!thread_stack.high)
    thread_stack = find_thread_stack();

  const Frame *frame = __builtin_frame_address(0);
  while (is_in_hipsan(frame->return_address))
    frame = frame->caller;
  // A fiber's stack has no known end, so only the call itself is taken.
  uintptr_t last = (uintptr_t)frame < thread_stack.low ||
                           (uintptr_t)frame >= thread_stack.high
                       ? 0
                       : thread_stack.high - sizeof(Frame);

  uintptr_t pcs[STACK_MAX_FRAMES];
  uint32_t depth = 0;
  for (;;) {
    pcs[depth++] = frame->return_address;
    uintptr_t caller = (uintptr_t)frame->caller;
    if (depth == flags.malloc_context_size || !frame->caller ||
        caller <= (uintptr_t)frame || caller > last || caller % sizeof(void *))
      return depot_intern(pcs, depth);
    frame = frame->caller;
  }
}
