#include "embed.h"
#include "host.h"

void stage_start(LLVMModuleRef module, const PassOptions *options) {
  if (options->checks && starts_with(LLVMGetTarget(module), "x86"))
    bind_interceptors(module);
}
bool stage_after_inlining(LLVMValueRef function) { return !function; }
bool stage_peephole(LLVMValueRef function) { return !function; }
void stage_before_unrolling(LLVMModuleRef module) { (void)module; }
void stage_last(LLVMModuleRef module) {
  if (starts_with(LLVMGetTarget(module), "amdgcn"))
    embed_bitcode(module);
}
