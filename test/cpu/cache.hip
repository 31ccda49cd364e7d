// The cache of compiled kernels.
// RUN: %cc_plain -O1 %s -o %t
// RUN: rm -rf %t.cache && export HIPSAN_CPU_CACHE_DIR=%t.cache
//
// Processes may fill it at the same time. It holds the variables and the kernel.
// RUN: seq 4 | xargs -P4 -n1 %run_bare %t 2>&1 | count 0
// RUN: find %t.cache -type f | count 2
// RUN: find %t.cache -perm /077 | count 0
//
// A second run replaces nothing.
// RUN: find %t.cache -type f -printf '%%i %%p\n' > %t.entries
// RUN: %run_bare %t
// RUN: find %t.cache -type f -printf '%%i %%p\n' | diff - %t.entries
//
// Damaged entries are rebuilt.
// RUN: find %t.cache -type f -exec md5sum {} + > %t.sums
// RUN: find %t.cache -type f -exec sed -i s/ELF/elf/ {} +
// RUN: %run_bare %t 2>&1 | count 0
// RUN: md5sum -c %t.sums
// RUN: find %t.cache -type f -exec truncate -s 3 {} +
// RUN: %run_bare %t 2>&1 | count 0
// RUN: md5sum -c %t.sums
//
// A new entry pushes older ones out once the limit is reached.
// RUN: for shard in %t.cache/kernels/*; do rm $shard/*; truncate -s 1M $shard/old; done
// RUN: env HIPSAN_CPU_CACHE_MB=1 %run_bare %t
// RUN: md5sum -c %t.sums
// RUN: find %t.cache -name old | count 0
//
// A directory that others can write to is not trusted.
// RUN: chmod o+w %t.cache/kernels
// RUN: %run_bare %t 2>&1 | FileCheck %s
// CHECK: not caching kernels in {{.*}}: it is not a private directory
#include "Inputs/managed.h"

__global__ void answer(int *out) { *out = 42; }

int main() {
  int *out = managed<int>();
  answer<<<1, 1>>>(out);
  FINISH();
  EXPECT(*out == 42);
}
