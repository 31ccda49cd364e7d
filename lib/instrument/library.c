#include "library.h"

#include "target.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/Linker.h>
#include <stdio.h>
#include <string.h>

#define EMBED(target)                                                          \
  __asm__(".pushsection .rodata\n.p2align 3\n" #target "_begin:\n"             \
          ".incbin \"" HIPSAN_DEVICE_RTL_DIR "/" #target ".bc\"\n" #target     \
          "_end:\n.popsection");                                               \
  __attribute__((visibility("hidden"))) extern const char target##_begin[],    \
      target##_end[]
EMBED(amdgcn);
EMBED(nvptx64);

static LLVMModuleRef read_library(LLVMModuleRef module) {
  const char *begin = is_amdgcn(module) ? amdgcn_begin : nvptx64_begin;
  const char *end = is_amdgcn(module) ? amdgcn_end : nvptx64_end;
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(
      begin, end - begin, "hipsan", false);
  LLVMModuleRef library = NULL;
  LLVMParseBitcodeInContext2(LLVMGetModuleContext(module), buffer, &library);
  LLVMDisposeMemoryBuffer(buffer);
  return library;
}

// Each input that a callee might read must be kept in a register for it.
static void waive_unused_inputs(Value function) {
  static const char *const inputs[] = {"amdgpu-no-completion-action",
                                       "amdgpu-no-default-queue",
                                       "amdgpu-no-dispatch-id",
                                       "amdgpu-no-dispatch-ptr",
                                       "amdgpu-no-heap-ptr",
                                       "amdgpu-no-hostcall-ptr",
                                       "amdgpu-no-implicitarg-ptr",
                                       "amdgpu-no-lds-kernel-id",
                                       "amdgpu-no-multigrid-sync-arg",
                                       "amdgpu-no-queue-ptr",
                                       "amdgpu-no-agpr"};
  for (size_t i = 0; i < COUNT_OF(inputs); ++i)
    set_text_attribute(function, inputs[i], "");
  set_text_attribute(function, "amdgpu-agpr-alloc", "0");
}

static void bind_to_vendor(LLVMModuleRef module, const char *ours,
                           const char *theirs) {
  Value declaration = LLVMGetNamedFunction(module, ours);
  Value real = LLVMGetNamedFunction(module, theirs);
  if (!real) {
    LLVMSetValueName2(declaration, theirs, strlen(theirs));
    return;
  }
  LLVMReplaceAllUsesWith(declaration, real);
  LLVMDeleteFunction(declaration);
}

Value *link_library(LLVMModuleRef module, Value kernel) {
  static const char *const inherited[] = {"target-cpu", "target-features",
                                          "uniform-work-group-size"};
  LLVMModuleRef library = read_library(module);
  if (library) {
    LLVMSetTarget(library, LLVMGetTarget(module));
    LLVMSetDataLayout(library, LLVMGetDataLayoutStr(module));
    FOR_EACH_FUNCTION(function, library)
      if (!LLVMGetIntrinsicID(function))
        set_text_attribute(function, "hipsan-library", "1");
  }
  if (!library || LLVMLinkModules2(module, library)) {
    fputs("hipsan: this compiler cannot use the plugin's device library; "
          "rebuild hipsan with it\n",
          stderr);
    exit(1);
  }

  Value *functions = NULL;
  FOR_EACH_FUNCTION(function, module) {
    if (!*get_text_attribute(function, "hipsan-library"))
      continue;
    for (size_t i = 0; i < COUNT_OF(inherited); ++i) {
      const char *text = get_text_attribute(kernel, inherited[i]);
      remove_text_attribute(function, inherited[i]);
      if (*text)
        set_text_attribute(function, inherited[i], text);
    }
    if (LLVMIsDeclaration(function))
      continue;
    LLVMSetVisibility(function, LLVMDefaultVisibility);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    if (is_amdgcn(module) &&
        get_attribute(function, LLVMAttributeFunctionIndex, "cold"))
      waive_unused_inputs(function);
    arrput(functions, function);
  }
  bind_to_vendor(module, "__hipsan_real_malloc", "malloc");
  bind_to_vendor(module, "__hipsan_real_free", "free");
  return functions;
}

void remove_unused_functions(Value *functions) {
  for (ptrdiff_t i = 0; i < arrlen(functions);) {
    if (LLVMGetFirstUse(functions[i])) {
      ++i;
      continue;
    }
    delete_function(functions[i]);
    arrdelswap(functions, i);
    i = 0;
  }
  arrfree(functions);
}

void pin_heap_functions(LLVMModuleRef module) {
  bool used = false;
  FOR_EACH_FUNCTION(function, module)
    used |= is_heap_function(function) && LLVMGetFirstUse(function);
  FOR_EACH_FUNCTION(function, module) {
    if (!used || !is_heap_function(function) || LLVMIsDeclaration(function))
      continue;
    remove_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline");
    add_attribute(function, "noinline");
    bridge_keep_global(function);
  }
}
