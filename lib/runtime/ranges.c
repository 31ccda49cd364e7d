#include "runtime/ranges.h"
#include "runtime/bounds.h"
#include "runtime/errors.h"
#include "runtime/modules.h"
#include "runtime/poison.h"

#include <string.h>

typedef enum { RANGE_FINE, RANGE_FAULTY, RANGE_IN_DOUBT } RangeVerdict;

static bool contains(const Object *object, Range range) {
  uint64_t offset = range.address - object->base;
  return offset <= object->bytes && range.bytes <= object->bytes - offset;
}

// Allocators clear, save and restore their pools whole.
static bool covers_pool(Range range) {
  const Object *pool = object_in_layer(LAYER_POOLS, range.address);
  return pool && pool->first == range.address &&
         range.bytes >= pool->end - pool->first;
}

static RangeVerdict judge(Side side, uint64_t pointer, Range range,
                          Finding *finding) {
  HOLD(&state_mutex);
  const Object *object = covers_pool(range)
                             ? object_in_layer(LAYER_ALLOCATIONS, pointer)
                             : object_at(pointer);
  // A null pointer is left to the vendor, whose error programs test for.
  if (!object) {
    *finding = (Finding){.kind = FINDING_WILD_POINTER};
    return side == SIDE_DEVICE && pointer >= HIPSAN_NULL_PAGE_BYTES
               ? RANGE_IN_DOUBT
               : RANGE_FINE;
  }
  // Host memory goes on past a registration, and a graph's block is live in
  // the graph, whatever the last replay did.
  if (object->memory == MEMORY_REGISTERED ||
      (object->is_graph_owned &&
       (object->born_at || !object_is_live(object) || side == SIDE_ANY)) ||
      (object_is_live(object) && contains(object, range)))
    return RANGE_FINE;
  bool is_in_doubt = needs_adoption(object, pointer);
  // A block that went back to the vendor may be ordinary host memory by now.
  if (object->state == OBJECT_RELEASED && object->memory != MEMORY_POOL_PIECE &&
      side == SIDE_ANY)
    return RANGE_FINE;
  finding->kind =
      object_is_live(object) ? FINDING_OUT_OF_BOUNDS : FINDING_USE_AFTER_FREE;
  finding->object = object_describe(object);
  return is_in_doubt ? RANGE_IN_DOUBT : RANGE_FAULTY;
}

static bool is_faulty(Side side, uint64_t pointer, Range range,
                      Finding *finding) {
  RangeVerdict verdict = judge(side, pointer, range, finding);
  if (verdict != RANGE_IN_DOUBT)
    return verdict == RANGE_FAULTY;
  bool is_known = adopt(pointer);
  if (judge(side, pointer, range, finding) == RANGE_FINE)
    return false;
  // HIP accepts host memory where the call says device.
  char byte;
  return finding->kind != FINDING_WILD_POINTER ||
         (!is_known && read_any_address(&byte, pointer, 1) == READ_FAULTED);
}

// The vendor may copy by DMA, where host ASan would see nothing.
static bool is_faulty_on_host(uint64_t pointer, Range range, Finding *finding) {
  static _Thread_local char name[64];
  if (!__asan_region_is_poisoned || range.bytes > HIPSAN_SIZE_MASK)
    return false;
  uint64_t bad =
      address_of(__asan_region_is_poisoned((void *)range.address, range.bytes));
  if (!bad)
    return false;
  void *base = NULL;
  size_t bytes = 0;
  const char *kind =
      __asan_locate_address((void *)pointer, name, sizeof name, &base, &bytes);
  bool is_heap = !strcmp(kind, "heap"),
       is_freed = bad - address_of(base) < bytes;
  // Poison inside a variable, or in no object at all, may have other meanings.
  if (!bytes || (is_freed && (!is_heap || bad != range.address)))
    return false;
  finding->kind = is_freed ? FINDING_USE_AFTER_FREE : FINDING_OUT_OF_BOUNDS;
  finding->object = (FindingObject){.memory = MEMORY_HOST,
                                    .base = address_of(base),
                                    .bytes = bytes,
                                    .name = name,
                                    .freed = is_freed};
  return true;
}

static void report(const char *api, HipsanAccess access, Range range,
                   Finding *finding) {
  finding->api = api;
  finding->access = access;
  finding->address = range.address;
  finding->bytes = range.bytes;
  finding->stack = stack_capture();
  errors_report_call(finding);
}

void check_range(const char *api, HipsanAccess access, Side side,
                 uint64_t pointer, Range range) {
  Finding finding = {0};
  if (range.bytes &&
      (is_faulty(side, pointer, range, &finding) ||
       (side == SIDE_ANY && is_faulty_on_host(pointer, range, &finding))))
    report(api, access, range, &finding);
}

void check_still_live(const char *api, HipsanAccess access, Range range) {
  Finding finding = {0};
  if (range.bytes && is_faulty(SIDE_ANY, range.address, range, &finding) &&
      finding.kind == FINDING_USE_AFTER_FREE &&
      finding.object.memory != MEMORY_POOL_PIECE)
    report(api, access, range, &finding);
}

void check_variable_range(const char *api, HipsanAccess access,
                          const void *stub, uint64_t offset, uint64_t bytes) {
  Finding finding = {.kind = FINDING_OUT_OF_BOUNDS};
  if (!bytes || !modules_describe_variable(stub, &finding.object) ||
      saturating_add(offset, bytes) <= finding.object.bytes)
    return;
  PlatformScope scope = platform_enter(platform_current_device());
  finding.object.base = platform_variable_address(stub);
  platform_leave(scope);
  report(api, access, (Range){finding.object.base + offset, bytes}, &finding);
}
