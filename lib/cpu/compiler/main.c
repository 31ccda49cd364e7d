// hipsan-cpu-compile [KERNEL] < bitcode > object
// A process of its own keeps LLVM, and its failures, out of the user's program.
#include "cpu/compiler/compiler.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/DebugInfo.h>
#include <unistd.h>

static void report_error(LLVMDiagnosticInfoRef diagnostic, void *unused) {
  (void)unused;
  if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError)
    fatal("%s", LLVMGetDiagInfoDescription(diagnostic));
}

static void read_module(void) {
  context = LLVMContextCreate();
  LLVMContextSetDiagnosticHandler(context, report_error, NULL);
  builder = LLVMCreateBuilderInContext(context);
  void_type = LLVMVoidTypeInContext(context);
  i8_type = LLVMInt8TypeInContext(context);
  i32_type = LLVMInt32TypeInContext(context);
  i64_type = LLVMInt64TypeInContext(context);
  pointer_type = LLVMPointerTypeInContext(context, SPACE_FLAT);
  LLVMMemoryBufferRef bitcode;
  char *error;
  if (LLVMCreateMemoryBufferWithSTDIN(&bitcode, &error))
    fatal("cannot read the bitcode: %s", error);
  if (LLVMParseBitcodeInContext2(context, bitcode, &module))
    fatal("the bitcode is damaged");
  device_layout = LLVMCreateTargetData(LLVMGetDataLayoutStr(module));
}

static void keep_only(Value root) {
  FOR_EACH_FUNCTION (function) {
    if (function != root && !LLVMIsDeclaration(function))
      LLVMSetLinkage(function, LLVMInternalLinkage);
  }
}

static void compile_variables(void) {
  define_signatures();
  define_variables();
  keep_only(NULL);
  run_passes("globaldce");
  LLVMStripModuleDebugInfo(module);
  retarget();
}

static bool is_unoptimized(void) {
  FOR_EACH_FUNCTION (function) {
    if (has_attribute(function, "optnone"))
      return true;
  }
  return false;
}

// Whether any code needs the current work-item's ids or lane from the Block.
static bool reads_item(void) {
  FOR_EACH_FUNCTION (function) {
    const char *name = name_of(function);
    if (LLVMGetFirstUse(function) &&
        (strstr(name, "amdgcn.workitem") || strstr(name, "amdgcn.mbcnt") ||
         strstr(name, "amdgcn.writelane") || strstr(name, "inverse.ballot") ||
         is_wave_intrinsic(function)))
      return true;
  }
  return false;
}

static void compile_kernel(const char *name) {
  Value kernel = LLVMGetNamedFunction(module, name);
  if (!kernel || !is_kernel(kernel))
    fatal("the module has no kernel %s", name);
  Value body = wrap_kernel(kernel);
  keep_only(body);
  import_variables();
  for (Value global = LLVMGetFirstGlobal(module); global;
       global = LLVMGetNextGlobal(global))
    if (!LLVMIsDeclaration(global))
      LLVMSetLinkage(global, LLVMPrivateLinkage);
  run_passes("globaldce");
  replace_unsupported_calls();
  LLVMStripModuleDebugInfo(module);
  LLVMSetCurrentDebugLocation2(builder, NULL);
  bool needs_cleaning = is_unoptimized();
  reset_attributes();
  define_arithmetic();
  if (needs_cleaning)
    run_passes("cgscc(inline,function(sroa,early-cse,simplifycfg))");
  run_passes("always-inline,globaldce,"
             "function(unreachableblockelim,loop-simplify,break-crit-edges)");

  KernelTraits traits = {0};
  bind_ids_to_parameters(body);
  place_waits(body, &traits);
  if (!traits.fiber_per_item)
    hoist_argument_loads(body);
  traits.stack_bytes = estimate_stack_bytes(body);
  define_words(TRAITS_SYMBOL, &traits, sizeof traits);
  LLVMSetLinkage(define_constant("cpu_reads_item",
                                 LLVMConstInt(i8_type, reads_item(), false)),
                 LLVMWeakODRLinkage);
  retarget();
  place_shared_variables();
  keep_device_layout();
  lower_intrinsics();

  const char *runner = traits.fiber_per_item ? "cpu_run_item" : "cpu_run_block";
  builtin(runner);
  link_builtins();
  Value entry = LLVMGetNamedFunction(module, runner);
  set_name(entry, ENTRY_SYMBOL);
  LLVMSetLinkage(entry, LLVMExternalLinkage);
  add_attribute(body, LLVMAttributeFunctionIndex, "alwaysinline", 0);
  keep_only(entry);
  if (!traits.fiber_per_item)
    declare_items_independent(body);
  run_passes("always-inline,globaldce,"
             "function(sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,"
             "simplifycfg,loop-mssa(loop-rotate,licm),loop(indvars),"
             "loop-vectorize<interleave-forced-only>,"
             "instcombine<no-verify-fixpoint>,simplifycfg)");
}

int main(int argc, char **argv) {
  create_target();
  read_module();
  load_builtins();
  name_globals();
  make_calls_direct();
  if (argc > 1)
    compile_kernel(argv[1]);
  else
    compile_variables();
  write_object();
  _exit(0);
}
