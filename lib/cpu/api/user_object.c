// Reference-counted objects that graphs keep alive.
#include "cpu/api/graph.h"

typedef struct hipUserObject {
  HandleKind kind;
  hipHostNodeParams destructor;
  uint64_t references;
} UserObject;

hipError_t hipUserObjectCreate(hipUserObject_t *object, void *data,
                               hipHostFn_t destroy, unsigned references,
                               unsigned flags) {
  API_CALL;
  VALID(object && destroy && references &&
        flags == hipUserObjectNoDestructorSync);
  *object = add_handle(allocate(sizeof(UserObject)), HANDLE_USER_OBJECT);
  (*object)->destructor = (hipHostNodeParams){destroy, data};
  (*object)->references = references;
  return hipSuccess;
}

hipError_t hipUserObjectRetain(hipUserObject_t object, unsigned count) {
  API_CALL;
  VALID(is_handle(object, HANDLE_USER_OBJECT) && count);
  object->references += count;
  return hipSuccess;
}

hipError_t hipUserObjectRelease(hipUserObject_t object, unsigned count) {
  API_CALL;
  VALID(is_handle(object, HANDLE_USER_OBJECT) && count &&
        count <= object->references);
  if ((object->references -= count))
    return hipSuccess;
  remove_handle(object);
  object->destructor.fn(object->destructor.userData);
  free(object);
  return hipSuccess;
}

hipError_t hipGraphRetainUserObject(hipGraph_t graph, hipUserObject_t object,
                                    unsigned count, unsigned flags) {
  API_CALL;
  VALID(is_handle(graph, HANDLE_GRAPH) && flags <= hipGraphUserObjectMove);
  TRY(hipUserObjectRetain(object, count));
  for (unsigned i = 0; i < count; ++i)
    PUSH(graph->user_objects, object);
  return flags ? hipUserObjectRelease(object, count) : hipSuccess;
}

hipError_t hipGraphReleaseUserObject(hipGraph_t graph, hipUserObject_t object,
                                     unsigned count) {
  API_CALL;
  VALID(is_handle(graph, HANDLE_GRAPH) && object && count);
  for (size_t i = graph->user_objects.count; count && i--;) {
    if (graph->user_objects.items[i] != object)
      continue;
    graph->user_objects.items[i] =
        graph->user_objects.items[--graph->user_objects.count];
    TRY(hipUserObjectRelease(object, 1));
    --count;
  }
  return hipSuccess;
}
