// Turns the program's call of a kernel into the call that hipsan makes.
#ifndef HIPSAN_RUNTIME_LAUNCH_H
#define HIPSAN_RUNTIME_LAUNCH_H

#include "runtime/history.h"
#include "runtime/images.h"

typedef enum {
  LAUNCH_PROVED,
  LAUNCH_CHECKED,
  LAUNCH_UNCHECKED,
  LAUNCH_OUTCOME_COUNT
} LaunchOutcome;

// What the vendor's launch function is given, beside the call.
typedef struct {
  const char *api;
  void *stream;
  bool is_cooperative;
  bool has_partial_blocks; // which the prover does not model
  bool must_be_checked;    // so that each device runs the same copy
} LaunchOptions;

typedef struct {
  KernelCall program; // with its arguments one by one, never in `extra`
  KernelCall call;    // what to pass on
  LaunchOutcome outcome;
  bool is_lean, reads_shadow;
  bool lacks_guess; // which rules out the lean copy
  bool is_captured; // and so not run yet

  LoadedKernel *kernel;
  uint64_t *pointers;     // each slot's value
  HipsanLaunchInfo *info; // followed by the bounds and the limits
  HipsanBounds *bounds;
  void *storage; // from the heap, if the following is too small
  uint64_t inline_storage[192];
} Launch;

// Afterwards `launch->call` is valid until launch_end().
void launch_begin(Launch *launch, const KernelCall *call,
                  const LaunchOptions *options);
void launch_end(Launch *launch, Status status);

// The steps of a launch, for graphs. None needs a lock, unless it says so.

// Reads the arguments, and keeps their values if asked to. Returns false if the
// kernel is not to be checked. Either way, launch_close() must follow.
bool launch_open(Launch *launch, const KernelCall *call, int device,
                 const char *api, bool keeps_arguments);
void launch_close(Launch *launch);
// Asks the vendor about the pointers that need it.
void launch_adopt(const Launch *launch);
// Needs the state mutex.
void launch_set_bounds(Launch *launch, uint32_t slot, HipsanBounds bounds);
// Proves what it can from the bounds, and fills in `call`.
void launch_choose(Launch *launch, const LaunchOptions *options);
LaunchRecord launch_record(const Launch *launch, StackId stack);

static inline bool launch_guesses(const Launch *launch, uint32_t slot) {
  return launch->kernel->slots[slot].source != HIPSAN_SLOT_IN_ARGUMENT;
}

static inline uint32_t launch_slot_count(const Launch *launch) {
  return launch->kernel->entry->slots.count;
}

#endif
