// Host stacks through inlined functions, unloaded libraries, code without
// frame pointers and fibers.
// RUN: %cc -O2 -DLIBRARY -shared -fPIC %s -o %t.so
// RUN: %cc -O2 %s -ldl -o %t
#include "test.h"

#ifdef LIBRARY

extern "C" void allocate_in_library(void **memory) {
  OK(hipMalloc(memory, 4));
  // UNLOADED: allocated here:
  // UNLOADED-NEXT: #0 in allocate_in_library {{.*}}stacks.hip:[[@LINE-2]]
  // UNLOADED-NEXT: #1 in main
}

#else

#include <dlfcn.h>
#include <thread>
#include <ucontext.h>

static void *memory;

namespace pool {
template <class T>
__attribute__((always_inline)) inline void take() {
  OK(hipMalloc((T **)&memory, 4));
  // INLINED: allocated here:
  // INLINED-NEXT: #0 in void pool::take<int>() {{.*}}stacks.hip:[[@LINE-2]]:
}

__attribute__((noinline)) void allocate() {
  take<int>();
  // INLINED-NEXT: #1 in pool::allocate() {{.*}}stacks.hip:[[@LINE-1]]:
  // INLINED-NEXT: #2 in main
  // INLINED-EMPTY:
  // SHORT: allocated here:
  // SHORT-NEXT: #0 in void pool::take<int>()
  // SHORT-NEXT: #1 in pool::allocate()
  // SHORT-EMPTY:
}
} // namespace pool

__attribute__((noinline, disable_tail_calls)) static void recurse(int depth) {
  depth ? recurse(depth - 1) : pool::allocate();
  // RECURSION: in pool::allocate()
  // RECURSION-NEXT: #2 in recurse(int)
  // RECURSION-NEXT: #3 in recurse(int)
  // RECURSION-NEXT: #4 in recurse(int)
  // RECURSION-NEXT: #5 in main
}

// Calls `function` as code does that keeps `value` in the frame register.
__attribute__((naked)) static void call_with_frame(void (*function)(),
                                                   const void *value) {
  __asm__("push %rbp; mov %rsi, %rbp; call *%rdi; pop %rbp; ret");
}

static void allocate_under_junk_frames() {
  // Past the first 65536, stacks that end in junk are cut before being stored.
  const void *junk[2] = {junk};
  for (uintptr_t i = 0; i < 70000; i++) {
    junk[1] = (void *)i;
    call_with_frame(pool::allocate, junk);
    OK(hipFree(memory));
  }
  for (uintptr_t value : {0ul, 1ul, ~15ul, (uintptr_t)junk + (1ul << 30)})
    call_with_frame(pool::allocate, (void *)value);
  call_with_frame(pool::allocate, junk);
}

static void allocate_on_fiber() {
  static char stack[1 << 20];
  ucontext_t fiber, caller;
  getcontext(&fiber);
  fiber.uc_stack = {stack, 0, sizeof stack};
  fiber.uc_link = &caller;
  makecontext(&fiber, pool::allocate, 0);
  swapcontext(&caller, &fiber);
}

int main(int argc, char **argv) {
  // RUN: not %run %t inlined 2>&1 | FileCheck %s --check-prefix=INLINED
  // RUN: %if compiler %{ %cc -O2 -Xarch_host -gsplit-dwarf %s -ldl -o %t.split %}
  // RUN: %if compiler %{ not %run %t.split inlined 2>&1 | FileCheck %s --check-prefix=INLINED %}
  // RUN: env HIPSAN_OPTIONS=malloc_context_size=1 not %run %t inlined 2>&1 | FileCheck %s --check-prefix=SHORT
  if (SCENARIO("inlined"))
    pool::allocate();

  // RUN: not %run %t recursion 2>&1 | FileCheck %s --check-prefix=RECURSION
  if (SCENARIO("recursion"))
    recurse(argc);

  // RUN: not %run %t unloaded %t.so 2>&1 | FileCheck %s --check-prefix=UNLOADED
  if (SCENARIO("unloaded")) {
    void *library = dlopen(argv[2], RTLD_NOW);
    EXPECT(library);
    ((void (*)(void **))dlsym(library, "allocate_in_library"))(&memory);
    EXPECT(!dlclose(library) && !dlopen(argv[2], RTLD_NOW | RTLD_NOLOAD));
  }

  // RUN: %if cpu-device %{ not %run %t junk 2>&1 | FileCheck %s --check-prefix=CALLER %}
  // RUN: not %run %t fiber 2>&1 | FileCheck %s --check-prefix=CALLER
  // RUN: not %run %t thread 2>&1 | FileCheck %s --check-prefix=CALLER
  // CALLER: allocated here:
  // CALLER-NEXT: #0 in void pool::take<int>()
  if (SCENARIO("junk"))
    allocate_under_junk_frames();
  if (SCENARIO("fiber"))
    allocate_on_fiber();
  if (SCENARIO("thread"))
    std::thread(pool::allocate).join();

  OK(hipFree(memory));
  (void)hipFree(memory);
}

#endif
