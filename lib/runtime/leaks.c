#include "runtime/leaks.h"
#include "runtime/objects.h"

#include <stdlib.h>

static bool is_leaked(const Object *object) {
  return object_is_live(object) && !object->is_adopted && !object->name &&
         !object->is_graph_owned &&
         (object->memory == MEMORY_DEVICE || object->memory == MEMORY_MANAGED ||
          object->memory == MEMORY_PINNED);
}

static Map group_by_stack(void) {
  Map leaks = {0};
  HOLD(&state_mutex);
  FOR_EACH_OBJECT (object, LAYER_ALLOCATIONS, 0, UINT64_MAX) {
    if (!is_leaked(object))
      continue;
    Finding *leak = map_get(&leaks, object->allocation_stack);
    if (!leak) {
      map_put(&leaks, object->allocation_stack, leak = NEW(Finding, 1));
      *leak = (Finding){.kind = FINDING_LEAK,
                        .address = object->base,
                        .device = object->device,
                        .object = object_describe(object)};
    }
    ++leak->count;
    leak->bytes += object->bytes;
  }
  return leaks;
}

void leaks_report(void) {
  Map leaks = group_by_stack();
  MAP_FOR_EACH (Finding, leak, &leaks) {
    report_finding(leak);
    free(leak);
  }
  map_clear(&leaks);
}
