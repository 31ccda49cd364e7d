// A module as it is on one device, whose architecture decides its table.
#ifndef HIPSAN_RUNTIME_IMAGES_H
#define HIPSAN_RUNTIME_IMAGES_H

#include "proof/prover.h"
#include "runtime/modules.h"
#include "runtime/table.h"

struct Image {
  bool is_instrumented;
  Table table;
  uint32_t *kernels_by_name;
  uint64_t *globals; // the bases of its variables
  size_t global_count;
};

struct LoadedKernel {
  const Kernel *kernel;
  Device *device;
  const Image *image;
  const HipsanKernelEntry *entry; // NULL if the kernel runs unchecked
  const HipsanArgumentEntry *arguments;
  const HipsanSlotEntry *slots;
  const HipsanLimitEntry *limits;
  uint64_t *variable_addresses; // for each slot that is in a variable
  bool guesses_wrongly;         // guarded by the state mutex
  HipsanProver *prover;
  // Asked for when first needed, since asking makes the vendor load the copy.
  const void *_Atomic handles[HIPSAN_COPY_COUNT];
  _Atomic uint32_t max_threads[HIPSAN_COPY_COUNT];
  atomic_bool has_announced;
};

// These need no lock. They return NULL if the device cannot be set up.
const Image *image_load(Module *module, Device *device);
LoadedKernel *kernel_load(Kernel *kernel, Device *device);

// Needs the state mutex.
void image_unload(Module *module, const Device *device);

static inline bool kernel_has_copy(const LoadedKernel *kernel,
                                   HipsanCopy copy) {
  return kernel->entry->copies >> copy & 1;
}
Function kernel_copy(LoadedKernel *kernel, HipsanCopy copy, bool as_handle);
bool kernel_copy_fits(LoadedKernel *kernel, HipsanCopy copy, uint64_t threads);

// Says, once for each kernel, that it runs unchecked and why.
void kernel_announce(LoadedKernel *kernel, const char *reason);

#endif
