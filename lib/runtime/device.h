// What hipsan keeps on each device.
#ifndef HIPSAN_RUNTIME_DEVICE_H
#define HIPSAN_RUNTIME_DEVICE_H

#include "hipsan/abi.h"
#include "runtime/objects.h"

#include <stdatomic.h>

#define MAX_DEVICES 64

typedef struct Shadow Shadow;

// It outlives a reset, which only makes it not ready.
typedef struct Device {
  int index;
  pthread_mutex_t mutex; // for set-up and the stream; before the state mutex
  atomic_bool is_ready;
  void *stream;
  uint64_t state; // the HipsanDeviceState
  _Atomic uint64_t heap;
  _Atomic uint64_t programs_stack_bytes; // once hipsan has raised the limit
  uint64_t shadow_root;
  bool reaches_pageable_memory, tolerates_unknown_pointers;
  atomic_bool has_launched;
  atomic_bool may_read_shadow; // some launch since the last synchronization

  // Guarded by the state mutex.
  Shadow *shadow;
  bool guesses_wrongly; // for a kernel that hipsan could not name
  uint64_t peers;       // a bit for each device whose memory this one can reach
  ObjectQueue small_blocks, large_blocks; // the quarantine

  // The host's own memory, so that it outlasts the vendor's runtime.
  HipsanErrorBuffer *errors;
  uint64_t *reported_counts, reported_dropped_sites; // for errors.c
} Device;

extern Device *_Atomic devices[MAX_DEVICES];
extern atomic_int device_limit; // no device has this index or a higher one

#define FOR_EACH_DEVICE(device)                                                \
  for (int device##_index = 0; device##_index < device_limit;                  \
       ++device##_index)                                                       \
    for (Device *device = devices[device##_index]; device; device = NULL)

// NULL for a negative index, or past MAX_DEVICES.
Device *device_get(int index);
// Sets the device up for checked launches, or says why it cannot.
bool device_prepare(Device *device);
bool device_prepare_heap(Device *device);
Status device_synchronize(Device *device);

// These wait for the copy, but not for the program's work.
bool device_read(Device *device, void *to, uint64_t from, uint64_t bytes);
bool device_write(Device *device, uint64_t to, const void *from,
                  uint64_t bytes);
// Empties the quarantine if it must. Needs a scope.
uint64_t device_allocate(uint64_t bytes);

void device_set_peer(int index, int peer, bool is_reachable);
// Needs the state mutex.
bool device_reaches(const Device *device, const Object *object);

// Gives back all that hipsan has on the device, before a reset.
void device_shut_down(Device *device);
// After a fork. Returns whether there were any.
bool devices_abandon(void);

#endif
