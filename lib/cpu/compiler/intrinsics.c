// Replaces what only an AMD GPU can execute with calls of ../builtins.
#include "cpu/compiler/compiler.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Linker.h>
#include <regex.h>

// Beyond this, generating the code takes longer than inlining saves.
#define MAX_INLINED_WAITS 128

extern const char builtins_start[], builtins_end[];
__asm__(".section .rodata\n.balign 4\n"
        "builtins_start: .incbin \"" BUILTINS_BITCODE "\"\n"
        "builtins_end:\n.previous");

static LLVMModuleRef builtins;
static regex_t type_suffix;

void load_builtins(void) {
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(
      builtins_start, builtins_end - builtins_start, "builtins", false);
  if (LLVMGetBitcodeModuleInContext2(context, buffer, &builtins))
    fatal("cannot read the built-in functions");
  regcomp(&type_suffix, "_(v[0-9]+)?(i|f|bf|p)[0-9]+$", REG_EXTENDED);
}

Value builtin(const char *name) {
  Value function = LLVMGetNamedFunction(module, name);
  if (function)
    return function;
  Type type = LLVMGlobalGetValueType(LLVMGetNamedFunction(builtins, name));
  return LLVMAddFunction(module, name, type);
}

// Arguments that the builtin does not take are dropped.
Value call_builtin(const char *name, const Value *arguments, unsigned count) {
  Value function = builtin(name), converted[count + 1];
  count = LLVMCountParams(function);
  for (unsigned i = 0; i < count; ++i)
    converted[i] =
        reinterpret(arguments[i], LLVMTypeOf(LLVMGetParam(function, i)));
  return call(function, converted, count);
}

void build_fault(const char *message) {
  Value text = define_constant(
      "fault", LLVMConstStringInContext2(context, message, strlen(message), 0));
  LLVMSetLinkage(text, LLVMPrivateLinkage);
  CALL_BUILTIN("cpu_fault", text);
}

static bool result_fits(Value intrinsic, Value function) {
  Type wanted = LLVMGetReturnType(LLVMGlobalGetValueType(intrinsic));
  Type given = LLVMGetReturnType(LLVMGlobalGetValueType(function));
  return wanted == void_type || LLVMSizeOfTypeInBits(host_layout, wanted) <=
                                    LLVMSizeOfTypeInBits(host_layout, given);
}

static const char *find_with_prefix(Value intrinsic, const char *prefix) {
  char *name = format("%s%s", prefix, name_of(intrinsic) + strlen("llvm"));
  for (char *dot = name; (dot = strchr(dot, '.'));)
    *dot = '_';
  Value function;
  regmatch_t suffix;
  while (!(function = LLVMGetNamedFunction(builtins, name)) &&
         !regexec(&type_suffix, name, 1, &suffix, 0))
    name[suffix.rm_so] = 0;
  free(name);
  return function && result_fits(intrinsic, function) ? name_of(function)
                                                      : NULL;
}

static const char *find_builtin(Value function) {
  if (!LLVMGetIntrinsicID(function))
    return NULL;
  return find_with_prefix(function, "lane")
             ?: find_with_prefix(function, "wave");
}

bool is_wave_intrinsic(Value function) {
  return starts_with(find_builtin(function) ?: "", "wave_");
}

static char *describe_location(LLVMMetadataRef location) {
  unsigned length;
  const char *file = LLVMDIFileGetFilename(
      LLVMDIScopeGetFile(LLVMDILocationGetScope(location)), &length);
  return format("%.*s:%u", (int)length, file, LLVMDILocationGetLine(location));
}

// The innermost line is often in a header, so the outermost is given too.
static char *describe_place(Value instruction) {
  LLVMMetadataRef inner = LLVMInstructionGetDebugLoc(instruction),
                  outer = inner;
  if (!inner)
    return "(compile with -g for the line)";
  while (LLVMDILocationGetInlinedAt(outer))
    outer = LLVMDILocationGetInlinedAt(outer);
  if (outer == inner)
    return format("at %s", describe_location(inner));
  return format("at %s, inlined at %s", describe_location(inner),
                describe_location(outer));
}

void replace_with_fault(Value call_site, const char *what) {
  insert_before(call_site);
  build_fault(format("%s %s", what, describe_place(call_site)));
  Type type = LLVMTypeOf(call_site);
  replace(call_site, type == void_type ? NULL : LLVMGetPoison(type));
}

static bool reads_exec(Value call_site) {
  Value name;
  unsigned length;
  LLVMGetMDNodeOperands(LLVMGetOperand(call_site, 0), &name);
  const char *text = LLVMGetMDString(name, &length);
  return !strcmp(text, "exec") || !strcmp(text, "exec_lo");
}

// amdgcn.icmp and amdgcn.fcmp are a comparison and a ballot in one.
static void split_comparison(Value call_site, bool is_float) {
  Value left = LLVMGetOperand(call_site, 0),
        right = LLVMGetOperand(call_site, 1);
  unsigned predicate = LLVMConstIntGetZExtValue(LLVMGetOperand(call_site, 2));
  insert_before(call_site);
  Value vote = is_float ? LLVMBuildFCmp(builder, predicate, left, right, "")
                        : LLVMBuildICmp(builder, predicate, left, right, "");
  static const char ballot[] = "llvm.amdgcn.ballot";
  Value function = LLVMGetIntrinsicDeclaration(
      module, LLVMLookupIntrinsicID(ballot, sizeof ballot - 1),
      &(Type){LLVMTypeOf(call_site)}, 1);
  replace(call_site, call(function, &vote, 1));
}

static void check_call(Value call_site, Value callee) {
  const char *name = name_of(callee);
  if (!strcmp(name, "llvm.trap") || !strcmp(name, "llvm.ubsantrap"))
    replace_with_fault(call_site, "trapped");
  else if (!strcmp(name, "llvm.debugtrap") || !strcmp(name, "llvm.assume"))
    replace(call_site, NULL);
  else if (starts_with(name, "llvm.amdgcn.icmp.") ||
           starts_with(name, "llvm.amdgcn.fcmp."))
    split_comparison(call_site, strstr(name, "fcmp"));
  else if (starts_with(name, "llvm.read_register") && !reads_exec(call_site))
    replace_with_fault(call_site, "read an unsupported hardware register");
  else if (!LLVMGetIntrinsicID(callee)
               ? !LLVMGetNamedFunction(builtins, name)
               : (starts_with(name, "llvm.amdgcn.") ||
                  starts_with(name, "llvm.fptrunc.round")) &&
                     !find_builtin(callee))
    replace_with_fault(call_site,
                       format("reached the unsupported instruction %s", name));
}

// An unsupported instruction is an error only if a work-item gets there.
void replace_unsupported_calls(void) {
  FOR_EACH_FUNCTION (function) {
    FOR_EACH_INSTRUCTION (instruction, function) {
      Value callee = callee_of(instruction);
      if (callee && LLVMIsDeclaration(callee))
        check_call(instruction, callee);
      else if (LLVMIsACallInst(instruction) && !callee)
        replace_assembly(instruction);
    }
  }
}

Value lower_call(Value call_site, Value position) {
  unsigned count = 0;
  Value arguments[LLVMGetNumArgOperands(call_site) + 1];
  if (position)
    arguments[count++] = position;
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call_site); ++i)
    arguments[count++] = LLVMGetOperand(call_site, i);
  insert_before(call_site);
  Value result =
      call_builtin(find_builtin(callee_of(call_site)), arguments, count);
  Type type = LLVMTypeOf(call_site);
  replace(call_site, type == void_type ? NULL : reinterpret(result, type));
  return result;
}

void lower_intrinsics(void) {
  FOR_EACH_FUNCTION (function) {
    while (LLVMGetFirstUse(function) && find_builtin(function))
      lower_call(LLVMGetUser(LLVMGetFirstUse(function)), NULL);
  }
}

// The builtins are built for any x86-64, but a kernel is for this processor.
static void forget_processor(Value function) {
  static const char *const keys[] = {"target-cpu", "target-features",
                                     "tune-cpu", "min-legal-vector-width"};
  for (size_t i = 0; i < COUNT_OF(keys); ++i)
    LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                     keys[i], strlen(keys[i]));
}

static bool has_many_waits(void) {
  unsigned count = 0;
  FOR_EACH_FUNCTION (function) {
    FOR_EACH_USE (use, function)
      count += starts_with(name_of(function), "wave_");
  }
  return count > MAX_INLINED_WAITS;
}

void link_builtins(void) {
  bool inlines_waits = !has_many_waits();
  for (Value function = LLVMGetFirstFunction(builtins); function;
       function = LLVMGetNextFunction(function)) {
    forget_processor(function);
    if (LLVMIsDeclaration(function))
      continue;
    // This linkage brings in only the functions that are used.
    if (LLVMGetLinkage(function) == LLVMExternalLinkage)
      LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
    if (!has_attribute(function, "noinline") &&
        (inlines_waits || !starts_with(name_of(function), "wave_")))
      force_inline(function);
  }
  // Called only by code that is generated later.
  static const char *const roots[] = {"cpu_run_loop",     "cpu_run_regions",
                                      "cpu_run_fiber",    "cpu_run_lanes",
                                      "cpu_suspend",      "cpu_item_index",
                                      "cpu_publish_item", "cpu_private_memory"};
  for (size_t i = 0; i < COUNT_OF(roots); ++i)
    LLVMSetLinkage(LLVMGetNamedFunction(builtins, roots[i]),
                   LLVMExternalLinkage);
  LLVMSetTarget(builtins, LLVMGetTarget(module));
  if (LLVMLinkModules2(module, builtins))
    fatal("cannot link the built-in functions");
}
