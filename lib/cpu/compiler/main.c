// hipsan-cpu-compile [KERNEL] < bitcode > object
// A process of its own keeps LLVM, and its failures, out of the user's program.
#include "cpu/compiler/compiler.h"

#include <llvm-c/DebugInfo.h>
#include <unistd.h>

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

// Leaves the kernel, inlined into cpu_body, and what it calls.
static Value isolate_kernel(Value kernel) {
  Value body = wrap_kernel(kernel);
  keep_only(body);
  import_variables();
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
             "function(loop-simplify,break-crit-edges)");
  return body;
}

static bool calls_waiting_functions(void) {
  return LLVMGetNamedFunction(module, "cpu_shift_call_position");
}

static void define_entry(Value body, uint32_t schedule) {
  static const char *const runners[] = {[SCHEDULE_LOOP] = "cpu_run_loop",
                                        [SCHEDULE_REGIONS] = "cpu_run_regions",
                                        [SCHEDULE_FIBERS] = "cpu_run_fiber"};
  Value entry = builtin(runners[schedule]);
  if (schedule != SCHEDULE_FIBERS) {
    publish_item_to_callees(body);
    declare_items_independent(
        body, schedule == SCHEDULE_LOOP ? entry : builtin("cpu_run_lanes"));
  }
  force_inline(body);
  force_inline(builtin("cpu_suspend"));
  force_inline(builtin("cpu_item_index"));
  set_name(entry, ENTRY_SYMBOL);
  keep_only(entry);
}

static void compile_kernel(const char *name) {
  Value kernel = LLVMGetNamedFunction(module, name);
  if (!kernel || !is_kernel(kernel))
    fatal("the module has no kernel %s", name);
  Value body = isolate_kernel(kernel);

  KernelTraits traits = {.stack_bytes = estimate_stack_bytes(body)};
  bind_ids_to_parameters(body);
  place_waits(body, &traits);
  mark_argument_loads(body, traits.schedule == SCHEDULE_LOOP);
  bool is_flat = !calls_waiting_functions();
  retarget();
  place_shared_variables();
  keep_device_layout();
  lower_intrinsics();
  link_builtins();
  // A position must keep to one place.
  add_attribute(builtin("cpu_suspend"), LLVMAttributeFunctionIndex,
                "convergent", 0);
  run_passes("always-inline");
  bind_item_index(body);
  run_passes("function(sroa,early-cse,simplifycfg)");
  if (traits.schedule == SCHEDULE_FIBERS && is_flat && cut_into_regions(body))
    traits.schedule = SCHEDULE_REGIONS;

  define_entry(body, traits.schedule);
  define_words(TRAITS_SYMBOL, &traits, sizeof traits);
  run_passes("globaldce,always-inline,globaldce,"
             "function(early-cse<memssa>,instcombine<no-verify-fixpoint>,"
             "simplifycfg,loop-mssa(loop-rotate,licm),loop(indvars),"
             "loop-vectorize<interleave-forced-only>,"
             "instcombine<no-verify-fixpoint>,simplifycfg)");
}

int main(int argc, char **argv) {
  create_target();
  read_module(argc > 1 ? argv[1] : NULL);
  load_builtins();
  make_calls_direct();
  if (argc > 1)
    compile_kernel(argv[1]);
  else
    compile_variables();
  write_object();
  _exit(0);
}
