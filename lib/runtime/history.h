// What is known of checked launches, for the findings that arrive later.
// Everything here needs the state mutex.
#ifndef HIPSAN_RUNTIME_HISTORY_H
#define HIPSAN_RUNTIME_HISTORY_H

#include "runtime/modules.h"

typedef struct {
  uint64_t serial;
  const LoadedKernel *kernel;
  Dim3 grid, block;
  StackId stack;
  uint32_t null_slots; // a bit for each of the first slots
} LaunchRecord;

// Remembered until many more launches have followed on the same stream.
void history_add(const LaunchRecord *launch, const void *stream);
// For a node of a graph: remembered until it is unpinned, and a while longer.
void history_pin(const LaunchRecord *launch);
void history_unpin(uint64_t serial);

bool history_find(uint64_t serial, LaunchRecord *launch);

#endif
