#include "runtime/quarantine.h"
#include "runtime/captures.h"
#include "runtime/poison.h"

#include <stdlib.h>

enum {
  MAX_BLOCKS = 16384,
  // Small blocks have their own queue, with this share of the bytes, so that
  // one large free does not push out thousands of them.
  SMALL_BYTES = 8192,
  SMALL_SHARE = 4,
  // Stream-ordered blocks go back on the stream that freed them, which needs no
  // event or wait. So each stream has a queue, with this share of the limits.
  STREAM_SHARE = 16,
  MAX_STREAMS = 64
};

static Map stream_queues;
static size_t stream_count;

static uint64_t limit(void) { return flags.quarantine_size_mb * MIB; }

bool quarantine_accepts(const Object *object, void *stream) {
  uint64_t bytes = object->bytes + object->redzone;
  if (object->is_graph_owned)
    return false;
  if (!object->is_stream_ordered)
    return bytes <= limit();
  // The queue needs a stream that is the same for every thread, and whose end
  // hipsan will see.
  return bytes <= limit() / STREAM_SHARE && stream != STREAM_PER_THREAD &&
         platform_is_interposed() &&
         (stream_count < MAX_STREAMS ||
          map_get(&stream_queues, address_of(stream)));
}

static ObjectQueue *queue_for(Device *device, uint64_t bytes) {
  return bytes <= SMALL_BYTES ? &device->small_blocks : &device->large_blocks;
}

void quarantine_add(Object *object, void *stream) {
  if (object->is_poisoned)
    poison(object->base, object->end);
  if (!object->is_stream_ordered) {
    queue_push(queue_for(devices[object->device], object->end - object->base),
               object);
    return;
  }
  ObjectQueue *queue = map_get(&stream_queues, address_of(stream));
  if (!queue) {
    map_put(&stream_queues, address_of(stream), queue = NEW(ObjectQueue, 1));
    ++stream_count;
  }
  queue_push(queue, object);
}

static Eviction evict_oldest(ObjectQueue *queue) {
  if (!queue || !queue->count)
    return (Eviction){0};
  Object *object = TAILQ_FIRST(&queue->objects);
  object_release(object);
  return (Eviction){object->base, object->memory};
}

// The queue that must lose a block before `incoming` more bytes fit, if any.
static ObjectQueue *full_queue(Device *device, uint64_t incoming) {
  ObjectQueue *small = &device->small_blocks, *large = &device->large_blocks,
              *own = queue_for(device, incoming);
  if (own->count >= MAX_BLOCKS ||
      (own == small && small->bytes + incoming > limit() / SMALL_SHARE))
    return own;
  if (small->bytes + large->bytes + incoming > limit())
    return large->count ? large : small;
  return NULL;
}

static ObjectQueue *full_stream_queue(void *stream, uint64_t incoming) {
  ObjectQueue *queue = map_get(&stream_queues, address_of(stream));
  return queue && (queue->bytes + incoming > limit() / STREAM_SHARE ||
                   queue->count + (incoming != 0) > MAX_BLOCKS / STREAM_SHARE)
             ? queue
             : NULL;
}

Eviction quarantine_evict(Device *device, uint64_t incoming) {
  return evict_oldest(full_queue(device, incoming));
}

Eviction quarantine_evict_from_stream(void *stream) {
  return evict_oldest(full_stream_queue(stream, 0));
}

uint64_t quarantine_recycle(Device *device, uint64_t bytes,
                            bool is_stream_ordered, void *stream) {
  HOLD(&state_mutex);
  ObjectQueue *queue = is_stream_ordered ? full_stream_queue(stream, bytes)
                                         : full_queue(device, bytes);
  const Object *oldest =
      queue && queue->count ? TAILQ_FIRST(&queue->objects) : NULL;
  return oldest && oldest->is_ordinary && oldest->device == device->index &&
                 oldest->end - oldest->base == bytes
             ? evict_oldest(queue).address
             : 0;
}

uint64_t quarantine_device_bytes(const Device *device) {
  HOLD(&state_mutex);
  return device->small_blocks.device_bytes + device->large_blocks.device_bytes;
}

static Eviction empty_stream_queue(uint64_t stream) {
  HOLD(&state_mutex);
  Eviction eviction = evict_oldest(map_get(&stream_queues, stream));
  if (!eviction.address && map_get(&stream_queues, stream)) {
    free(map_remove(&stream_queues, stream));
    --stream_count;
  }
  return eviction;
}

void quarantine_release_stream(void *stream) {
  Eviction eviction = empty_stream_queue(address_of(stream));
  if (!eviction.address)
    return;
  PlatformScope scope = platform_enter(platform_device_of_stream(stream));
  do
    platform_free_in_order(eviction.address, stream);
  while ((eviction = empty_stream_queue(address_of(stream))).address);
  platform_leave(scope);
}

static Eviction *empty_stream_queues(size_t *count) {
  Eviction *evictions = NULL;
  HOLD(&state_mutex);
  MAP_FOR_EACH (ObjectQueue, queue, &stream_queues)
    while (queue->count)
      APPEND(evictions, *count, evict_oldest(queue));
  return evictions;
}

// Another thread may be destroying their streams, so this waits for the
// devices instead.
bool quarantine_release_stream_ordered(void) {
  if (captures_are_active())
    return false;
  size_t count = 0;
  Eviction *evictions = empty_stream_queues(&count);
  if (!count)
    return false;
  FOR_EACH_DEVICE (device)
    device_synchronize(device);
  PlatformScope scope = platform_enter(platform_current_device());
  // CUDA's pools go on counting a block that a plain free gives back.
  for (size_t index = 0; index < count; ++index)
    platform_free_in_order(evictions[index].address, STREAM_PER_THREAD);
  platform_wait(STREAM_PER_THREAD);
  platform_leave(scope);
  free(evictions);
  return true;
}

static Eviction empty_device_queue(Device *device) {
  HOLD(&state_mutex);
  return evict_oldest(device->large_blocks.count ? &device->large_blocks
                                                 : &device->small_blocks);
}

bool quarantine_release_all(void) {
  bool released = quarantine_release_stream_ordered();
  PlatformScope scope = platform_enter(platform_current_device());
  FOR_EACH_DEVICE (device)
    for (Eviction eviction; (eviction = empty_device_queue(device)).address;
         released = true)
      platform_free(eviction.address, eviction.memory);
  platform_leave(scope);
  return released;
}
