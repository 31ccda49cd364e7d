// The host's code generator.
#include "cpu/compiler/compiler.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>

static const char triple[] = "x86_64-unknown-linux-gnu";
static LLVMTargetMachineRef machine;

void create_target(void) {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
  LLVMInitializeX86AsmParser();
  LLVMTargetRef target;
  char *error;
  if (LLVMGetTargetFromTriple(triple, &target, &error))
    fatal("%s", error);
  machine = LLVMCreateTargetMachine(
      target, triple, LLVMGetHostCPUName(), LLVMGetHostCPUFeatures(),
      LLVMCodeGenLevelLess, LLVMRelocPIC, LLVMCodeModelSmall);
  host_layout = LLVMCreateTargetDataLayout(machine);
}

static bool is_retargeted(void) {
  return !strcmp(LLVMGetTarget(module), triple);
}

void run_passes(const char *pipeline) {
  LLVMErrorRef error =
      LLVMRunPasses(module, pipeline, is_retargeted() ? machine : NULL,
                    LLVMCreatePassBuilderOptions());
  if (error)
    fatal("%s", LLVMGetErrorMessage(error));
}

void retarget(void) {
  LLVMSetTarget(module, triple);
  LLVMSetModuleDataLayout(module, host_layout);
  LLVMSetModuleInlineAsm2(module, "", 0);
}

void write_object(void) {
  char *error;
  LLVMMemoryBufferRef object;
  if (LLVMVerifyModule(module, LLVMReturnStatusAction, &error) ||
      LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile,
                                          &error, &object))
    fatal("%s", error);
  if (!fwrite(LLVMGetBufferStart(object), LLVMGetBufferSize(object), 1,
              stdout) ||
      fflush(stdout))
    fatal("cannot write the compiled code: %m");
}
