// Host ASan gets hipsan's defaults, and a program's own come after them.
// RUN: %cc_host -O0 %s -o %t
// RUN: %run_bare %t
// RUN: not %run_bare %t overflow 2>&1 | FileCheck %s
// RUN: %cc_host -O0 -DOWN_DEFAULTS %s -o %t.own
// RUN: %run_bare %t.own
// RUN: { %run_bare %t.own overflow || echo status $?; } | grep "status 42"
// RUN: %if compiler %{ %cc_host -O0 -fuse-ld=bfd %s -o %t.bfd && %run_bare %t.bfd %}
#include "test.h"

#ifdef OWN_DEFAULTS
extern "C" const char *__asan_default_options() { return "exitcode=42"; }
#endif

int main(int argc, char **argv) {
  char *leaked = nullptr;
  for (int i = 0; i < 100; i++)
    leaked = new char[8];
  // CHECK: AddressSanitizer: heap-buffer-overflow
  // CHECK: host_asan.hip:[[@LINE+1]]
  leaked[SCENARIO("overflow") ? 8 : 7] = 0;
}
