#include "runtime/launch.h"
#include "runtime/bounds.h"
#include "runtime/captures.h"
#include "runtime/errors.h"
#include "runtime/guesses.h"
#include "runtime/shadow.h"
#include "runtime/stack_limit.h"
#include "runtime/stats.h"
#include "runtime/watcher.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXTRA_BUFFER ((void *)1)
#define EXTRA_BUFFER_SIZE ((void *)2)

// A program that goes on after errors would fill the error buffer between two
// synchronizations, so every so many launches empty it.
enum { LAUNCHES_PER_COLLECTION = 256 };

typedef struct {
  char *data;
  size_t bytes;
} ArgumentBuffer;

static ArgumentBuffer read_extra(void *const *extra) {
  ArgumentBuffer buffer = {NULL, SIZE_MAX};
  for (; *extra == EXTRA_BUFFER || *extra == EXTRA_BUFFER_SIZE; extra += 2)
    if (*extra == EXTRA_BUFFER)
      buffer.data = extra[1];
    else if (extra[1])
      buffer.bytes = *(size_t *)extra[1];
  return *extra == platform_traits()->end_of_extra ? buffer
                                                   : (ArgumentBuffer){0};
}

static void report_short_buffer(const LoadedKernel *kernel, const char *api,
                                ArgumentBuffer buffer) {
  char detail[128];
  snprintf(detail, sizeof detail,
           "the argument buffer has %zu bytes, but the kernel's arguments "
           "take %u",
           buffer.bytes, kernel->entry->argument_bytes);
  errors_report_call(&(Finding){.kind = FINDING_KERNEL_ARGUMENT,
                                .api = api,
                                .kernel = kernel->kernel->name,
                                .device = kernel->device->index,
                                .stack = stack_capture(),
                                .detail = detail});
}

// Returns room for the arguments' values.
static char *lay_out(Launch *launch, size_t value_bytes) {
  const HipsanKernelEntry *entry = launch->kernel->entry;
  size_t slots = entry->slots.count, arguments = entry->arguments.count + 1;
  size_t bytes = sizeof(HipsanLaunchInfo) +
                 slots * (sizeof(HipsanBounds) + sizeof(uint64_t)) +
                 entry->limits.count * sizeof(HipsanLimit) +
                 arguments * sizeof(void *) + value_bytes;
  if (bytes > sizeof launch->inline_storage)
    launch->storage = allocate_zeroed(1, bytes);
  launch->info = launch->storage ? launch->storage : launch->inline_storage;
  launch->bounds = (HipsanBounds *)(launch->info + 1);
  launch->pointers = (uint64_t *)((HipsanLimit *)(launch->bounds + slots) +
                                  entry->limits.count);
  launch->program.arguments = (void **)(launch->pointers + slots);
  launch->program.extra = NULL;
  launch->program.arguments[arguments - 1] = launch->info;
  return (char *)(launch->program.arguments + arguments);
}

static bool read_arguments(Launch *launch, const KernelCall *call,
                           const char *api, bool keeps_arguments) {
  const LoadedKernel *kernel = launch->kernel;
  const HipsanKernelEntry *entry = kernel->entry;
  ArgumentBuffer buffer = {0};
  if (call->extra && !call->arguments)
    buffer = read_extra(call->extra);
  // The vendor refuses these calls.
  if ((call->extra && call->arguments) ||
      (!call->arguments && !buffer.data && entry->arguments.count))
    return false;
  if (buffer.data && buffer.bytes < entry->argument_bytes)
    report_short_buffer(kernel, api, buffer);

  bool copies = keeps_arguments || buffer.data;
  char *values = lay_out(launch, copies ? entry->argument_bytes : 0);
  if (copies)
    memset(values, 0, entry->argument_bytes);
  if (buffer.data)
    memcpy(values, buffer.data, MIN(buffer.bytes, entry->argument_bytes));
  void **arguments = launch->program.arguments;
  for (uint32_t index = 0; index < entry->arguments.count; ++index) {
    HipsanArgumentEntry argument = kernel->arguments[index];
    if (!buffer.data && !call->arguments[index] && argument.bytes)
      return false;
    arguments[index] =
        copies ? values + argument.offset : call->arguments[index];
    if (copies && !buffer.data && argument.bytes)
      memcpy(arguments[index], call->arguments[index], argument.bytes);
  }
  for (uint32_t slot = 0; slot < entry->slots.count; ++slot)
    if (launch_guesses(launch, slot))
      launch->pointers[slot] = 0;
    else
      memcpy(&launch->pointers[slot],
             (char *)arguments[kernel->slots[slot].argument] +
                 kernel->slots[slot].offset,
             sizeof(uint64_t));
  return true;
}

bool launch_open(Launch *launch, const KernelCall *call, int device_index,
                 const char *api, bool keeps_arguments) {
  launch->program = launch->call = *call;
  launch->outcome = LAUNCH_UNCHECKED;
  launch->reads_shadow = launch->is_captured = launch->lacks_guess = false;
  launch->storage = NULL;
  Kernel *kernel = kernel_find(call->function.address);
  Device *device = kernel ? device_get(device_index) : NULL;
  launch->kernel = device ? kernel_load(kernel, device) : NULL;
  return launch->kernel && launch->kernel->entry &&
         read_arguments(launch, call, api, keeps_arguments);
}

void launch_close(Launch *launch) {
  if (launch->storage)
    free(launch->storage);
}

void launch_adopt(const Launch *launch) {
  for (uint32_t slot = 0; slot < launch_slot_count(launch); ++slot)
    if (!launch_guesses(launch, slot) && is_in_doubt(launch->pointers[slot]))
      adopt(launch->pointers[slot]);
}

void launch_set_bounds(Launch *launch, uint32_t slot, HipsanBounds bounds) {
  if (hipsan_extent_origin(bounds.extent) != HIPSAN_ORIGIN_UNCHECKED)
    bounds.extent |= hipsan_extent(0, HIPSAN_ORIGIN_ARGUMENT, slot);
  launch->bounds[slot] = bounds;
}

// Returns whether the vendor should be asked about some pointer.
static bool resolve(Launch *launch) {
  bool has_doubts = launch->lacks_guess = false;
  HOLD(&state_mutex);
  for (uint32_t slot = 0; slot < launch_slot_count(launch); ++slot) {
    bool guesses = launch_guesses(launch, slot);
    Object *object = guesses ? guess_object(launch, slot)
                             : object_at(launch->pointers[slot]);
    uint64_t pointer = launch->pointers[slot];
    has_doubts |= !guesses && needs_adoption(object, pointer);
    launch_set_bounds(
        launch, slot,
        bounds_of_argument(launch->kernel->device, object, pointer));
  }
  launch->info->serial = next_serial++;
  return has_doubts;
}

static HipsanVerdict prove(const Launch *launch, const LaunchOptions *options) {
  if (!launch->kernel->prover || options->has_partial_blocks ||
      options->must_be_checked)
    return HIPSAN_PROVED_NOTHING;
  Dim3 grid = launch->program.grid, block = launch->program.block;
  return hipsan_prove(
      launch->kernel->prover,
      &(HipsanProofInput){.arguments = launch->program.arguments,
                          .pointers = launch->pointers,
                          .bounds = launch->bounds,
                          .grid = {grid.x, grid.y, grid.z},
                          .block = {block.x, block.y, block.z},
                          .dynamic_shared_bytes =
                              launch->program.shared_bytes});
}

static bool is_resident(const Launch *launch, Function function) {
  const KernelCall *call = &launch->program;
  int device = launch->kernel->device->index;
  PlatformScope scope = platform_enter(device);
  uint64_t blocks = (uint64_t)platform_multiprocessors(device) *
                    platform_resident_blocks(function, volume(call->block),
                                             call->shared_bytes);
  platform_leave(scope);
  return volume(call->grid) <= blocks;
}

static Function find_copy_that_fits(Launch *launch, HipsanVerdict verdict,
                                    const LaunchOptions *options) {
  static const HipsanCopy by_speed[] = {HIPSAN_COPY_LEAN, HIPSAN_COPY_CHECKED,
                                        HIPSAN_COPY_COMPACT};
  for (size_t index =
           verdict == HIPSAN_PROVED_STATIC && !launch->lacks_guess ? 0 : 1;
       index < HIPSAN_COPY_COUNT; ++index) {
    if (!kernel_copy_fits(launch->kernel, by_speed[index],
                          volume(launch->program.block)))
      continue;
    Function function = kernel_copy(launch->kernel, by_speed[index],
                                    launch->program.function.is_handle);
    launch->is_lean = by_speed[index] == HIPSAN_COPY_LEAN;
    if (!options->is_cooperative || is_resident(launch, function))
      return function;
  }
  return (Function){0};
}

static bool may_read_shadow(const Launch *launch) {
  bool reads = launch->kernel->entry->flags & HIPSAN_KERNEL_USES_SHADOW;
  for (uint32_t slot = 0; slot < launch_slot_count(launch); ++slot)
    reads |= (launch->bounds[slot].extent & (HIPSAN_FIRM | HIPSAN_ON_BORDER)) !=
             HIPSAN_FIRM;
  return reads;
}

// A launch that the vendor will refuse anyway needs no notice.
static bool original_fits(const Launch *launch, const LaunchOptions *options) {
  Function original = launch->program.function;
  if (options->is_cooperative)
    return is_resident(launch, original);
  PlatformScope scope = platform_enter(launch->kernel->device->index);
  bool fits = !platform_traits()->registers_limit_blocks ||
              volume(launch->program.block) <= platform_max_threads(original);
  platform_leave(scope);
  return fits;
}

static void fill_info(Launch *launch) {
  const LoadedKernel *kernel = launch->kernel;
  launch->info->device = kernel->device->state;
  launch->info->shadow = kernel->device->shadow_root;
  launch->info->dynamic_shared_bytes = launch->program.shared_bytes;
  HipsanLimit *limits =
      (HipsanLimit *)(launch->bounds + launch_slot_count(launch));
  for (uint32_t index = 0; index < kernel->entry->limits.count; ++index) {
    HipsanLimitEntry entry = kernel->limits[index];
    limits[index] = hipsan_limit(entry, launch->pointers[entry.slot],
                                 launch->bounds[entry.slot]);
  }
}

void launch_choose(Launch *launch, const LaunchOptions *options) {
  LoadedKernel *kernel = launch->kernel;
  Device *device = kernel->device;
  launch->call = launch->program;
  launch->reads_shadow = false;
  HipsanVerdict verdict = prove(launch, options);
  if (verdict == HIPSAN_PROVED_ALL) {
    launch->outcome = LAUNCH_PROVED;
    return;
  }
  launch->outcome = LAUNCH_UNCHECKED;
  Function copy = find_copy_that_fits(launch, verdict, options);
  if (!copy.address) {
    if (original_fits(launch, options))
      kernel_announce(kernel, "with checks it needs more registers than a "
                              "launch of this size can have");
    return;
  }
  launch->reads_shadow = may_read_shadow(launch);
  if ((kernel->entry->flags & HIPSAN_KERNEL_USES_HEAP &&
       !device_prepare_heap(device)) ||
      (launch->reads_shadow && !shadow_flush(device))) {
    kernel_announce(kernel,
                    "hipsan cannot get or fill the memory that it needs "
                    "on the device");
    return;
  }
  if (kernel->entry->flags & HIPSAN_KERNEL_DYNAMIC_STACK)
    stack_limit_raise(device);
  launch->outcome = LAUNCH_CHECKED;
  launch->call.function = copy;
  fill_info(launch);
  watcher_note_launch(device, launch->reads_shadow);
}

LaunchRecord launch_record(const Launch *launch, StackId stack) {
  LaunchRecord record = {.serial = launch->info->serial,
                         .kernel = launch->kernel,
                         .grid = launch->program.grid,
                         .block = launch->program.block,
                         .stack = stack};
  for (uint32_t slot = 0; slot < MIN(launch_slot_count(launch), 32); ++slot)
    record.null_slots |= (uint32_t)!launch->pointers[slot] << slot;
  return record;
}

void launch_begin(Launch *launch, const KernelCall *call,
                  const LaunchOptions *options) {
  CaptureState capture = captures_state_of(options->stream);
  bool is_checkable =
      launch_open(launch, call, platform_device_of_stream(options->stream),
                  options->api, false);
  // The graph gets the program's own kernel, which is replaced when the graph
  // is instantiated.
  if (capture == CAPTURE_SEEN) {
    if (is_checkable)
      captures_note_kernel(launch, options->is_cooperative, true);
    launch->is_captured = true;
    return;
  }
  if (!is_checkable)
    return;
  if (resolve(launch)) {
    launch_adopt(launch);
    resolve(launch);
  }
  launch_choose(launch, options);
  if (launch->outcome != LAUNCH_CHECKED)
    return;
  LaunchRecord record = launch_record(launch, stack_capture());
  static atomic_uint checked_launches;
  if (!flags.halt_on_error && ++checked_launches % LAUNCHES_PER_COLLECTION == 0)
    errors_collect();
  if (capture == CAPTURE_UNSEEN)
    NOTICE_ONCE("a graph is captured where hipsan cannot see its replays, so "
                "memory that is freed between them is not noticed; start the "
                "program with `hipsan run`");
  HOLD(&state_mutex);
  if (capture == CAPTURE_UNSEEN)
    history_pin(&record);
  else
    history_add(&record, options->stream);
}

void launch_end(Launch *launch, Status status) {
  if (!status && !launch->is_captured)
    stats_count(launch);
  launch_close(launch);
}
