#include "runtime/objects.h"
#include "runtime/guesses.h"
#include "runtime/poison.h"
#include "runtime/shadow.h"

#include <stdlib.h>

enum { RELEASED_OBJECTS_KEPT = 16384, RECENT_BLOCK_BITS = 10 };

uint64_t objects_version = 1;
_Atomic uint64_t objects_lowest = UINT64_MAX, objects_highest;

static Map layers[LAYER_COUNT];
// Most pointers are the bases of blocks that were looked up before.
static Object *recent_blocks[1 << RECENT_BLOCK_BITS];
static ObjectQueue released;
static uint64_t count;

static Layer layer_of(const Object *object) {
  return object->memory == MEMORY_POOL_PIECE ? LAYER_PIECES
         : object->memory == MEMORY_POOL     ? LAYER_POOLS
                                             : LAYER_ALLOCATIONS;
}

static Object **recent_block(uint64_t first) {
  return &recent_blocks[first * UINT64_C(0x9e3779b97f4a7c15) >>
                        (64 - RECENT_BLOCK_BITS)];
}

static uint64_t device_bytes(const Object *object) {
  return object->memory == MEMORY_DEVICE ? object->bytes + object->redzone : 0;
}

void queue_push(ObjectQueue *queue, Object *object) {
  queue_leave(object);
  if (!queue->count++)
    TAILQ_INIT(&queue->objects);
  TAILQ_INSERT_TAIL(&queue->objects, object, link);
  queue->bytes += object->bytes + object->redzone;
  queue->device_bytes += device_bytes(object);
  object->queue = queue;
}

void queue_leave(Object *object) {
  ObjectQueue *queue = object->queue;
  if (!queue)
    return;
  TAILQ_REMOVE(&queue->objects, object, link);
  --queue->count;
  queue->bytes -= object->bytes + object->redzone;
  queue->device_bytes -= device_bytes(object);
  object->queue = NULL;
}

void object_changed(Object *object) {
  ++objects_version;
  shadows_invalidate(object->first, object->end);
}

static Object *insert(const Object *model, uint64_t first, uint64_t end) {
  Object *object = duplicate(model, sizeof *model);
  object->first = first;
  object->end = end;
  object->shadow_records = NULL;
  object->queue = NULL;
  map_put(&layers[layer_of(object)], first, object);
  ++count;
  if (first < objects_lowest)
    objects_lowest = first;
  if (end > objects_highest)
    objects_highest = end;
  object_changed(object);
  return object;
}

void object_remove(Object *object) {
  map_remove(&layers[layer_of(object)], object->first);
  --count;
  if (*recent_block(object->first) == object)
    *recent_block(object->first) = NULL;
  queue_leave(object);
  object_changed(object);
  shadows_drop_records(object);
  free(object);
}

// Launches in flight may still use what is left of a replaced object.
static void keep_remainder(const Object *replaced, uint64_t first,
                           uint64_t end) {
  if (first >= end || replaced->is_adopted)
    return;
  Object *remainder = insert(replaced, first, end);
  if (replaced->memory == MEMORY_POOL || replaced->is_graph_owned)
    return;
  if (object_is_live(remainder))
    object_mark_freed(remainder, 0);
  remainder->state = OBJECT_RELEASED;
  queue_push(&released, remainder);
}

// Returns whether an earlier launch may be using what was there.
static bool erase(Layer layer, uint64_t first, uint64_t end) {
  bool was_in_use = false;
  FOR_EACH_OBJECT (object, layer, first, end) {
    Object replaced = *object;
    was_in_use |= replaced.freed_at != 0;
    object_remove(object);
    keep_remainder(&replaced, replaced.first, first);
    keep_remainder(&replaced, end, replaced.end);
  }
  return was_in_use;
}

void objects_erase(Layer layer, uint64_t first, uint64_t end) {
  erase(layer, first, end);
}

// Allocators tend to hand out the same block again, which needs no change to
// the map.
static void overwrite(Object *object, const Object *model) {
  uint64_t first = object->first, end = object->end;
  queue_leave(object);
  shadows_drop_records(object);
  *object = *model;
  object->first = first;
  object->end = end;
  object->shadow_records = NULL;
  object->queue = NULL;
  object_changed(object);
}

static void forget_old_objects(void) {
  while (released.count > RELEASED_OBJECTS_KEPT)
    object_remove(TAILQ_FIRST(&released.objects));
}

Object *object_add(const Object *description) {
  forget_old_objects();
  uint64_t end = object_end(description) + description->redzone;
  Object *object = object_in_layer(layer_of(description), description->base);
  bool replaces;
  if (object && object->first == description->base && object->end == end) {
    replaces = object->freed_at != 0;
    overwrite(object, description);
  } else {
    replaces = erase(layer_of(description), description->base, end);
    object = insert(description, description->base, end);
  }
  object->state = OBJECT_LIVE;
  object->freed_at = UINT64_MAX;
  // Pools and pieces also hide the allocation that earlier launches know.
  bool hides = layer_of(object) != LAYER_ALLOCATIONS;
  object->born_at = replaces || hides ? next_serial : 0;
  // Blocks of one graph take turns at an address, in every replay.
  if (replaces && object->is_graph_owned)
    object->born_at = UINT64_MAX;
  return object;
}

bool object_join_overlaps(Object *description) {
  uint64_t first = description->base, end = object_end(description);
  FOR_EACH_OBJECT (other, LAYER_ALLOCATIONS, description->base,
                   object_end(description)) {
    if (!object_is_live(other) || other->is_adopted)
      continue;
    if (other->memory != description->memory)
      return false;
    first = MIN(first, other->first);
    end = MAX(end, other->end);
  }
  description->base = first;
  description->bytes = end - first;
  return true;
}

void object_mark_freed(Object *object, StackId stack) {
  object->state = OBJECT_HELD;
  object->freed_at = next_serial;
  object->free_stack = stack;
  object_changed(object);
}

void object_release(Object *object) {
  unpoison_object(object);
  if (layer_of(object) == LAYER_ALLOCATIONS)
    guesses_forget(object->first, object->end);
  object->state = OBJECT_RELEASED;
  queue_push(&released, object);
  object_changed(object);
}

uint64_t objects_count(void) { return count; }

Object *object_in_layer(Layer layer, uint64_t address) {
  if (!layers[layer].judy)
    return NULL;
  Object **recent = layer == LAYER_ALLOCATIONS ? recent_block(address) : NULL;
  if (recent && *recent && (*recent)->first == address)
    return *recent;
  // An exact match is the quicker search.
  Object *object = map_get(&layers[layer], address);
  if (object && recent)
    *recent = object;
  if (!object)
    object = map_at_or_before(&layers[layer], address);
  return object && address < object->end ? object : NULL;
}

Object *object_at(uint64_t address) {
  Object *object = NULL;
  for (Layer layer = 0; layer < LAYER_COUNT && !object; ++layer)
    object = object_in_layer(layer, address);
  return object;
}

Object *object_from(Layer layer, uint64_t address) {
  Object *object = object_in_layer(layer, address);
  return object ? object : map_at_or_after(&layers[layer], &address);
}

bool object_is_firm(const Object *object) {
  return object->memory == MEMORY_POOL_PIECE || object_is_variable(object) ||
         (flags.strict_bounds == STRICT_ALL && object->memory != MEMORY_POOL);
}

FindingObject object_describe(const Object *object) {
  if (!object)
    return (FindingObject){0};
  return (FindingObject){
      .memory = object->memory,
      .base = object->base,
      .bytes = object->memory == MEMORY_POOL ? object->redzone : object->bytes,
      .name = object->name,
      .file = object->file,
      .line = object->line,
      .freed = !object_is_live(object),
      .allocated_at = object->allocation_stack,
      .freed_at = object->free_stack};
}
