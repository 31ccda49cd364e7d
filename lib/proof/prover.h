// Proof at launch: decides from a launch's real values which checks it needs.
#ifndef HIPSAN_PROOF_PROVER_H
#define HIPSAN_PROOF_PROVER_H

#include "hipsan/abi.h"
#include "hipsan/table.h"

#include <stdbool.h>
#include <stddef.h>

typedef enum {
  HIPSAN_PROVED_NOTHING, // run the checked copy
  HIPSAN_PROVED_STATIC,  // the lean copy will do, if the kernel has one
  HIPSAN_PROVED_ALL      // run the unchanged kernel
} HipsanVerdict;

typedef struct {
  void *const *arguments;     // a pointer to each argument's value
  const uint64_t *pointers;   // each slot's value
  const HipsanBounds *bounds; // each slot's bounds
  uint32_t grid[3], block[3]; // the grid in blocks
  uint64_t dynamic_shared_bytes;
} HipsanProofInput;

typedef struct HipsanProver HipsanProver;

// `words` are the kernel's proof words, and `arguments` its argument entries.
// Copies what it needs. Returns NULL if the words are malformed or memory is
// short.
HipsanProver *hipsan_prover_create(const HipsanKernelEntry *kernel,
                                   const HipsanArgumentEntry *arguments,
                                   const uint32_t *words);
void hipsan_prover_destroy(HipsanProver *prover);

// Safe from any thread. Verdicts are cached by the values and sizes that they
// rest on, never by object, so none can go stale.
HipsanVerdict hipsan_prove(HipsanProver *prover, const HipsanProofInput *input);

#endif
