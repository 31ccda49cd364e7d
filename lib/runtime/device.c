#include "runtime/device.h"
#include "runtime/quarantine.h"
#include "runtime/shadow.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

Device *_Atomic devices[MAX_DEVICES];
atomic_int device_limit;

static size_t error_buffer_bytes(void) {
  return roundup(sizeof(HipsanErrorBuffer), (size_t)getpagesize());
}

static Device *create_device(int index) {
  HOLD(&state_mutex);
  if (devices[index])
    return devices[index];
  Device *device = NEW(Device, 1);
  device->index = index;
  device->peers = UINT64_C(1) << index;
  pthread_mutex_init(&device->mutex, NULL);
  device->errors = aligned_alloc(getpagesize(), error_buffer_bytes());
  if (!device->errors)
    fatal("out of host memory");
  memset(device->errors, 0, error_buffer_bytes());
  device->reported_counts = NEW(uint64_t, HIPSAN_ERROR_CAPACITY);
  devices[index] = device;
  device_limit = MAX(device_limit, index + 1);
  return device;
}

Device *device_get(int index) {
  if (index >= MAX_DEVICES)
    NOTICE_ONCE("only the first %d devices are checked", MAX_DEVICES);
  if (index < 0 || index >= MAX_DEVICES)
    return NULL;
  Device *device = devices[index];
  return device ? device : create_device(index);
}

uint64_t device_allocate(uint64_t bytes) {
  uint64_t address = platform_allocate(bytes);
  return address || !quarantine_release_all() ? address
                                              : platform_allocate(bytes);
}

static bool upload(Device *device, uint64_t to, const void *from,
                   uint64_t bytes) {
  return platform_upload(to, from, bytes, device->stream) &&
         platform_wait(device->stream);
}

static uint64_t device_flags(const Device *device) {
  return (device->tolerates_unknown_pointers ? HIPSAN_UNKNOWN_GOES_AHEAD : 0) |
         (flags.detect_widened_atomics ? 0 : HIPSAN_ALLOW_WIDENED_ATOMICS) |
         (flags.detect_misaligned ? 0 : HIPSAN_ALLOW_MISALIGNED) |
         (flags.strict_bounds == STRICT_NONE ? HIPSAN_BASE_IS_NOT_FIRM : 0);
}

static void tear_down(Device *device) {
  device->is_ready = device->has_launched = false;
  shadow_destroy(device);
  if (device->state) {
    platform_unmap_host_memory(device->errors);
    platform_free(device->state, MEMORY_DEVICE);
  }
  if (device->heap)
    platform_free(device->heap, MEMORY_DEVICE);
  if (device->stream)
    platform_destroy_stream(device->stream);
  device->stream = NULL;
  device->state = device->heap = 0;
}

static bool set_up(Device *device) {
  device->reaches_pageable_memory =
      platform_reaches_pageable_memory(device->index);
  device->tolerates_unknown_pointers =
      device->reaches_pageable_memory || !platform_is_interposed();
  if (!(device->stream = platform_create_stream()) ||
      !(device->state = device_allocate(sizeof(HipsanDeviceState))) ||
      !shadow_create(device))
    return false;
  HipsanDeviceState *state = NEW(HipsanDeviceState, 1);
  state->errors =
      platform_map_host_memory(device->errors, error_buffer_bytes());
  state->shadow = device->shadow_root;
  state->flags = device_flags(device);
  bool done =
      state->errors && upload(device, device->state, state, sizeof *state);
  free(state);
  return done;
}

bool device_prepare(Device *device) {
  if (device->is_ready)
    return true;
  HOLD(&device->mutex);
  if (device->is_ready)
    return true;
  PlatformScope scope = platform_enter(device->index);
  bool is_ready = set_up(device);
  if (!is_ready) {
    tear_down(device);
    NOTICE_ONCE("cannot set up its memory on device %d; kernels that need "
                "checks run unchecked until it can",
                device->index);
  }
  platform_leave(scope);
  runtime_watch_exit();
  return device->is_ready = is_ready;
}

bool device_prepare_heap(Device *device) {
  if (device->heap)
    return true;
  HOLD(&device->mutex);
  if (device->heap)
    return true;
  PlatformScope scope = platform_enter(device->index);
  uint64_t heap = device_allocate(HIPSAN_HEAP_REGISTRY_BYTES);
  void *zeros = allocate_zeroed(1, HIPSAN_HEAP_REGISTRY_BYTES);
  if (heap && upload(device, heap, zeros, HIPSAN_HEAP_REGISTRY_BYTES) &&
      upload(device, device->state + offsetof(HipsanDeviceState, heap), &heap,
             sizeof heap))
    device->heap = heap;
  free(zeros);
  platform_leave(scope);
  return device->heap;
}

Status device_synchronize(Device *device) {
  PlatformScope scope = platform_enter(device->index);
  Status status = platform_synchronize();
  platform_leave(scope);
  return status;
}

bool device_read(Device *device, void *to, uint64_t from, uint64_t bytes) {
  HOLD(&device->mutex);
  if (!device->is_ready)
    return false;
  PlatformScope scope = platform_enter(device->index);
  bool done = platform_download(to, from, bytes, device->stream) &&
              platform_wait(device->stream);
  platform_leave(scope);
  return done;
}

bool device_write(Device *device, uint64_t to, const void *from,
                  uint64_t bytes) {
  HOLD(&device->mutex);
  if (!device->is_ready)
    return false;
  PlatformScope scope = platform_enter(device->index);
  bool done = upload(device, to, from, bytes);
  platform_leave(scope);
  return done;
}

void device_set_peer(int index, int peer, bool is_reachable) {
  Device *device = device_get(index);
  if (!device || peer == index || peer < 0 || peer >= MAX_DEVICES)
    return;
  HOLD(&state_mutex);
  uint64_t bit = UINT64_C(1) << peer;
  device->peers = is_reachable ? device->peers | bit : device->peers & ~bit;
  ++objects_version;
  shadows_invalidate(0, UINT64_MAX);
}

// Access to mappings and stream-ordered pools is granted in other ways, and
// calls that bypass hipsan may have granted any.
bool device_reaches(const Device *device, const Object *object) {
  return object->memory != MEMORY_DEVICE ||
         device->peers >> object->device & 1 || object->is_stream_ordered ||
         object->is_adopted || !platform_is_interposed();
}

void device_shut_down(Device *device) {
  HOLD(&device->mutex);
  PlatformScope scope = platform_enter(device->index);
  tear_down(device);
  platform_leave(scope);
}

bool devices_abandon(void) {
  bool had_any = device_limit;
  for (int index = 0; index < MAX_DEVICES; ++index)
    devices[index] = NULL;
  device_limit = 0;
  return had_any;
}
