// The inline assembly that ROCm's own headers use: none of it computes
// anything.
#include "cpu/compiler/compiler.h"

#include <regex.h>

// What may surround an instruction: comments, and waits, which are implied.
#define FILLER "([[:space:]]|;[^\n]*|s_(nop|waitcnt|wait_[a-z]+)[^\n]*)*"
#define CACHE_POLICY                                                           \
  "( +(off|glc|slc|dlc|sc0|sc1|nt|th:[A-Z_]+|scope:[A-Z_]+))*"
#define ACCESS                                                                 \
  "^(flat|global|ds)_(load|read|store|write)_([a-z0-9]+) \\$0, \\$1"

static bool matches(const char *pattern, const char *text,
                    regmatch_t groups[4]) {
  regex_t expression;
  regcomp(&expression, pattern, REG_EXTENDED);
  bool found = !regexec(&expression, text, 4, groups, 0);
  regfree(&expression);
  return found;
}

// The width of a suffix such as dwordx2 or u16, or 0.
static unsigned access_bits(const char *suffix) {
  static const struct {
    const char *name;
    unsigned bits;
  } widths[] = {{"byte ", 8},
                {"short ", 16},
                {"dword ", 32},
                {"dwordx2 ", 64},
                {"dwordx4 ", 128}};
  for (size_t i = 0; i < COUNT_OF(widths); ++i)
    if (starts_with(suffix, widths[i].name) ||
        starts_with(suffix + 1, widths[i].name))
      return widths[i].bits;
  unsigned long bits = strtoul(suffix + 1, NULL, 10);
  return bits >= 8 && bits <= 128 && !(bits & (bits - 1)) ? bits : 0;
}

// rocPRIM uses these as atomic accesses, up to 128 bits wide.
static bool replace_access(Value call_site, const char *suffix) {
  unsigned bits = access_bits(suffix);
  Type result = LLVMTypeOf(call_site);
  if (!bits)
    return false;
  insert_before(call_site);
  Type type = LLVMIntTypeInContext(context, bits);
  Value address = LLVMGetOperand(call_site, 0);
  if (LLVMGetTypeKind(LLVMTypeOf(address)) != LLVMPointerTypeKind)
    return false;
  Value access =
      result == void_type
          ? LLVMBuildStore(builder,
                           reinterpret(LLVMGetOperand(call_site, 1), type),
                           address)
          : LLVMBuildLoad2(builder, type, address, "");
  LLVMSetOrdering(access, LLVMAtomicOrderingMonotonic);
  LLVMSetAlignment(access, bits / 8);
  bool is_signed =
      bits < 32 && result != void_type && (*suffix == 's' || *suffix == 'i');
  if (is_signed)
    access = LLVMBuildSExt(builder, access, i32_type, "");
  replace(call_site, result == void_type ? NULL : reinterpret(access, result));
  return true;
}

void replace_assembly(Value call_site) {
  size_t length;
  const char *start =
      LLVMGetInlineAsmAsmString(LLVMGetCalledValue(call_site), &length);
  char *text = format("%.*s", (int)length, start);
  Type type = LLVMTypeOf(call_site);
  Value input =
      LLVMGetNumArgOperands(call_site) ? LLVMGetOperand(call_site, 0) : NULL;
  regmatch_t groups[4];
  // With no instruction, it only hides a value from the optimizer.
  if (matches("^" FILLER "$", text, groups) &&
      (type == void_type || (input && LLVMTypeOf(input) == type)))
    replace(call_site, input);
  else if (!matches(ACCESS CACHE_POLICY FILLER "$", text, groups) ||
           !replace_access(call_site, text + groups[3].rm_so))
    replace_with_fault(
        call_site, format("reached unsupported inline assembly \"%s\"", text));
}
