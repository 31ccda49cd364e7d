// Checks the program's frees, and carries them out. Nothing here needs a lock.
#ifndef HIPSAN_RUNTIME_FREES_H
#define HIPSAN_RUNTIME_FREES_H

#include "runtime/device.h"

typedef enum {
  FREE_DEVICE,
  FREE_PINNED,
  FREE_IN_ORDER,
  FREE_REGISTRATION,
  FREE_IMPORT
} FreeFamily;

typedef struct {
  const char *api;
  FreeFamily family;
  // The vendor's function: the second for FREE_IN_ORDER, else the first.
  Status (*real)(void *pointer);
  Status (*real_in_order)(void *pointer, void *stream);
  void *stream;
} FreeCall;

Status free_memory(const FreeCall *call, void *pointer);

// A replay of a graph frees, or brings back, the block at `range`.
void graph_frees(uint64_t address, StackId stack);
void graph_allocates(Range range);

// An address that the vendor does not know. Passing it on in the place of a
// held block gives the error that the program would get without hipsan.
void *never_allocated(void);

#endif
