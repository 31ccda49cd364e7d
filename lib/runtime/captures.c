#include "runtime/captures.h"
#include "runtime/bounds.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// Past this many notes, those that a graph has used are dropped.
enum { NOTES_KEPT = 16384, MAX_NOTES = 64 * NOTES_KEPT };

static atomic_int active_captures;
static atomic_bool has_captured;
static pthread_rwlock_t exclusion = PTHREAD_RWLOCK_INITIALIZER;

static Map notes;
static size_t note_count, next_purge = NOTES_KEPT;
// The objects whose frees this thread is capturing, by address. Other threads'
// graphs may be replayed before that free.
static _Thread_local Map captured_frees;

void captures_begin(void) {
  if (!has_captured) {
    pthread_rwlock_wrlock(&exclusion);
    has_captured = true;
    pthread_rwlock_unlock(&exclusion);
  }
  ++active_captures;
}

void captures_end(void) {
  int active = active_captures;
  while (active &&
         !atomic_compare_exchange_weak(&active_captures, &active, active - 1))
    ;
  map_clear(&captured_frees);
}

bool captures_are_active(void) { return active_captures; }

bool captures_exclude(void) {
  if (has_captured || !platform_is_interposed() ||
      pthread_rwlock_tryrdlock(&exclusion))
    return false;
  if (!has_captured)
    return true;
  captures_allow();
  return false;
}

void captures_allow(void) { pthread_rwlock_unlock(&exclusion); }

CaptureState captures_state_of(void *stream) {
  bool is_seen = active_captures;
  if ((!is_seen && platform_is_interposed()) || !platform_is_capturing(stream))
    return CAPTURE_NONE;
  return is_seen ? CAPTURE_SEEN : CAPTURE_UNSEEN;
}

void captures_note_free(uint64_t address, StackId stack) {
  HOLD(&state_mutex);
  Object *object = object_in_layer(LAYER_ALLOCATIONS, address);
  if (!object || !object->is_graph_owned || !active_captures)
    return;
  object->free_stack = stack;
  map_put(&captured_frees, object->base, object);
}

static uint64_t key_of(const Launch *launch) {
  const LoadedKernel *kernel = launch->kernel;
  const KernelCall *call = &launch->program;
  uint64_t key = address_of(kernel->kernel) + call->shared_bytes;
  key = XXH3_64bits_withSeed(&call->grid, sizeof call->grid, key);
  key = XXH3_64bits_withSeed(&call->block, sizeof call->block, key);
  for (uint32_t index = 0; index < kernel->entry->arguments.count; ++index)
    key = XXH3_64bits_withSeed(call->arguments[index],
                               kernel->arguments[index].bytes, key);
  return key;
}

static HipsanBounds bounds_to_keep(const Launch *launch, uint64_t pointer,
                                   bool is_captured) {
  Object *object = object_at(pointer);
  if (object && object->is_graph_owned) {
    // The graph decides its life, whatever the last replay did.
    Object in_graph = *object;
    in_graph.state =
        is_captured && map_get(&captured_frees, object->base) == object
            ? OBJECT_HELD
            : OBJECT_LIVE;
    return bounds_of_argument(launch->kernel->device, &in_graph, pointer);
  }
  return object && object != object_in_layer(LAYER_ALLOCATIONS, pointer)
             ? bounds_of_argument(launch->kernel->device, object, pointer)
             : (HipsanBounds){0, 0};
}

static void purge_notes(void) {
  bool drops_all = note_count > MAX_NOTES;
  MAP_FOR_EACH (KernelNote, note, &notes)
    if (note->is_used || drops_all) {
      free(map_remove(&notes, note_key));
      --note_count;
    }
  next_purge = MAX(NOTES_KEPT, 2 * note_count);
}

// A note is followed by its slot count's worth of bounds; the key's low bits
// hold that count, so that notes of different sizes never meet.
static uint64_t sized_key_of(const Launch *launch) {
  return (key_of(launch) & ~(uint64_t)HIPSAN_NO_INDEX) |
         launch_slot_count(launch);
}

static size_t note_bytes(const Launch *launch) {
  return sizeof(KernelNote) + launch_slot_count(launch) * sizeof(HipsanBounds);
}

void captures_note_kernel(const Launch *launch, bool is_cooperative,
                          bool is_captured) {
  uint64_t key = sized_key_of(launch);
  KernelNote *note = allocate_zeroed(1, note_bytes(launch));
  note->stack = stack_capture();
  note->device = launch->kernel->device->index;
  note->is_cooperative = is_cooperative;
  HOLD(&state_mutex);
  if (note_count >= next_purge)
    purge_notes();
  note->serial = next_serial++;
  for (uint32_t slot = 0; slot < launch_slot_count(launch); ++slot)
    note->kept[slot] =
        bounds_to_keep(launch, launch->pointers[slot], is_captured);

  // Equal nodes share a note, which must suit both.
  KernelNote *old = map_get(&notes, key);
  if (old && !old->is_used) {
    note->serial = old->serial;
    note->is_cooperative |= old->is_cooperative;
    for (uint32_t slot = 0; slot < launch_slot_count(launch); ++slot)
      if (hipsan_extent_size(old->kept[slot].extent) >
          hipsan_extent_size(note->kept[slot].extent))
        note->kept[slot] = old->kept[slot];
  }
  note_count += !old;
  free(old);
  map_put(&notes, key, note);
}

KernelNote *captures_find_note(const Launch *launch) {
  uint64_t key = sized_key_of(launch);
  HOLD(&state_mutex);
  KernelNote *note = map_get(&notes, key);
  if (!note)
    return NULL;
  note->is_used = true;
  return duplicate(note, note_bytes(launch));
}
