#include "runtime/classify.h"
#include "runtime/bounds.h"
#include "runtime/history.h"
#include "runtime/images.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// How far from an object a pointer with no bounds is still counted as its own.
enum { NEARBY_BYTES = 4096 };

typedef struct {
  const Device *device;
  const HipsanErrorRecord *record;
  LaunchRecord launch; // with no kernel if it is too old
  Finding finding;
  char detail[160];
} Case;

static FindingObject as_of_launch(const Case *error, const Object *object) {
  FindingObject described = object_describe(object);
  if (object && error->launch.serial < object->freed_at &&
      !object->is_graph_owned) {
    described.freed = false;
    described.freed_at = 0;
  }
  return described;
}

// The object that had these bounds, unless it has been replaced since.
static const Object *object_with(HipsanBounds bounds) {
  for (Layer layer = 0; layer < LAYER_COUNT; ++layer) {
    const Object *object = object_in_layer(layer, bounds.base);
    if (object && object->base == bounds.base &&
        (bounds.extent & HIPSAN_FREED
             ? !object_is_live(object) || object->is_graph_owned
             : object->bytes == hipsan_extent_size(bounds.extent)))
      return object;
  }
  return NULL;
}

static const Object *nearest_object(uint64_t address) {
  const Object *object = object_at(address);
  if (object)
    return object;
  uint64_t best = NEARBY_BYTES;
  FOR_EACH_OBJECT (other, LAYER_ALLOCATIONS, address - MIN(address, best),
                   saturating_add(address, NEARBY_BYTES)) {
    uint64_t distance = address < other->base ? other->base - address
                                              : address - object_end(other);
    if (distance < best && object_is_live(other)) {
      best = distance;
      object = other;
    }
  }
  return object;
}

static bool came_from_null(const Case *error) {
  uint64_t extent = error->record->bounds.extent;
  uint32_t slot = hipsan_extent_index(extent);
  return error->record->address + HIPSAN_NULL_PAGE_BYTES <
             2 * HIPSAN_NULL_PAGE_BYTES ||
         (hipsan_extent_origin(extent) == HIPSAN_ORIGIN_ARGUMENT && slot < 32 &&
          error->launch.null_slots >> slot & 1);
}

static FindingKind kind_in_object(Case *error, const Object *object) {
  uint64_t address = error->record->address;
  error->finding.object = as_of_launch(error, object);
  if (error->finding.object.freed)
    return FINDING_USE_AFTER_FREE;
  if (device_reaches(error->device, object) ||
      address - object->base >= object->bytes)
    return FINDING_OUT_OF_BOUNDS;
  snprintf(error->detail, sizeof error->detail,
           "the memory is on device %d, and device %d, which runs the kernel, "
           "has no peer access to it",
           object->device, error->device->index);
  error->finding.detail = error->detail;
  return FINDING_KERNEL_ARGUMENT;
}

static FindingKind classify_unknown_pointer(Case *error) {
  if (came_from_null(error))
    return FINDING_NULL_POINTER;
  const Object *object = nearest_object(error->record->address);
  return object ? kind_in_object(error, object) : FINDING_WILD_POINTER;
}

static FindingKind classify_allocation(Case *error) {
  HipsanBounds bounds = error->record->bounds;
  uint64_t address = error->record->address;
  bool is_freed = bounds.extent & HIPSAN_FREED;
  const Object *object = object_with(bounds), *landed = object_at(address);
  if (!object && landed && landed->base == bounds.base &&
      (is_freed || !device_reaches(error->device, landed)))
    object = landed;
  if (landed && landed != object &&
      (address < object_end(landed) || landed->memory == MEMORY_POOL))
    error->finding.neighbor = as_of_launch(error, landed);
  if (object && !is_freed && !device_reaches(error->device, object))
    return kind_in_object(error, object);
  if (object)
    error->finding.object = as_of_launch(error, object);
  else
    error->finding.object.memory = object_in_layer(LAYER_POOLS, bounds.base)
                                       ? MEMORY_POOL_PIECE
                                       : MEMORY_DEVICE;
  error->finding.object.freed = is_freed;
  return is_freed ? FINDING_USE_AFTER_FREE : FINDING_OUT_OF_BOUNDS;
}

static void describe_variable(Case *error, uint32_t index) {
  FindingObject *object = &error->finding.object;
  const LoadedKernel *kernel = error->launch.kernel;
  const Table *table = kernel ? &kernel->image->table : NULL;
  if (!table || index >= table->header->variables.count)
    return;
  const HipsanVariableEntry *variable = &table->variables[index];
  object->memory = memory_kind_of_variable(variable->kind);
  object->name = table->strings + variable->name;
  object->file = table->strings + variable->file;
  object->line = variable->line;
}

// Describes the object, and returns the kind of a failed bounds check.
static FindingKind classify_bounds(Case *error) {
  HipsanBounds bounds = error->record->bounds;
  Finding *finding = &error->finding;
  finding->object = (FindingObject){.base = bounds.base,
                                    .bytes = hipsan_extent_size(bounds.extent),
                                    .freed = bounds.extent & HIPSAN_FREED};
  uint32_t index = hipsan_extent_index(bounds.extent);
  const LoadedKernel *kernel = error->launch.kernel;
  switch (hipsan_extent_origin(bounds.extent)) {
  case HIPSAN_ORIGIN_ARGUMENT:
    if (kernel && index < kernel->entry->slots.count &&
        kernel->slots[index].source == HIPSAN_SLOT_IN_ARGUMENT)
      finding->argument = kernel->slots[index].argument + 1;
    __attribute__((fallthrough));
  case HIPSAN_ORIGIN_SHADOW:
    return bounds.base ? classify_allocation(error)
                       : classify_unknown_pointer(error);
  case HIPSAN_ORIGIN_VARIABLE:
    describe_variable(error, index);
    break;
  case HIPSAN_ORIGIN_NARROWED:
    finding->object.memory = MEMORY_NARROWED;
    break;
  case HIPSAN_ORIGIN_HEAP:
    finding->object.memory = MEMORY_DEVICE_HEAP;
    break;

  default:
    finding->object = (FindingObject){0};
  }
  return finding->object.freed ? FINDING_USE_AFTER_FREE : FINDING_OUT_OF_BOUNDS;
}

static void classify(Case *error) {
  static const FindingKind kinds[] = {
      [HIPSAN_FAULT_MISALIGNED] = FINDING_MISALIGNED,
      [HIPSAN_FAULT_WIDENED_ATOMIC] = FINDING_WIDENED_ATOMIC,
      [HIPSAN_FAULT_DOUBLE_FREE] = FINDING_DOUBLE_FREE,
      [HIPSAN_FAULT_INVALID_FREE] = FINDING_INVALID_FREE};
  const HipsanErrorRecord *record = error->record;
  HOLD(&state_mutex);
  error->launch.serial = record->key >> HIPSAN_SITE_BITS;
  history_find(error->launch.serial, &error->launch);
  error->finding.kind = classify_bounds(error);
  if (record->fault != HIPSAN_FAULT_BOUNDS &&
      record->fault <= HIPSAN_FAULT_INVALID_FREE)
    error->finding.kind = kinds[record->fault];
  if (record->fault == HIPSAN_FAULT_MISALIGNED)
    error->finding.alignment = record->detail;
}

static SourceFrame *source_frames(const Table *table, HipsanSpan span) {
  SourceFrame *frames = NEW(SourceFrame, span.count);
  for (uint32_t index = 0; index < span.count; ++index) {
    const HipsanFrameEntry *frame = &table->frames[span.first + index];
    frames[index] =
        (SourceFrame){table->strings + frame->function,
                      table->strings + frame->file, frame->line, frame->column};
  }
  return frames;
}

static void describe_launch(Case *error) {
  Finding *finding = &error->finding;
  const LaunchRecord *launch = &error->launch;
  if (!launch->kernel) {
    finding->kernel = "?";
    finding->detail = "too many launches have followed this one to name it";
    return;
  }
  finding->kernel = launch->kernel->kernel->name;
  finding->stack = launch->stack;
  memcpy(finding->grid_size, &launch->grid, sizeof launch->grid);
  memcpy(finding->block_size, &launch->block, sizeof launch->block);
  const Table *table = &launch->kernel->image->table;
  uint32_t index = error->record->key & ((1u << HIPSAN_SITE_BITS) - 1);
  if (index >= table->header->sites.count)
    return;
  const HipsanSiteEntry *site = &table->sites[index];
  finding->access = site->access;
  finding->frames = source_frames(table, site->frames);
  finding->frame_count = site->frames.count;
  finding->alternatives = source_frames(table, site->alternatives);
  finding->alternative_count = site->alternatives.count;
}

// Libraries that allocate through the driver, or through a runtime of their
// own, have memory that hipsan only hears of now.
static bool was_unknown_but_valid(const Case *error) {
  if (error->finding.kind != FINDING_WILD_POINTER ||
      hipsan_extent_origin(error->record->bounds.extent) !=
          HIPSAN_ORIGIN_SHADOW ||
      !adopt(error->record->address))
    return false;
  char *name = demangle(error->finding.kernel);
  notice("kernel %s lost an access to 0x%" PRIx64 ", which was allocated where "
         "hipsan cannot see it; later launches can reach that memory",
         name, error->record->address);
  free(name);
  return true;
}

void classify_and_report(const Device *device, const HipsanErrorRecord *record,
                         uint64_t count, bool is_recount,
                         bool may_call_vendor) {
  Case error = {.device = device,
                .record = record,
                .finding = {.address = record->address,
                            .bytes = record->bytes,
                            .count = count,
                            .is_recount = is_recount,
                            .device = device->index}};
  memcpy(error.finding.block, record->block, sizeof record->block);
  memcpy(error.finding.thread, record->thread, sizeof record->thread);
  classify(&error);
  describe_launch(&error);
  if (!may_call_vendor || !was_unknown_but_valid(&error))
    report_finding(&error.finding);
  free((void *)error.finding.frames);
  free((void *)error.finding.alternatives);
}
