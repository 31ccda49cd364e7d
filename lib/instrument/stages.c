// What happens at each point of the compiler's pipeline.
#include "describe/describe.h"
#include "embed.h"
#include "exempt.h"
#include "guards.h"
#include "host.h"
#include "instrument.h"
#include "library.h"
#include "places.h"
#include "target.h"
#include "uninitialized.h"

// The device linker gets no options, so these travel in the module.
#define MARK_CHECKS "hipsan.checks"
#define MARK_KEEP_CHECKS "hipsan.keep_checks"
#define MARK_FINISHED "hipsan.finished"

// What one run of the pipeline carries from stage to stage.
static _Thread_local struct {
  bool defer;
  EarlyPlaces *places;
  Kernel *kernels;
} pipeline;

static bool wants_checks(LLVMModuleRef module) {
  return has_module_mark(module, MARK_CHECKS) &&
         !has_module_mark(module, MARK_FINISHED);
}

void stage_start(LLVMModuleRef module, const PassOptions *options) {
  pipeline.defer = options->defer;
  if (!options->checks || has_module_mark(module, MARK_CHECKS))
    return;
  if (!is_amdgcn(module) && !is_nvptx(module)) {
    bind_interceptors(module);
    return;
  }
  set_module_mark(module, MARK_CHECKS);
  if (!options->remove_checks)
    set_module_mark(module, MARK_KEEP_CHECKS);
  mark_exempt_code(module, options->honor_attributes);
  pin_heap_functions(module);
  warn_of_uninitialized_lanes(module);
  FOR_EACH_FUNCTION(function, module) {
    bridge_keep_linkage_name(function);
    remember_places(&pipeline.places, function);
    promote_pointer_variables(function);
    add_guards(function);
  }
}

bool stage_after_inlining(LLVMValueRef function) {
  return wants_checks(LLVMGetGlobalParent(function)) && add_guards(function);
}

bool stage_peephole(LLVMValueRef function) {
  return wants_checks(LLVMGetGlobalParent(function)) &&
         remove_folded_guards(function);
}

// Loops still have the form that the source gave them, which proves best.
static void open_kernels(LLVMModuleRef module) {
  FOR_EACH_FUNCTION(function, module) {
    if (LLVMIsDeclaration(function) || !bridge_is_kernel(function))
      continue;
    Kernel kernel;
    kernel_open(&kernel, function);
    if (kernel.has_room && !has_module_mark(module, MARK_KEEP_CHECKS))
      describe_kernel(&kernel);
    arrput(pipeline.kernels, kernel);
  }
}

static void restore_all_places(LLVMModuleRef module) {
  if (wants_checks(module))
    FOR_EACH_FUNCTION(function, module)
      restore_places(&pipeline.places, function);
}

void stage_before_unrolling(LLVMModuleRef module) {
  // Now, while a hoisted load still has its own line's users.
  restore_all_places(module);
  if (wants_checks(module) && !pipeline.defer)
    open_kernels(module);
}

static void restore_originals(LLVMModuleRef module) {
  FOR_EACH_FUNCTION(function, module) {
    bool changed = remove_all_guards(function);
    changed |= remove_narrowing(function);
    if (changed &&
        !get_attribute(function, LLVMAttributeFunctionIndex, "optnone"))
      bridge_run_passes(function,
                        "adce,simplifycfg,instcombine<no-verify-fixpoint>");
  }
}

static void finish(LLVMModuleRef module) {
  if (has_module_mark(module, MARK_FINISHED))
    return;
  if (wants_checks(module)) {
    instrument_module(module, pipeline.kernels,
                      !has_module_mark(module, MARK_KEEP_CHECKS));
    FOR_EACH(kernel, pipeline.kernels)
      kernel_close(kernel);
    arrfree(pipeline.kernels);
    restore_originals(module);
  }
  if (is_amdgcn(module) || is_nvptx(module))
    set_module_mark(module, MARK_FINISHED);
  if (is_amdgcn(module))
    embed_bitcode(module);
}

void stage_last(LLVMModuleRef module) {
  restore_all_places(module);
  free_places(&pipeline.places);
  if (!pipeline.defer)
    finish(module);
}

void stage_link(LLVMModuleRef module) {
  restore_all_places(module);
  free_places(&pipeline.places);
  if (wants_checks(module))
    open_kernels(module);
  finish(module);
}
