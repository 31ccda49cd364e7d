// The callback, the error count and the breakpoint function.
// RUN: %cc -O1 %s -o %t
// RUN: not %run %t 2>&1 | FileCheck %s --implicit-check-not=count
// RUN: env HIPSAN_OPTIONS=halt_on_error=0 not %run %t 2>&1 | FileCheck %s --check-prefixes=CHECK,COUNT
// RUN: %cc_plain -O1 %s -o %t.plain
// RUN: %run_bare %t.plain 2>&1 | FileCheck %s --check-prefix=PLAIN
// RUN: %if gdb && cpu-device && compiler %{ %run_bare gdb -q -batch -ex 'set breakpoint pending on' -ex 'break hipsan_on_report' -ex run -ex 'print report->kind' %t 2>&1 | FileCheck %s --check-prefix=GDB %}
#include "test.h"

#include <sanitizer/hipsan_report.h>

__global__ void mark(char *flags) {
  flags[threadIdx.x] = 1;
  // CHECK: SUMMARY
  // CHECK: suite saw out-of-bounds in mark(char*) at {{.*}}hooks.hip:[[@LINE-2]]
  // CHECK-NEXT: {"version":1,"kind":"out-of-bounds"
  // COUNT: count 3
  // PLAIN: count 0
  // GDB: Breakpoint 1, {{.*}}hipsan_on_report
  // GDB: "out-of-bounds"
}

static void record_failure(const HipsanReport *report, void *context) {
  EXPECT(strstr(report->text, "SUMMARY"));
  fprintf(stderr, "%s saw %s in %s at %s:%u\n%.40s\n", (const char *)context,
          report->kind, report->kernel, report->file, report->line,
          report->json);
}

int main() {
  char *flags;
  OK(hipMalloc(&flags, 5));
  hipsan_set_report_callback(record_failure, (void *)"suite");
  EXPECT(!hipsan_error_count());
  mark<<<1, 8>>>(flags);
  OK(hipDeviceSynchronize());
  fprintf(stderr, "count %llu\n", hipsan_error_count());
}
