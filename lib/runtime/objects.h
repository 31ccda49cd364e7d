// Which object lies where. Everything here needs the state mutex.
#ifndef HIPSAN_RUNTIME_OBJECTS_H
#define HIPSAN_RUNTIME_OBJECTS_H

#include "runtime/runtime.h"

#include <sys/queue.h>

// Objects of one layer never overlap, and hide those of the layers after it.
typedef enum {
  LAYER_PIECES,
  LAYER_POOLS,
  LAYER_ALLOCATIONS,
  LAYER_COUNT
} Layer;

typedef enum {
  OBJECT_LIVE,
  OBJECT_HELD,    // freed by the program, but not given back to the vendor
  OBJECT_RELEASED // remembered until something else takes its place
} ObjectState;

typedef struct Object Object;

typedef struct {
  TAILQ_HEAD(, Object) objects; // oldest first
  uint64_t count, bytes;
  uint64_t device_bytes; // those that are not the host's
} ObjectQueue;

struct Object {
  uint64_t base, bytes, redzone;
  uint64_t first, end;        // the part that no newer object has replaced
  uint64_t born_at, freed_at; // as in HipsanShadowObject
  uint64_t alone_at;    // a version at which no live object ended at `first`
  uint64_t free_ticket; // tells one call's free from another's
  MemoryKind memory;
  ObjectState state;
  int device;
  StackId allocation_stack, free_stack;
  bool is_adopted; // known from asking the vendor, so its free may go unseen
  bool is_stream_ordered;
  bool is_graph_owned;
  bool is_ordinary; // device memory with no flags, pool or exported handle
  bool was_reset;   // freed by a device reset
  bool is_poisoned; // for host ASan
  const char *name, *file; // of a variable
  uint32_t line;
  uint32_t extra_opens; // of an imported block
  const void *owner;    // a variable's module, or a stream-ordered block's pool

  uint64_t *shadow_records; // one for each device, or NULL
  ObjectQueue *queue;
  TAILQ_ENTRY(Object) link;
};

// Grows with every change to any object.
extern uint64_t objects_version;
// Every object there has been lies between these. They need no lock.
extern _Atomic uint64_t objects_lowest, objects_highest;

// Adds a live copy of `description`, in the place of whatever it overlaps.
Object *object_add(const Object *description);
// Widens `description` over the live objects that it overlaps. Returns false if
// one of them is of another kind.
bool object_join_overlaps(Object *description);
void object_remove(Object *object);
// Removes the range from the layer; parts outside it stay.
void objects_erase(Layer layer, uint64_t first, uint64_t end);
void object_changed(Object *object);
// Launches from the next one on find the object freed.
void object_mark_freed(Object *object, StackId stack);
// For a freed object that hipsan does not hold. It is forgotten in time.
void object_release(Object *object);

uint64_t objects_count(void);
// These count the redzone as part of the object.
Object *object_in_layer(Layer layer, uint64_t address);
Object *object_at(uint64_t address);
// The first object that ends after `address`.
Object *object_from(Layer layer, uint64_t address);

// The body may remove the object.
#define FOR_EACH_OBJECT(object, layer, first_address, end_address)             \
  for (uint64_t next_ = (first_address), once_ = 1; once_; once_ = 0)          \
    for (Object * object; (object = object_from(layer, next_)) &&              \
                          object->first < (end_address) &&                     \
                          (next_ = object->end);)

static inline bool object_is_live(const Object *object) {
  return object && object->state == OBJECT_LIVE;
}
static inline uint64_t object_end(const Object *object) {
  return object->base + object->bytes;
}
static inline bool object_is_variable(const Object *object) {
  return object->memory == MEMORY_GLOBAL_VARIABLE ||
         object->memory == MEMORY_CONSTANT_VARIABLE;
}
static inline bool object_is_host_visible(const Object *object) {
  return object->memory == MEMORY_PINNED || object->memory == MEMORY_MANAGED ||
         object->memory == MEMORY_REGISTERED;
}
// Whether every pointer into the object is firm, not just its base.
bool object_is_firm(const Object *object);
FindingObject object_describe(const Object *object);

void queue_push(ObjectQueue *queue, Object *object);
void queue_leave(Object *object);

#endif
