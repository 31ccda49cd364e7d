#include "cold_path.h"

#include "library.h"
#include "target.h"

#include <stddef.h>

// All of a function's batches share one request, as large as the largest needs.
static void reserve_request(Frame *frame, size_t anchors) {
  uint64_t words = (sizeof(HipsanRequest) + anchors * sizeof(HipsanAnchor)) /
                   sizeof(uint64_t);
  Value count = int_constant(frame->function, 32, words);
  if (!frame->request) {
    Builder builder = builder_before(first_instruction(frame->function));
    frame->request =
        LLVMBuildArrayAlloca(builder, int_type(count, 64), count, "");
    LLVMDisposeBuilder(builder);
  } else if (LLVMConstIntGetZExtValue(LLVMGetOperand(frame->request, 0)) <
             words) {
    LLVMSetOperand(frame->request, 0, count);
  }
}

static Value request_field(Frame *frame, Builder builder, size_t offset) {
  Value index = int_constant(frame->request, 32, offset);
  return LLVMBuildInBoundsGEP2(builder, int_type(index, 8), frame->request,
                               &index, 1, "");
}

static void store_field(Frame *frame, Builder builder, size_t offset,
                        Value value) {
  LLVMSetAlignment(
      LLVMBuildStore(builder, value, request_field(frame, builder, offset)), 8);
}

static size_t anchor_offset(size_t anchor) {
  return sizeof(HipsanRequest) + anchor * sizeof(HipsanAnchor);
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

Value build_cold_call(Frame *frame, Builder builder, const ColdAnchor *anchors,
                      HipsanAccessInfo *accesses) {
  arrlast(accesses).shape |= HIPSAN_SHAPE_LAST;
  reserve_request(frame, arrlenu(anchors));
  store_field(frame, builder, offsetof(HipsanRequest, device),
              frame->launch[LAUNCH_DEVICE]);
  store_field(frame, builder, offsetof(HipsanRequest, serial),
              frame->launch[LAUNCH_SERIAL]);
  store_field(frame, builder, offsetof(HipsanRequest, accesses),
              constant_accesses(frame, accesses));
  FOR_EACH(anchor, anchors) {
    size_t start = anchor_offset(anchor - anchors);
    store_field(frame, builder, start + offsetof(HipsanAnchor, address),
                anchor->address);
    store_field(frame, builder, start + offsetof(HipsanAnchor, bounds.base),
                anchor->bounds.base);
    store_field(frame, builder, start + offsetof(HipsanAnchor, bounds.extent),
                anchor->bounds.extent);
    if (anchor->length)
      store_field(frame, builder, start + offsetof(HipsanAnchor, length),
                  anchor->length);
  }
  Value check =
      LLVMGetNamedFunction(frame->instrumenter->module, LIBRARY_CHECK);
  Value request = LLVMBuildPointerCast(builder, frame->request,
                                       LLVMTypeOf(LLVMGetParam(check, 0)), "");
  return build_call(builder, check, &request);
}

Value reload_anchor(Frame *frame, Builder builder, unsigned anchor) {
  Value field = request_field(
      frame, builder, anchor_offset(anchor) + offsetof(HipsanAnchor, address));
  Value address = LLVMBuildLoad2(builder, int_type(field, 64), field, "");
  LLVMSetAlignment(address, 8);
  LLVMSetVolatile(address, true);
  return address;
}
