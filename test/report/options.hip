// Options, kernel filters, suppressions and log files.
// RUN: %cc -O1 %s -o %t
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir
// DEFINE: %{only} = FileCheck %s --implicit-check-not=SUMMARY --check-prefixes
// DEFINE: %{status} = sh -c 'want=$0; "$@" 2>&1; test $? = $want'
#include "test.h"

#include <sanitizer/hipsan_report.h>
#include <unistd.h>

const char *__hipsan_default_options() { return getenv("DEFAULTS"); }

namespace image {
__global__ void blur(int *pixels) { pixels[4 + threadIdx.x] = 1; }
} // namespace image

__global__ void sum(int *pixels) { *pixels = pixels[-1]; }

int main(int argc, char **argv) {
  int *pixels;
  OK(hipMalloc(&pixels, 16));
  EXPECT(!chdir("/"));
  for (int i = 0; i < 3 && !SCENARIO("clean"); i++) {
    image::blur<<<1, 2>>>(pixels);
    OK(hipDeviceSynchronize());
    sum<<<1, 1>>>(pixels);
    OK(hipDeviceSynchronize());
  }
  fputs("finished\n", stderr);
}

// BLUR: SUMMARY: AddressSanitizer: out-of-bounds {{.*}} in image::blur(int*)
// SUM: SUMMARY: AddressSanitizer: out-of-bounds {{.*}} in sum(int*)
// HALTED-NOT: finished
// END: finished
// COUNTS: hipsan: out-of-bounds {{.*}} in image::blur(int*): 6 failures in 3 launches
// COUNTS: hipsan: out-of-bounds {{.*}} in sum(int*): 3 failures in 3 launches
// RUN: %{status} 1 %run %t | %{only}=BLUR,HALTED
// RUN: env HIPSAN_OPTIONS=halt_on_error=0 %{status} 1 %run %t | %{only}=BLUR,SUM,END,COUNTS
// RUN: env HIPSAN_OPTIONS=halt_on_error=0:exitcode=0 %run %t 2>&1 | %{only}=BLUR,SUM,END
// RUN: env HIPSAN_OPTIONS=abort_on_error=1 %{status} 134 %run %t | %{only}=BLUR,HALTED

// Options as people type them.
// RUN: env HIPSAN_OPTIONS=$' Halt-On-Error = False,,\r\nlog_path= exitcode="7":' %{status} 7 %run %t | %{only}=BLUR,SUM,END

// The environment overrides the program's defaults, one option at a time.
// RUN: env DEFAULTS=halt_on_error=0,exitcode=7 HIPSAN_OPTIONS=exitcode=9 %{status} 9 %run %t | %{only}=BLUR,SUM,END

// RUN: env HIPSAN_OPTIONS=halt_on_eror=0 not %run %t clean 2>&1 | %{only}=UNKNOWN,HALTED
// UNKNOWN: hipsan: HIPSAN_OPTIONS: unknown option 'halt_on_eror'; did you mean 'halt_on_error'?
// RUN: env HIPSAN_OPTIONS=exitcode=256 not %run %t clean 2>&1 | %{only}=RANGE,HALTED
// RANGE: option 'exitcode' takes a number from 0 to 255, not '256'
// RUN: env DEFAULTS=detect_leaks not %run %t clean 2>&1 | %{only}=BARE,HALTED
// BARE: __hipsan_default_options: option 'detect_leaks' has no value
// RUN: env HIPSAN_OPTIONS="log_path='a" not %run %t clean 2>&1 | %{only}=QUOTE,HALTED
// QUOTE: the value of option 'log_path' has no closing quote
// RUN: env HIPSAN_OPTIONS=log_path=a%%z not %run %t clean 2>&1 | %{only}=PERCENT,HALTED
// PERCENT: option 'log_path' takes the placeholders
// RUN: env HIPSAN_OPTIONS=$(printf %%70000s x | tr ' ' ,) not %run %t clean 2>&1 | %{only}=LONG,HALTED
// LONG: longer than the limit of 65536 bytes

// RUN: env HIPSAN_OPTIONS=help=1 %run %t clean 2>&1 | FileCheck %s --check-prefix=HELP --implicit-check-not=AddressSanitizer
// HELP: halt_on_error=1
// HELP: finished

// Filters. The unchecked write lands in the redzone.
// RUN: env HIPSAN_OPTIONS="exclude_kernels='other; ^image::*'" not %run %t 2>&1 | %{only}=SUM
// RUN: env HIPSAN_OPTIONS=include_kernels=_Z3sumPi not %run %t 2>&1 | %{only}=SUM

// RUN: printf '\xef\xbb\xbf# known\r\n\r\nversion:1\r\n Out-Of-Bounds : blur \r\nleak:sum\r\nodr_violation:x' > some.supp
// RUN: env HIPSAN_OPTIONS=suppressions=some.supp not %run %t 2>&1 | %{only}=SUM,SOME --implicit-check-not=suppression
// SOME: hipsan: suppression used 1 time: out-of-bounds:blur
// RUN: printf 'kernel:^sum(\nany:options.hip:14$\n' > all.supp
// RUN: env HIPSAN_OPTIONS=suppressions=all.supp %run %t 2>&1 | %{only}=END,ALL --implicit-check-not=AddressSanitizer
// ALL: suppression used 3 times: kernel:^sum(
// ALL: suppression used 3 times: any:options.hip:14$
// RUN: echo 'interceptor_via_fun:main' > host.supp
// RUN: env HIPSAN_OPTIONS=suppressions=host.supp,print_suppressions=0 %run %t 2>&1 | %{only}=END --implicit-check-not=suppression
// RUN: printf '\nout-of-bound:blur\n' > typo.supp
// RUN: env HIPSAN_OPTIONS=suppressions=typo.supp not %run %t clean 2>&1 | %{only}=TYPO,HALTED
// TYPO: typo.supp: line 2: unknown type 'out-of-bound'; did you mean 'out-of-bounds'?
// RUN: env HIPSAN_OPTIONS=suppressions=none.supp not %run %t clean 2>&1 | %{only}=MISSING,HALTED
// MISSING: cannot read the suppressions in none.supp: No such file
// RUN: env HIPSAN_OPTIONS=suppressions=/dev/zero not %run %t clean 2>&1 | %{only}=HUGE,HALTED
// HUGE: larger than the limit of 16 MiB

// Paths are relative to where the program started.
// RUN: env HIPSAN_OPTIONS=log_path=new/log not %run %t 2>&1 | count 0
// RUN: cat new/log.[0-9]* | %{only}=BLUR
// RUN: env JOB=j7 HIPSAN_OPTIONS='log_path=%%q{JOB}-%%p.txt' not %run %t
// RUN: cat j7-[0-9]*.txt | %{only}=BLUR
// RUN: env HIPSAN_OPTIONS=log_path=stdout not %run %t | %{only}=BLUR

// RUN: env HIPSAN_OPTIONS=log_path=all.supp/log %{status} 1 %run %t | %{only}=UNWRITABLE
// RUN: env FULL=/dev/full HIPSAN_OPTIONS='log_path=%%q{FULL}' %{status} 1 %run %t | %{only}=UNWRITABLE
// UNWRITABLE: hipsan: cannot write to {{.*}} ({{Not a directory|No space left on device}}); using stderr
// UNWRITABLE: SUMMARY

// A clean run leaves an empty list of findings, and no log.
// RUN: env HIPSAN_OPTIONS=log_path=clean.log,json_path=clean.jsonl %run %t clean
// RUN: hipsan report clean.* | grep '0 distinct'

// Two runs append to one file, whose counts add up.
// RUN: env HIPSAN_OPTIONS=json_path=runs.jsonl,halt_on_error=0 not %run %t
// RUN: env HIPSAN_OPTIONS=json_path=runs.jsonl not %run %t
// RUN: not hipsan report runs.jsonl | FileCheck %s --check-prefix=MERGED
// MERGED: WRITE of size 4 in kernel image::blur(int*), {{.*}}, and 7 more times
// MERGED: seen in 2 processes
// MERGED: READ of size 4 in kernel sum(int*), {{.*}}, and 2 more times
// MERGED: seen in 1 process
// MERGED: 2 distinct findings
