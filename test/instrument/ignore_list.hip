// Functions on an ignore list get no checks.
// REQUIRES: compiler
// RUN: echo 'fun:ignored' > %t.list
// RUN: hipsan-cc -fsanitize=address -fsanitize-ignorelist=%t.list -O2 --offload-arch=gfx942 --offload-device-only -S -emit-llvm %s -o - | FileCheck %s
#include <hip/hip_runtime.h>

// CHECK-LABEL: define {{.*}} @ignored__asan(
// CHECK-NOT: @__hipsan_check
// CHECK: ret void
extern "C" __global__ void ignored(int *data) { data[threadIdx.x] = 1; }

// CHECK-LABEL: define {{.*}} @listed_nowhere__asan(
// CHECK: call {{.*}} @__hipsan_check
extern "C" __global__ void listed_nowhere(int *data) { data[threadIdx.x] = 1; }
