// Inline assembly. CUB and CUDA's half types do plain loads, stores and atomics
// in PTX, so those are understood; any other access is told to the user.
#include "access.h"
#include "target.h"

#include <ctype.h>
#include <string.h>

static bool touches_memory(Value call, const char *text) {
  if (is_nvptx(module_of(call)))
    return strchr(text, '[');
  static const char *const mnemonics[] = {"_load", "_store", "_atomic",
                                          "ds_read", "ds_write"};
  for (size_t i = 0; i < COUNT_OF(mnemonics); ++i)
    if (strstr(text, mnemonics[i]))
      return true;
  return false;
}

// The bytes that the suffixes of a mnemonic such as ld.global.v2.f32 give.
static uint64_t mnemonic_bytes(const char *mnemonic) {
  uint64_t lanes = 1, bits = 0;
  for (const char *at = mnemonic; *at && !isspace(*at); ++at) {
    if (*at != '.' || !at[1])
      continue;
    const char *digits = at + (starts_with(at, ".bf") ? 3 : 2);
    char *end;
    uint64_t number = isdigit(*digits) ? strtoul(digits, &end, 10) : 0;
    if (number && at[1] == 'v')
      lanes = number;
    else if (number && strchr("bsuf", at[1]))
      bits = starts_with(end, "x2") ? 2 * number : number;
  }
  return lanes * bits / 8;
}

// Outputs are numbered first in the text, but are not operands of the call.
static unsigned output_count(Value call) {
  Type type = LLVMTypeOf(call);
  if (LLVMGetTypeKind(type) == LLVMStructTypeKind)
    return LLVMCountStructElementTypes(type);
  return LLVMGetTypeKind(type) != LLVMVoidTypeKind;
}

// Reads "$N" at `*text`, and advances past it.
static Value parse_operand(Value call, const char **text) {
  *text += strspn(*text, " \t,");
  if (**text != '$' || !isdigit((*text)[1]))
    return NULL;
  char *end;
  unsigned long index = strtoul(*text + 1, &end, 10) - output_count(call);
  *text = end + strspn(end, " \t");
  return index < LLVMGetNumArgOperands(call) ? LLVMGetOperand(call, index)
                                             : NULL;
}

static bool parse_statement(Value call, const char *text, MemoryOp *op) {
  const char *at = strchr(text, '[');
  // A predicate or a branch may keep the access from happening.
  if (!at || strchr(at + 1, '[') || strchr(text, '@') || strstr(text, "bra"))
    return false;
  const char *mnemonic = text;
  for (const char *c = text; c < at; ++c)
    if (*c == ';')
      mnemonic = c + 1;
  mnemonic += strspn(mnemonic, " \t\n{");

  Access access = {.bytes = mnemonic_bytes(mnemonic)};
  if (starts_with(mnemonic, "ld.") || starts_with(mnemonic, "ldu."))
    access.kind = HIPSAN_ACCESS_READ;
  else if (starts_with(mnemonic, "st."))
    access.kind = HIPSAN_ACCESS_WRITE;
  else if (starts_with(mnemonic, "atom.") || starts_with(mnemonic, "red."))
    access.kind = HIPSAN_ACCESS_ATOMIC;
  else
    return false;

  ++at;
  access.pointer = parse_operand(call, &at);
  if (access.pointer && opcode_of(access.pointer) == LLVMPtrToInt)
    access.pointer = LLVMGetOperand(access.pointer, 0);
  if (*at == '+') {
    char *end;
    access.displacement = strtol(at + 1, &end, 0);
    at = end;
  }
  if (!access.pointer || !is_pointer(access.pointer) || *at++ != ']' ||
      !access.bytes || access.bytes & (access.bytes - 1))
    return false;
  access.alignment = access.bytes < 16 ? access.bytes : 16;
  Value expected = strstr(mnemonic, ".cas.") ? parse_operand(call, &at) : NULL;
  if (expected && LLVMTypeOf(expected) == LLVMTypeOf(call))
    op->expected = expected;
  op->accesses[op->count++] = access;
  return true;
}

OpClass classify_assembly(Value call, MemoryOp *op) {
  const char *text = assembly_text(call);
  if (!touches_memory(call, text))
    return OP_HARMLESS;
  return is_nvptx(module_of(call)) && parse_statement(call, text, op)
             ? OP_CHECKABLE
             : OP_UNCHECKABLE;
}
