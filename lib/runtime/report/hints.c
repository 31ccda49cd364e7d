// One line on the likely cause of a finding, where its numbers suggest one.
#include "runtime/report/describe.h"
#include "runtime/report/flags.h"

#include <inttypes.h>

static uint64_t volume(const uint32_t size[3]) {
  return (uint64_t)size[0] * size[1] * size[2];
}

static bool is_allocation(const FindingObject *object) {
  return object->memory >= MEMORY_DEVICE && object->memory <= MEMORY_IMPORTED;
}

static json_t *explain_index_wrap(const Finding *finding) {
  const int64_t wrap = INT64_C(1) << 32, slightly = 1 << 20;
  int64_t offset = (int64_t)(finding->address - finding->object.base);
  // The wrapped value may have counted elements or bytes.
  const int64_t indices[] = {offset / (int64_t)finding->bytes, offset};
  for (int i = 0; i < 2; i++) {
    if (indices[i] >= wrap - slightly && indices[i] < wrap)
      return json_sprintf("offset %" PRId64 " is %" PRId64
                          " wrapped around in 32-bit unsigned arithmetic",
                          indices[i], indices[i] - wrap);
    if (indices[i] >= -wrap / 2 && indices[i] <= -wrap / 4)
      return json_sprintf("offset %" PRId64 " may be %" PRId64
                          " wrapped around in a 32-bit int; use a 64-bit index",
                          indices[i], indices[i] + wrap);
  }
  return NULL;
}

static json_t *explain_size_in_elements(uint64_t size, uint64_t element) {
  return json_sprintf("the size, %" PRIu64 ", may have been given in elements; "
                      "that many of %" PRIu64 " bytes need %" PRIu64,
                      size, element, size * element);
}

// A launch has about one thread for each element, so one thread for each byte
// gives the mistake away.
static bool has_thread_for_each_byte(const Finding *finding) {
  uint64_t size = finding->object.bytes, block = volume(finding->block_size);
  if (finding->object.memory == MEMORY_DYNAMIC_SHARED)
    return size == block;
  uint64_t threads = block * volume(finding->grid_size);
  return is_allocation(&finding->object) && size <= threads &&
         size + block > threads && size * finding->bytes >= threads &&
         finding->count >= size / 2;
}

static json_t *explain_kernel_overflow(const Finding *finding) {
  uint64_t size = finding->object.bytes, width = finding->bytes;
  int64_t offset = (int64_t)(finding->address - finding->object.base);
  if (finding->object.memory == MEMORY_DYNAMIC_SHARED && !size)
    return json_string("the launch asks for no dynamic shared memory; its size "
                       "in bytes is the third launch parameter");
  if (finding->object.memory == MEMORY_NONE ||
      finding->object.memory == MEMORY_POOL || !width || width > 16)
    return NULL;
  json_t *wrap = explain_index_wrap(finding);
  if (wrap)
    return wrap;
  if (width > 1 && offset >= 0 && has_thread_for_each_byte(finding))
    return explain_size_in_elements(size, width);
  if (offset >= 0 && (uint64_t)offset < size && size % width)
    return json_sprintf("the size is not a multiple of %" PRIu64
                        ", so the last %" PRIu64
                        " bytes need narrower accesses",
                        width, size % width);
  if (is_allocation(&finding->object) && is_allocation(&finding->neighbor) &&
      !finding->neighbor.freed && flags.strict_bounds != STRICT_NONE)
    return json_string("if the pointer was shifted out of its own allocation "
                       "on purpose, set strict_bounds=none");
  if (size % width || offset % (int64_t)width)
    return NULL;
  return json_sprintf("in elements of %" PRIu64
                      " byte%s, this is index %" PRId64 " of %" PRIu64,
                      width, width == 1 ? "" : "s", offset / (int64_t)width,
                      size / width);
}

static json_t *explain_call_overflow(const Finding *finding) {
  uint64_t size = finding->object.bytes;
  if ((int64_t)finding->bytes < 0)
    return json_string("the size is negative");
  if (finding->address == finding->object.base)
    for (uint64_t element = 4; element <= 16; element *= 2)
      if (finding->bytes == size * element)
        return explain_size_in_elements(size, element);
  return NULL;
}

static json_t *explain(const Finding *finding) {
  switch (finding->kind) {
  case FINDING_OUT_OF_BOUNDS:
    return finding->kernel ? explain_kernel_overflow(finding)
                           : explain_call_overflow(finding);
  case FINDING_WIDENED_ATOMIC:
    return json_sprintf(
        "this %" PRIu64 "-bit atomic is carried out on the aligned 32-bit word "
        "around it, which leaves the object; pad the object to a multiple of 4 "
        "bytes, or set detect_widened_atomics=0",
        finding->bytes * 8);
  case FINDING_WILD_POINTER:
    return finding->detail ? NULL
                           : json_string("the pointer may be uninitialized, or "
                                         "point to pageable host memory");
  default:
    return NULL;
  }
}

void describe_cause(json_t *record, const Finding *finding) {
  json_object_set_new(record, "hint", explain(finding));
}
