// Reads the module, or just the part of it that one kernel needs.
#include "cpu/compiler/compiler.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Comdat.h>
#include <llvm-c/Linker.h>

static void report_error(LLVMDiagnosticInfoRef diagnostic, void *unused) {
  (void)unused;
  if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError)
    fatal("%s", LLVMGetDiagInfoDescription(diagnostic));
}

static void create_context(void) {
  context = LLVMContextCreate();
  LLVMContextSetDiagnosticHandler(context, report_error, NULL);
  builder = LLVMCreateBuilderInContext(context);
  void_type = LLVMVoidTypeInContext(context);
  i8_type = LLVMInt8TypeInContext(context);
  i32_type = LLVMInt32TypeInContext(context);
  i64_type = LLVMInt64TypeInContext(context);
  pointer_type = LLVMPointerTypeInContext(context, SPACE_FLAT);
}

static void open_module(LLVMMemoryBufferRef bitcode, bool is_lazy) {
  if ((is_lazy ? LLVMGetBitcodeModuleInContext2
               : LLVMParseBitcodeInContext2)(context, bitcode, &module))
    fatal("the bitcode is damaged");
  device_layout = LLVMCreateTargetData(LLVMGetDataLayoutStr(module));
  name_globals();
}

void keep_only(Value root) {
  FOR_EACH_FUNCTION (function) {
    LLVMSetComdat(function, NULL);
    if (!LLVMIsDeclaration(function))
      LLVMSetLinkage(function, function == root ? LLVMExternalLinkage
                                                : LLVMInternalLinkage);
  }
  for (Value alias = LLVMGetFirstGlobalAlias(module); alias;
       alias = LLVMGetNextGlobalAlias(alias))
    LLVMSetLinkage(alias, LLVMInternalLinkage);
}

// The linker reads an internal function's body only if something refers to it.
static void extract_kernel(const char *name) {
  keep_only(LLVMGetNamedFunction(module, name));
  for (Value global = LLVMGetFirstGlobal(module); global;
       global = LLVMGetNextGlobal(global))
    if (!LLVMIsDeclaration(global))
      LLVMSetLinkage(global, LLVMInternalLinkage);
  LLVMModuleRef whole = module;
  module = LLVMModuleCreateWithNameInContext("kernel", context);
  if (LLVMLinkModules2(module, whole))
    fatal("cannot extract the kernel %s", name);
}

static bool calls_indirectly(void) {
  FOR_EACH_FUNCTION (function) {
    FOR_EACH_INSTRUCTION (instruction, function) {
      if (is_indirect_call(instruction))
        return true;
    }
  }
  return false;
}

void read_module(const char *kernel) {
  create_context();
  LLVMMemoryBufferRef bitcode;
  char *error;
  if (LLVMCreateMemoryBufferWithSTDIN(&bitcode, &error))
    fatal("cannot read the bitcode: %s", error);
  if (kernel) {
    open_module(
        LLVMCreateMemoryBufferWithMemoryRange(
            LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode), "", false),
        true);
    extract_kernel(kernel);
  }
  // Any other kernel may have taken the address of the function to call.
  if (!kernel || calls_indirectly())
    open_module(bitcode, false);
}
