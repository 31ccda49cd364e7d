// A process that has reported ends with `exitcode`, however it leaves.
// RUN: %cc -O1 %s -o %t
// DEFINE: %{ends} = env HIPSAN_OPTIONS=halt_on_error=0,exitcode=42 sh -c '"$@" 2>&1; echo status $?' - %run %t
// RUN: %{ends} return | FileCheck %s --check-prefixes=CHECK,HANDLERS
// RUN: %{ends} exit | FileCheck %s --check-prefixes=CHECK,HANDLERS
// RUN: %{ends} thread | FileCheck %s --check-prefixes=CHECK,HANDLERS
// RUN: %{ends} destructor | FileCheck %s --check-prefixes=CHECK,HANDLERS
// RUN: %{ends} fork | FileCheck %s --check-prefixes=CHECK,HANDLERS
// RUN: %{ends} _exit | FileCheck %s
// RUN: %{ends} _Exit | FileCheck %s
// RUN: %{ends} quick_exit | FileCheck %s
// CHECK: SUMMARY: AddressSanitizer: double-free
// CHECK-NOT: FAILED
// HANDLERS: destructors ran
// CHECK: status 42
#include "test.h"

#include <sys/wait.h>
#include <thread>
#include <unistd.h>

static void *freed;
static bool fails_late;

static struct Late {
  ~Late() {
    if (fails_late)
      (void)hipFree(freed);
  }
} late;

__attribute__((destructor)) static void say_goodbye() {
  puts("destructors ran");
}

int main(int argc, char **argv) {
  OK(hipMalloc(&freed, 4));
  OK(hipFree(freed));
  fails_late = SCENARIO("destructor");
  if (!fails_late)
    (void)hipFree(freed);

  if (SCENARIO("exit"))
    exit(5);
  if (SCENARIO("_exit"))
    _exit(0);
  if (SCENARIO("_Exit"))
    _Exit(0);
  if (SCENARIO("quick_exit"))
    quick_exit(0);
  if (SCENARIO("thread"))
    std::thread(exit, 0).join();
  if (SCENARIO("fork")) {
    // The child has found nothing, so its status is its own.
    int status;
    if (!fork())
      _exit(6);
    EXPECT(wait(&status) > 0 && WEXITSTATUS(status) == 6);
  }
}
