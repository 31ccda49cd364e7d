#include "runtime/shadow.h"
#include "runtime/mirror.h"

#include <stdlib.h>

// Each level is a dependent load in the kernel: two for large allocations, and
// up to four for those that share a page. The last two are for packed pieces.
static const unsigned shifts[] = {48, 34, 21, 12, 8, 4, 0};
#define ADDRESS_END (UINT64_C(1) << 48)

// With more noted ranges than this and than objects, repaint everything.
enum { MIN_NOTED_RANGES = 1024 };

typedef struct {
  uint64_t first, end;
} Span;

struct Shadow {
  Mirror *mirror;
  Span *stale;
  size_t stale_count;
  bool is_all_stale;
  bool is_full; // painting ran out of room
  _Atomic uint64_t changes, flushed_changes;
};

// A stretch of addresses over which one object is on top.
typedef struct {
  Object *object;
  Span span;
} Stretch;

static bool is_shown(const Device *device, const Object *object) {
  // Where unknown pointers go ahead, memory may change hands unseen, and what
  // the tree says about it could be wrong.
  if (device->tolerates_unknown_pointers &&
      (object->state == OBJECT_RELEASED
           ? !object->freed_at
           : object->is_adopted && !platform_is_interposed()))
    return false;
  return device_reaches(device, object);
}

static Stretch next_stretch(const Device *device, uint64_t from, uint64_t end) {
  Stretch next = {NULL, {end, end}};
  for (Layer layer = 0; layer < LAYER_COUNT && next.span.first > from;
       ++layer) {
    Object *object = object_from(layer, from);
    while (object && object->first < next.span.first &&
           !is_shown(device, object))
      object = object_from(layer, object->end);
    if (object && object->first < next.span.first)
      next = (Stretch){
          object,
          {MAX(object->first, from), MIN(object->end, next.span.first)}};
  }
  return next;
}

static uint64_t take_block(Shadow *shadow, uint32_t bytes) {
  uint64_t block = mirror_allocate(shadow->mirror, bytes);
  shadow->is_full |= !block;
  return block;
}

static HipsanShadowCell record_of(const Device *device, Object *object) {
  if (!object->shadow_records)
    object->shadow_records = NEW(uint64_t, platform_device_count());
  uint64_t *address = &object->shadow_records[device->index];
  if (!*address &&
      !(*address = take_block(device->shadow, sizeof(HipsanShadowObject))))
    return 0;
  // A graph's memory comes back with each replay, in the middle of it.
  HipsanShadowObject record = {
      .base = object->base,
      .extent = object->bytes | (object_is_firm(object) ? HIPSAN_FIRM : 0),
      .freed_at = object->is_graph_owned ? UINT64_MAX : object->freed_at,
      .born_at = object->born_at,
      .redzone_bytes = object->redzone};
  mirror_write(device->shadow->mirror, *address, &record,
               offsetof(HipsanShadowObject, redzone_bytes) + sizeof(uint64_t),
               CHANGE_CONTENT);
  return *address;
}

static unsigned bits_of(unsigned level) {
  return shifts[level - 1] - shifts[level];
}

static uint32_t table_bytes(unsigned level) {
  return sizeof(HipsanShadowCell) << bits_of(level);
}

static HipsanShadowCell new_table(Shadow *shadow, unsigned level) {
  uint64_t table = take_block(shadow, table_bytes(level));
  return table ? hipsan_table_cell(table, shifts[level], bits_of(level)) : 0;
}

static void free_tables(Mirror *mirror, HipsanShadowCell cell, unsigned level) {
  if (!(cell & HIPSAN_CELL_IS_TABLE))
    return;
  uint64_t table = cell & HIPSAN_CELL_ADDRESS_MASK;
  const HipsanShadowCell *children = mirror_at(mirror, table);
  for (size_t index = 0; index < (size_t)1 << bits_of(level); ++index)
    free_tables(mirror, children[index], level + 1);
  mirror_free(mirror, table, table_bytes(level));
}

static void paint_table(const Device *device, HipsanShadowCell table,
                        unsigned level, Span stale);

// For a cell that several objects touch. Returns its table.
static HipsanShadowCell paint_shared_cell(const Device *device,
                                          HipsanShadowCell cell, unsigned level,
                                          Span covered, Span stale) {
  if (!(cell & HIPSAN_CELL_IS_TABLE)) {
    cell = new_table(device->shadow, level + 1);
    stale = covered;
  }
  if (cell)
    paint_table(
        device, cell, level + 1,
        (Span){MAX(stale.first, covered.first), MIN(stale.end, covered.end)});
  return cell;
}

static void paint_table(const Device *device, HipsanShadowCell table,
                        unsigned level, Span stale) {
  Shadow *shadow = device->shadow;
  uint64_t step = UINT64_C(1) << shifts[level], at = stale.first & -step;
  uint64_t end = roundup(stale.end, step);
  Stretch next = next_stretch(device, at, end);
  for (; at < end && !shadow->is_full; at += step) {
    if (next.span.end <= at)
      next = next_stretch(device, at, end);
    Span covered = {at, at + step};
    uint64_t place = hipsan_child_cell(table, at);
    HipsanShadowCell old =
        *(HipsanShadowCell *)mirror_at(shadow->mirror, place);
    HipsanShadowCell cell = 0;
    if (next.span.first < covered.end) {
      bool is_shared = next.span.end < covered.end &&
                       next_stretch(device, next.span.end, covered.end).object;
      cell = is_shared ? paint_shared_cell(device, old, level, covered, stale)
                       : record_of(device, next.object);
    }
    if (cell == old)
      continue;
    free_tables(shadow->mirror, old, level + 1);
    mirror_write(shadow->mirror, place, &cell, sizeof cell, CHANGE_LINK);
  }
}

// Returns the number of changes that the mirror now has, or 0 if it is full.
static uint64_t paint(const Device *device) {
  HOLD(&state_mutex);
  Shadow *shadow = device->shadow;
  shadow->is_full = false;
  if (shadow->is_all_stale)
    paint_table(device, device->shadow_root, 1, (Span){0, ADDRESS_END});
  else
    for (size_t index = 0; index < shadow->stale_count; ++index)
      paint_table(device, device->shadow_root, 1, shadow->stale[index]);
  shadow->stale_count = 0;
  shadow->is_all_stale = shadow->is_full;
  return shadow->is_full ? 0 : shadow->changes;
}

bool shadow_flush(Device *device) {
  Shadow *shadow = device->shadow;
  uint64_t changes = shadow->changes;
  if (shadow->flushed_changes >= changes)
    return true;
  HOLD(&device->mutex);
  if (shadow->flushed_changes >= changes)
    return true;
  PlatformScope scope = platform_enter(device->index);
  while (!(changes = paint(device)) && mirror_grow(shadow->mirror))
    ;
  bool done = changes && mirror_upload(shadow->mirror, device->stream);
  if (done)
    shadow->flushed_changes = changes;
  platform_leave(scope);
  return done;
}

bool shadow_create(Device *device) {
  Mirror *mirror = mirror_create();
  bool has_memory = mirror_grow(mirror);
  HOLD(&state_mutex);
  device->shadow = NEW(Shadow, 1);
  *device->shadow =
      (Shadow){.mirror = mirror, .is_all_stale = true, .changes = 1};
  device->shadow_root = new_table(device->shadow, 1);
  return has_memory;
}

static Shadow *detach(Device *device) {
  HOLD(&state_mutex);
  for (Layer layer = 0; layer < LAYER_COUNT; ++layer)
    FOR_EACH_OBJECT (object, layer, 0, UINT64_MAX)
      if (object->shadow_records)
        object->shadow_records[device->index] = 0;
  Shadow *shadow = device->shadow;
  device->shadow = NULL;
  return shadow;
}

void shadow_destroy(Device *device) {
  Shadow *shadow = detach(device);
  if (!shadow)
    return;
  mirror_destroy(shadow->mirror);
  free(shadow->stale);
  free(shadow);
}

static void invalidate(Shadow *shadow, Span span) {
  // Only holders of the state mutex write it.
  atomic_store_explicit(&shadow->changes, shadow->changes + 1,
                        memory_order_release);
  size_t count = shadow->stale_count;
  if (count > MAX(MIN_NOTED_RANGES, objects_count()))
    shadow->is_all_stale = true;
  if (shadow->is_all_stale || span.first >= span.end)
    return;
  Span *last = count ? &shadow->stale[count - 1] : NULL;
  if (last && span.first <= last->end && last->first <= span.end)
    *last = (Span){MIN(last->first, span.first), MAX(last->end, span.end)};
  else
    APPEND(shadow->stale, shadow->stale_count, span);
}

void shadows_invalidate(uint64_t first, uint64_t end) {
  FOR_EACH_DEVICE (device)
    if (device->shadow)
      invalidate(device->shadow, (Span){first, MIN(end, ADDRESS_END)});
}

void shadows_drop_records(Object *object) {
  if (!object->shadow_records)
    return;
  FOR_EACH_DEVICE (device)
    if (object->shadow_records[device->index])
      mirror_free(device->shadow->mirror, object->shadow_records[device->index],
                  sizeof(HipsanShadowObject));
  free(object->shadow_records);
}
