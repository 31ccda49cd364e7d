// hipsan-cpu-compile turns an amdgcn module's bitcode into x86-64 objects.
// It handles one request and exits, so it frees little.
#ifndef HIPSAN_CPU_COMPILER_H
#define HIPSAN_CPU_COMPILER_H

#include "cpu/block.h"
#include "cpu/compiled.h"
#include "cpu/support.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>

typedef LLVMValueRef Value;
typedef LLVMTypeRef Type;
typedef ARRAY(Value) Values;

enum { SPACE_FLAT = 0, SPACE_SHARED = 3, SPACE_PRIVATE = 5 };

// ir.c: the module being compiled, and shorthand for LLVM's C API.
extern LLVMContextRef context;
extern LLVMModuleRef module;
extern LLVMBuilderRef builder;
extern LLVMTargetDataRef device_layout, host_layout;
extern Type void_type, i8_type, i32_type, i64_type, pointer_type;

#define FOR_EACH_FUNCTION(function)                                            \
  for (Value function = LLVMGetFirstFunction(module); function;                \
       function = LLVMGetNextFunction(function))
// The body may erase the instruction, and does not see those that it adds.
#define FOR_EACH_INSTRUCTION(instruction, function)                            \
  for (Value instruction = first_instruction(function), following;             \
       instruction && (following = next_instruction(instruction), true);       \
       instruction = following)
#define FOR_EACH_USE(use, value)                                               \
  for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))

Value first_instruction(Value function);
Value next_instruction(Value instruction);
Value function_of(Value instruction);
Value callee_of(Value instruction); // null unless it is a direct call
const char *name_of(Value value);
void set_name(Value value, const char *name);
bool is_kernel(Value function);
bool is_pointer_in(Type type, unsigned space);
bool contains(const Values *values, Value value);
Value constant_i32(uint32_t number);
Value constant_i64(uint64_t number);
Value define_constant(const char *name, Value initializer);
Value define_words(const char *name, const void *words, size_t bytes);
unsigned attribute_kind(const char *name);
bool has_attribute(Value function, const char *name);
void add_attribute(Value function, LLVMAttributeIndex index, const char *name,
                   uint64_t number);
void set_metadata(Value instruction, const char *kind, Value node);
void move_before(Value instruction, Value place);
uint64_t alloca_bytes(Value alloca); // 0 if it is dynamic
void force_inline(Value function);
void insert_before(Value instruction);
void insert_at_entry(Value function);
Value byte_offset(Value pointer, Value offset);
Value reinterpret(Value value, Type type); // zero-extends or truncates the bits
Value call(Value function, Value *arguments, unsigned count);
void replace(Value instruction, Value value);

// input.c
void read_module(const char *kernel); // all of it for a null name
void keep_only(Value root);           // lets unused functions go

// target.c
void create_target(void);
void run_passes(const char *pipeline);
void retarget(void);
void write_object(void);

// globals.c
void name_globals(void);
void define_variables(void);
void import_variables(void);
void place_shared_variables(void);

// calls.c
bool is_indirect_call(Value instruction);
void make_calls_direct(void);
void reset_attributes(void);
uint32_t estimate_stack_bytes(Value body);

// signature.c
LLVMAttributeRef parameter_attribute(Value kernel, unsigned index,
                                     const char *name);
Signature *signature_of(Value kernel);
void define_signatures(void);

// body.c
enum {
  BODY_DISPATCH,
  BODY_X,
  BODY_Y,
  BODY_Z,
  BODY_INDEX,
  BODY_STATE,
  BODY_POSITION
};
Value wrap_kernel(Value kernel);
void bind_ids_to_parameters(Value body);
void mark_argument_loads(Value body, bool hoists);
bool is_argument_load(Value value);
void bind_item_index(Value body);
void publish_item_to_callees(Value body);

// intrinsics.c
void load_builtins(void);
Value builtin(const char *name);
#define CALL_BUILTIN(name, ...)                                                \
  call_builtin(name, (Value[]){__VA_ARGS__},                                   \
               sizeof((Value[]){__VA_ARGS__}) / sizeof(Value))
Value call_builtin(const char *name, const Value *arguments, unsigned count);
void build_fault(const char *message);
void replace_with_fault(Value call_site, const char *what);
bool is_wave_intrinsic(Value function);
void replace_unsupported_calls(void);
Value lower_call(Value call_site, Value position); // returns the new call
void lower_intrinsics(void);
void link_builtins(void);

// assembly.c
void replace_assembly(Value call_site);

// semantics.c
void define_arithmetic(void);
void keep_device_layout(void);

// loops.c: a function's blocks in an order where each loop is contiguous and
// starts with its header, and every other edge leads forward.
typedef struct {
  LLVMBasicBlockRef block;
  unsigned loop_end; // for a header, the index after its loop; otherwise 0
  int loop;          // the index of the innermost loop's header, or -1
} OrderedBlock;
typedef struct {
  OrderedBlock *items;
  size_t count;
  struct BlockNode *nodes;
  size_t node_count;
} BlockOrder;
BlockOrder order_blocks(Value function);
unsigned index_of(const BlockOrder *order, LLVMBasicBlockRef block);
bool is_in_loop(const BlockOrder *order, int loop, Value value);

// parallel.c
void declare_items_independent(Value body, Value runner);

// regions.c
bool cut_into_regions(Value body); // false if the kernel needs fibers

// polls.c
void mark_polls(Value function);

// lockstep.c
void mark_lockstep_accesses(Value function);

// convergence.c
bool is_wait(Value instruction);
void converge_before(Value instruction);
void place_waits(Value body, KernelTraits *traits);

#endif
