// Code from another version of hipsan stops the program, with what to rebuild.
// RUN: %cc_plain -I %root/include --genco %s -o %t.co
// RUN: %cc %s -DLOADER -o %t
// RUN: not %run %t %t.co 2>&1 | FileCheck %s
// CHECK: compiled by another version of hipsan; rebuild it
#include "test.h"

#ifdef LOADER
int main(int, char **argv) {
  hipModule_t module;
  hipFunction_t kernel;
  OK(hipModuleLoad(&module, argv[1]));
  OK(hipModuleGetFunction(&kernel, module, "nothing"));
  OK(hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
  OK(hipDeviceSynchronize());
}
#else
#include "hipsan/abi.h"
#include "hipsan/table.h"

__device__ HipsanTableHeader __hipsan_table = {HIPSAN_TABLE_MAGIC, HIPSAN_ABI_VERSION + 1};
extern "C" __global__ void nothing() {}
#endif
