// What LLVM's C API lacks. The bridge holds every difference between LLVM
// versions and no sanitizer logic.
#ifndef HIPSAN_BRIDGE_H
#define HIPSAN_BRIDGE_H

#include <llvm-c/Core.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

// The plugin's options, and the stages that it calls, in pipeline order.
typedef struct {
  bool checks, defer, remove_checks, honor_attributes;
} PassOptions;

void stage_start(LLVMModuleRef module, const PassOptions *options);
bool stage_after_inlining(LLVMValueRef function);
bool stage_peephole(LLVMValueRef function);
void stage_before_unrolling(LLVMModuleRef module);
void stage_last(LLVMModuleRef module);
void stage_link(LLVMModuleRef module);

// Runs a textual pipeline of function passes.
void bridge_run_passes(LLVMValueRef function, const char *pipeline);

// Analyses are cached until `bridge_forget`, which must follow a change to the
// control flow and precede a function's deletion.
void bridge_forget(LLVMValueRef function);
LLVMBasicBlockRef bridge_immediate_dominator(LLVMBasicBlockRef block);
bool bridge_dominates(LLVMBasicBlockRef above, LLVMBasicBlockRef below);
bool bridge_is_reachable(LLVMBasicBlockRef block);
// A loop is named by its header. These return NULL where there is none.
LLVMBasicBlockRef bridge_loop_of(LLVMBasicBlockRef block);
LLVMBasicBlockRef bridge_parent_loop(LLVMBasicBlockRef header);
bool bridge_loop_contains(LLVMBasicBlockRef header, LLVMBasicBlockRef block);
// For a pointer that advances by a constant `*step` in an innermost loop with a
// preheader and a computable trip count: emits there its first value and the
// most back edges taken. A pointer that does not change has step 0.
bool bridge_expand_walk(LLVMBasicBlockRef header, LLVMValueRef pointer,
                        LLVMValueRef *first, int64_t *step,
                        LLVMValueRef *back_edges);
// Makes the loop, which is in LCSSA form, run only if `condition`, which its
// preheader has, and a clone of it otherwise.
void bridge_version_loop(LLVMBasicBlockRef header, LLVMValueRef condition);
LLVMBasicBlockRef bridge_preheader(LLVMBasicBlockRef header);
// 0 if no constant is known.
unsigned bridge_most_iterations(LLVMBasicBlockRef header);
bool bridge_may_clobber(LLVMValueRef writer, LLVMValueRef load);

bool bridge_may_read(LLVMValueRef instruction);
bool bridge_has_side_effects(LLVMValueRef instruction);
bool bridge_comes_before(LLVMValueRef first, LLVMValueRef second);

// `to` has at least the parameters of `from`.
void bridge_clone_into(LLVMValueRef to, LLVMValueRef from);
bool bridge_inline_call(LLVMValueRef call);
// Returns the new block, which starts at `instruction`.
LLVMBasicBlockRef bridge_split_block(LLVMValueRef instruction);
void bridge_remove_unreachable_blocks(LLVMValueRef function);
void bridge_strip_debug_info(LLVMValueRef function);
void bridge_move_before(LLVMValueRef instruction, LLVMValueRef place);
void bridge_keep_global(LLVMValueRef global);
// The value that leads to a successor other than the default.
LLVMValueRef bridge_switch_case(LLVMValueRef instruction, unsigned successor);

bool bridge_is_kernel(LLVMValueRef function);
void bridge_copy_kernel_marks(LLVMValueRef to, LLVMValueRef from);
// Reads "maxntid", "minctasm" or "maxnreg", which is 0 if absent.
unsigned bridge_nvptx_limit(LLVMValueRef kernel, const char *name);

void bridge_nvptx_set_limit(LLVMValueRef kernel, const char *name,
                            unsigned value);

// Strings are never NULL and live as long as the context.
const char *bridge_scope_function(LLVMMetadataRef scope);
LLVMMetadataRef bridge_scope_parent(LLVMMetadataRef scope);
void bridge_keep_linkage_name(LLVMValueRef function);
// The debug variable of an alloca or a global, or NULL.
LLVMMetadataRef bridge_debug_variable(LLVMValueRef storage);
const char *bridge_variable_name(LLVMMetadataRef variable);

#ifdef __cplusplus
}
#endif

#endif
