#include "request.h"

#include "library.h"
#include "target.h"

#include <stddef.h>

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

// The copies of a kernel, and the rounds of an unrolled loop, have equal ones.
static Value constant_accesses(Frame *frame, const HipsanAccessInfo *accesses) {
  Instrumenter *instrumenter = frame->instrumenter;
  Value content = LLVMConstStringInContext2(
      context_of(frame->function), (const char *)accesses,
      arrlenu(accesses) * sizeof *accesses, true);
  Value global = hmget(instrumenter->access_lists, content);
  if (!global) {
    global =
        LLVMAddGlobalInAddressSpace(instrumenter->module, LLVMTypeOf(content),
                                    "__hipsan_accesses", SPACE_GLOBAL);
    LLVMSetInitializer(global, content);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetAlignment(global, 8);
    hmput(instrumenter->access_lists, content, global);
  }
  return LLVMConstPtrToInt(global, int_type(global, 64));
}

Value build_request(Frame *frame, Builder builder, Request *request,
                    Value asked) {
  store_field(frame, builder, offsetof(HipsanRequest, device),
              frame->launch[LAUNCH_DEVICE]);
  store_field(frame, builder, offsetof(HipsanRequest, serial),
              frame->launch[LAUNCH_SERIAL]);
  store_field(frame, builder, offsetof(HipsanRequest, accesses),
              constant_accesses(frame, request->accesses));
  FOR_EACH(word, request->words)
    if (*word)
      store_field(frame, builder, word_offset(word - request->words), *word);
  arrfree(request->words);
  Value check =
      LLVMGetNamedFunction(frame->instrumenter->module, LIBRARY_CHECK);
  Value address = LLVMBuildPointerCast(builder, frame->request,
                                       LLVMTypeOf(LLVMGetParam(check, 0)), "");
  return build_call(builder, check, (Value[]){address, asked});
}

Value reload_word(Frame *frame, Builder builder, unsigned word) {
  Value field = request_field(frame, builder, word_offset(word));
  Value value = LLVMBuildLoad2(builder, int_type(field, 64), field, "");
  LLVMSetAlignment(value, 8);
  LLVMSetVolatile(value, true);
  return value;
}
