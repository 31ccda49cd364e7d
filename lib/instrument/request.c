#include "request.h"

#include "library.h"
#include "target.h"

#include <stddef.h>
#include <string.h>

unsigned add_word(Request *request, Value value) {
  FOR_EACH(word, request->words)
    if (*word == value)
      return word - request->words;
  arrput(request->words, value);
  return arrlen(request->words) - 1;
}

unsigned add_bounds(Request *request, Bounds bounds) {
  for (ptrdiff_t i = 0; i + 1 < arrlen(request->words); ++i)
    if (request->words[i] == bounds.base &&
        request->words[i + 1] == bounds.extent)
      return i;
  arrput(request->words, bounds.base);
  arrput(request->words, bounds.extent);
  return arrlen(request->words) - 2;
}

// All of a function's requests share one variable, as large as the largest.
static Value request_field(Frame *frame, Builder builder, size_t offset) {
  uint64_t words = offset / sizeof(uint64_t) + 1;
  Value count = int_constant(frame->function, 32, words);
  if (!frame->request) {
    Builder early = builder_before(first_instruction(frame->function));
    frame->request =
        LLVMBuildArrayAlloca(early, int_type(count, 64), count, "");
    LLVMDisposeBuilder(early);
  } else if (LLVMConstIntGetZExtValue(LLVMGetOperand(frame->request, 0)) <
             words) {
    LLVMSetOperand(frame->request, 0, count);
  }
  Value index = int_constant(count, 32, offset);
  return LLVMBuildInBoundsGEP2(builder, int_type(index, 8), frame->request,
                               &index, 1, "");
}

static void store_field(Frame *frame, Builder builder, size_t offset,
                        Value value) {
  LLVMSetAlignment(
      LLVMBuildStore(builder, value, request_field(frame, builder, offset)), 8);
}

static size_t word_offset(size_t word) {
  return sizeof(HipsanRequest) + word * sizeof(uint64_t);
}

unsigned store_word(Frame *frame, Builder builder, Request *request,
                    Value value) {
  store_field(frame, builder, word_offset(arrlenu(request->words)), value);
  arrput(request->words, NULL);
  return arrlen(request->words) - 1;
}

static Value as_constant_bytes(Value context,
                               const HipsanAccessInfo *accesses) {
  return LLVMConstStringInContext2(context_of(context), (const char *)accesses,
                                   arrlenu(accesses) * sizeof *accesses, true);
}

// The copies of a kernel, and the rounds of an unrolled loop, have equal lists.
static Value first_access(Instrumenter *instrumenter, Value context,
                          const HipsanAccessInfo *accesses) {
  Value content = as_constant_bytes(context, accesses),
        first = hmget(instrumenter->access_lists, content);
  if (!first) {
    first = int_constant(context, 32, arrlenu(instrumenter->accesses));
    hmput(instrumenter->access_lists, content, first);
    FOR_EACH(access, accesses)
      arrput(instrumenter->accesses, *access);
  }
  return first;
}

void emit_accesses(Instrumenter *instrumenter) {
  Value declared = LLVMGetNamedGlobal(instrumenter->module, LIBRARY_ACCESSES);
  if (declared) {
    Value content = as_constant_bytes(declared, instrumenter->accesses);
    Value global = LLVMAddGlobalInAddressSpace(
        instrumenter->module, LLVMTypeOf(content), "", SPACE_GLOBAL);
    LLVMSetInitializer(global, content);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMInternalLinkage);
    LLVMSetAlignment(global, 8);
    LLVMReplaceAllUsesWith(declared, global);
    LLVMDeleteGlobal(declared);
    LLVMSetValueName2(global, LIBRARY_ACCESSES, strlen(LIBRARY_ACCESSES));
  }
  arrfree(instrumenter->accesses);
  hmfree(instrumenter->access_lists);
}

static void store_launch(Frame *frame, Builder builder) {
  store_field(frame, builder, offsetof(HipsanRequest, device),
              frame->launch[LAUNCH_DEVICE]);
  store_field(frame, builder, offsetof(HipsanRequest, serial),
              frame->launch[LAUNCH_SERIAL]);
}

void store_launch_early(Frame *frame) {
  Builder builder = builder_before(frame->prologue_end);
  store_launch(frame, builder);
  LLVMDisposeBuilder(builder);
  frame->request_has_launch = true;
}

Value build_request(Frame *frame, Builder builder, Request *request,
                    Value asked) {
  if (!frame->request_has_launch)
    store_launch(frame, builder);
  FOR_EACH(word, request->words)
    if (*word)
      store_field(frame, builder, word_offset(word - request->words), *word);
  arrfree(request->words);
  Value check =
      LLVMGetNamedFunction(frame->instrumenter->module, LIBRARY_CHECK);
  Value address = LLVMBuildPointerCast(builder, frame->request,
                                       LLVMTypeOf(LLVMGetParam(check, 0)), "");
  return build_call(
      builder, check,
      (Value[]){address,
                first_access(frame->instrumenter, asked, request->accesses),
                asked});
}

Value reload_word(Frame *frame, Builder builder, unsigned word) {
  Value field = request_field(frame, builder, word_offset(word));
  Value value = LLVMBuildLoad2(builder, int_type(field, 64), field, "");
  LLVMSetAlignment(value, 8);
  LLVMSetVolatile(value, true);
  return value;
}
