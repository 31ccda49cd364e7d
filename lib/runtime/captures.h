// Stream capture, and what was true of a kernel's node when it was added.
// Nothing here needs a lock, unless it says so.
#ifndef HIPSAN_RUNTIME_CAPTURES_H
#define HIPSAN_RUNTIME_CAPTURES_H

#include "runtime/launch.h"

// Call before a capture begins, and after it has ended or failed to begin.
void captures_begin(void);
void captures_end(void);
bool captures_are_active(void);

// Returns true if the program has never captured a stream, and keeps it from
// starting to until captures_allow().
bool captures_exclude(void);
void captures_allow(void);

typedef enum {
  CAPTURE_NONE,
  CAPTURE_SEEN,
  CAPTURE_UNSEEN // begun by code that bypasses hipsan, as its replays will
} CaptureState;
CaptureState captures_state_of(void *stream);

// A free that a capture has turned into a node.
void captures_note_free(uint64_t address, StackId stack);

// Nodes are copied with their graphs, so notes are found by a node's contents.
void captures_note_kernel(const Launch *launch, bool is_cooperative,
                          bool is_captured);

typedef struct {
  uint64_t serial;
  StackId stack;
  int device;
  bool is_cooperative, is_used;
  // For each slot that points into a pool or a graph's own memory, the bounds
  // that it keeps; for the others, zeros.
  HipsanBounds kept[];
} KernelNote;

// The caller frees the copy that this returns.
KernelNote *captures_find_note(const Launch *launch);

#endif
